import { explain } from "../../explain/explain.js";
import {
  DenialSchema,
  ReservationSchema,
  type CapacityService,
  type PlugIn,
} from "../../gen/quorate/v1/capacity_pb.js";
import { EnforcementSchema, Mode } from "../../gen/quorate/v1/finding_pb.js";
import { formatCursor } from "../../ledger/cursor.js";
import type { Ledger } from "../../ledger/ledger.js";
import type { Meters } from "../../runtime/meters.js";
import type { Address } from "../../runtime/listener.js";
import { MIB } from "../../model/limits.js";
import { Refusal } from "../../model/refusal.js";
import type { Scope } from "../../model/scope.js";
import { quote } from "../../model/text.js";
import { inSlices } from "../../runtime/slices.js";
import { checkCapacity, getReservation, release, renew, reserve } from "../../quota/reservations/reserve.js";
import { isEnforced } from "../../quota/bypass/bypasses.js";
import { clusterNamed, clustersByName } from "../../quota/clusters/clusters.js";
import { denials } from "../../quota/decision/denials.js";
import { refusalsIn } from "../../quota/decision/refusals.js";
import { reservations } from "../../quota/reservations/reservations.js";
import { seesOf } from "../access/authorizer.js";
import type { Handlers } from "../handler.js";
import { listInCluster, stateFor, takeSome } from "../reading.js";
import { parseQuestion, showEnforcement, showExplanation } from "../wire/findings.js";
import { parseClusterName, parseNotNegative } from "../wire/fields.js";
import {
  parseAsks,
  parseReservationId,
  parseReserve,
  parseTtl,
  showAllowance,
  showDenial,
  showReservation,
} from "../wire/reservations.js";

export interface CapacitySettings {
  readonly maxSurge: number;
  readonly enforce?: readonly Scope[];
  readonly publishLimits?: boolean;
  readonly webhookListen?: Address;
}

const PLUG_INS = ["expander", "proxy"];

export function capacityService(
  ledger: Ledger,
  { maxSurge, enforce = [], publishLimits, webhookListen }: CapacitySettings,
  meters?: Meters,
): Handlers<typeof CapacityService> {
  const enforces = (names: readonly string[]) => isEnforced(ledger.state, names, enforce, ledger.now());

  function requirePublishing(cluster: string): void {
    if (publishLimits && enforces(clusterNamed(ledger.state, cluster).names)) return;
    const message = `trim: no limits are published in ${quote(cluster)}; serve with --publish-limits, and --enforce that cluster without a bypass`;
    throw new Refusal("LIMITS_NOT_PUBLISHED", message);
  }

  function hearFrom({ cluster, plugIn }: { cluster: string; plugIn?: PlugIn }): void {
    if (!plugIn || !PLUG_INS.includes(plugIn.name)) return;
    const enforcing = plugIn.mode === Mode.ENFORCED;
    for (const { id } of ledger.state.scan(clustersByName, [cluster]))
      ledger.lastHeard.record({ cluster: id, kind: "plugIn", name: plugIn.name, enforcing });
  }

  /** Whether or not the call is then refused, so that a new lease holder reads this cluster before others. */
  function noteAsked(cluster: string): void {
    for (const { id } of ledger.state.scan(clustersByName, [cluster]))
      ledger.lastHeard.record({ cluster: id, kind: "api", name: "capacity", enforcing: false });
  }

  function modeOf(names: readonly string[]): Mode {
    if (!webhookListen) return Mode.OFF;
    return enforces(names) ? Mode.ENFORCED : Mode.SHADOW;
  }

  return {
    async checkCapacity(request, { caller }) {
      const cluster = parseClusterName(request.cluster);
      const asks = await inSlices(caller.identity, () => parseAsks(request.asks));
      noteAsked(cluster);
      // A plug-in that enforces may let a scale-up through on this answer alone.
      if (request.plugIn?.mode === Mode.ENFORCED) await ledger.requireRecent();
      const state = await stateFor(ledger, request);
      hearFrom(request);
      const allowances = await inSlices(caller.identity, () =>
        checkCapacity(state, { cluster, asks }, maxSurge, ledger.now()),
      );
      return {
        allowances: allowances.map((allowance) => showAllowance(allowance, cluster)),
        cursor: formatCursor(state.cursor),
      };
    },

    async reserve(request, { caller }) {
      const parsed = await inSlices(caller.identity, () => parseReserve(request));
      noteAsked(parsed.cluster);
      if (parsed.trim) requirePublishing(parsed.cluster);
      const { answer, state } = await ledger.submit(reserve(parsed, caller, maxSurge), caller.identity);
      hearFrom(request);
      meters?.decided("api", answer.granted, request.dryRun && (answer.granted || !request.enforced));
      const { denial } = answer;
      const shadow = denial?.dryRun === true && request.plugIn?.mode === Mode.SHADOW;
      if (denial && (shadow || !denial.dryRun)) meters?.refused(refusalsIn(state, denial, shadow));
      return {
        granted: answer.granted,
        allowances: answer.allowances.map((allowance) => showAllowance(allowance, request.cluster)),
        reservation: answer.reservation && showReservation(answer.reservation, request.cluster),
        cursor: formatCursor(state.cursor),
      };
    },

    async renewReservation({ cluster, id, ttl }, { caller }) {
      const command = renew(parseClusterName(cluster), parseReservationId(id), parseTtl(ttl), caller);
      const { answer, state } = await ledger.submit(command, caller.identity);
      return { reservation: showReservation(answer, cluster), cursor: formatCursor(state.cursor) };
    },

    async releaseReservation({ cluster, id, keepOpen }, { caller }) {
      const keep = keepOpen.map((count) => parseNotNegative("keep_open", count));
      const command = release(parseClusterName(cluster), parseReservationId(id), keep, caller);
      const { answer, state } = await ledger.submit(command, caller.identity);
      return { reservation: showReservation(answer, cluster), cursor: formatCursor(state.cursor) };
    },

    async getReservation(request) {
      const [cluster, id] = [parseClusterName(request.cluster), parseReservationId(request.id)];
      const state = await stateFor(ledger, request);
      const reservation = getReservation(state, clusterNamed(state, cluster).id, id);
      return { reservation: showReservation(reservation, cluster), cursor: formatCursor(state.cursor) };
    },

    async listReservations(request, call) {
      const list = { table: reservations, schema: ReservationSchema };
      const { items, ...page } = await listInCluster(ledger, request, call, list, showReservation);
      return { reservations: items, ...page };
    },

    async listDenials(request, call) {
      const list = { table: denials, schema: DenialSchema };
      const { items, ...page } = await listInCluster(ledger, request, call, list, showDenial);
      return { denials: items, ...page };
    },

    async explain(request, { caller, visibility }) {
      const question = parseQuestion(request);
      const [storeError, heard] = await Promise.all([ledger.storeError(), ledger.lastHeard.read()]);
      const state = await stateFor(ledger, request);
      const sees = seesOf(visibility);
      const circumstances = { now: ledger.now(), maxSurge, enforce, storeError, sees };
      const explanation = await inSlices(caller.identity, () => explain(state, question, circumstances));
      return {
        ...showExplanation(explanation),
        clusters: takeSome(
          explanation.clusters,
          Infinity,
          EnforcementSchema,
          (each) => showEnforcement(state, each, modeOf(each.cluster.names), heard.get(each.cluster.id)),
          1.5 * MIB,
        ).items,
        cursor: formatCursor(state.cursor),
      };
    },
  };
}
