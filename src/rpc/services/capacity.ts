import { DenialSchema, ReservationSchema, type CapacityService } from "../../gen/quorate/v1/capacity_pb.js";
import { formatCursor } from "../../ledger/cursor.js";
import type { Ledger } from "../../ledger/ledger.js";
import type { Meters } from "../../runtime/meters.js";
import { Refusal } from "../../model/refusal.js";
import { isCovered, type Scope } from "../../model/scope.js";
import { quote } from "../../model/text.js";
import { checkCapacity, release, renew, reserve } from "../../quota/reservations/reserve.js";
import { clusterNamed } from "../../quota/clusters/clusters.js";
import { denials } from "../../quota/decision/denials.js";
import { reservations } from "../../quota/reservations/reservations.js";
import type { Handlers } from "../handler.js";
import { listInCluster, stateFor } from "../reading.js";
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
}

export function capacityService(
  ledger: Ledger,
  { maxSurge, enforce = [], publishLimits }: CapacitySettings,
  meters?: Meters,
): Handlers<typeof CapacityService> {
  function requirePublishing(cluster: string): void {
    if (publishLimits && isCovered(clusterNamed(ledger.state, cluster).names, enforce)) return;
    const message = `trim: no limits are published in ${quote(cluster)}; serve with --publish-limits, and --enforce that cluster`;
    throw new Refusal("LIMITS_NOT_PUBLISHED", message);
  }

  return {
    async checkCapacity(request) {
      const [cluster, asks] = [parseClusterName(request.cluster), parseAsks(request.asks)];
      const state = await stateFor(ledger, request);
      const allowances = checkCapacity(state, { cluster, asks }, maxSurge, ledger.now());
      return {
        allowances: allowances.map((allowance) => showAllowance(allowance, cluster)),
        cursor: formatCursor(state.cursor),
      };
    },

    async reserve(request, { caller }) {
      const parsed = parseReserve(request);
      if (parsed.trim) requirePublishing(parsed.cluster);
      const { answer, state } = await ledger.submit(reserve(parsed, caller, maxSurge), caller.identity);
      meters?.decided("api", answer.granted, request.dryRun && (answer.granted || !request.enforced));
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

    async listReservations(request, { visibility }) {
      const list = { table: reservations, schema: ReservationSchema };
      const { items, ...page } = await listInCluster(ledger, request, visibility, list, showReservation);
      return { reservations: items, ...page };
    },

    async listDenials(request, { visibility }) {
      const list = { table: denials, schema: DenialSchema };
      const { items, ...page } = await listInCluster(ledger, request, visibility, list, showDenial);
      return { denials: items, ...page };
    },
  };
}
