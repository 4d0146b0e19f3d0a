import { diffQuota } from "../../fleet/quotas/diff.js";
import {
  findVisibleQuota,
  getVisibleQuota,
  nameSeen,
  seesAll,
  type Sees,
  type VisibleSpec,
} from "../../fleet/quotas/visibility.js";
import { warningsAboutFleetQuota } from "../../fleet/quotas/warnings.js";
import {
  ClusterUsageSchema,
  GenerationSchema,
  QuotaSchema,
  Validity,
  type QuotaService,
  type ValidateQuotaRequest,
} from "../../gen/quorate/v1/quota_pb.js";
import { formatCursor } from "../../ledger/cursor.js";
import type { Ledger } from "../../ledger/ledger.js";
import { equal } from "../../model/equal.js";
import { LIMITS, MIB, requireAtMost } from "../../model/limits.js";
import { first, type View } from "../../model/records.js";
import { LOCAL } from "../../model/scope.js";
import { clustersByName, getCluster, HUB, requireLoaded } from "../../quota/clusters/clusters.js";
import { FLEET } from "../../quota/counting/quota-ref.js";
import { coveragesByQuota, type Coverage } from "../../quota/counting/usage.js";
import { getGeneration, latestOf, quotas } from "../../quota/validity/quotas.js";
import { parseSpec, type QuotaSpec } from "../../quota/validity/spec.js";
import { FLEET_HOME, homeNamed, validatorsOf, type Home } from "../../quota/validity/validators.js";
import { combine, judgeUnstored } from "../../quota/validity/verdicts.js";
import { warningsAbout, warningsOfPrices } from "../../quota/validity/warnings.js";
import { inSlices } from "../../runtime/slices.js";
import { seesOf } from "../access/authorizer.js";
import { shuttingDown, type Handlers } from "../handler.js";
import { listInCluster, Page, PAGE_BYTES, sizeOf, stateFor, takeSome } from "../reading.js";
import { parseDuration, parseHomeName, parseNotNegative, parseText, required } from "../wire/fields.js";
import { showEnforced, showGeneration, showQuota, writtenSpec } from "../wire/quotas.js";
import { showClusterUsage, showUsage } from "../wire/usage.js";

const MOST_IN_DIFF = 500;

export function quotaService(ledger: Ledger): Handlers<typeof QuotaService> {
  return {
    async validateQuota(request, call) {
      const { subject, cluster, name, uid } = request;
      parseHomeName(cluster);
      parseText("name", subject.case === "spec" ? name : required("name", name));
      const number = subject.case === "generation" ? parseNotNegative("generation", subject.value) : 0;
      requireAtMost("generation", number, Number.MAX_SAFE_INTEGER, "generations");
      const wait = parseDuration("wait", request.wait, LIMITS.wait) ?? 0;
      const sees = seesOf(call.visibility);

      let state = await stateFor(ledger, request);
      const home = homeNamed(state, cluster);
      if (subject.case === "spec") {
        const quota =
          uid === ""
            ? findVisibleQuota(state, home.id, name, sees)
            : getVisibleQuota(state, home.id, name, sees, uid);
        const spec = writtenSpec(subject.value, cluster);
        const judged = await inSlices(call.caller.identity, () =>
          judgeSpec(state, home, name, spec, sees, ledger.now()),
        );
        return {
          ...judged,
          uid: quota?.uid,
          enforced: showEnforced(quota),
          cursor: formatCursor(state.cursor),
        };
      }
      if (wait > 0) {
        const settled = (view: View) => isSettled(view, request, number, sees);
        state = await ledger.until(settled, wait, call.signal);
        // We are shutting down in the middle of the wait, so send the caller to another replica.
        if (call.signal.aborted && !settled(state)) throw shuttingDown();
      }
      return { cursor: formatCursor(state.cursor), ...lookUp(state, request, number, sees) };
    },

    async getQuota(request, { visibility }) {
      const [cluster, name] = [parseHomeName(request.cluster), required("name", request.name)];
      const state = await stateFor(ledger, request);
      const sees = seesOf(visibility);
      const quota = getVisibleQuota(state, loadedHome(state, cluster).id, name, sees);
      const shown = showQuota(quota, cluster, state, sees);
      const earlier = quota.generations.slice(1);
      const room = earlier.length > 0 ? PAGE_BYTES - sizeOf(QuotaSchema, shown) : 0;
      return {
        quota: shown,
        history: takeSome(earlier, earlier.length, GenerationSchema, showGeneration, room).items,
        cursor: formatCursor(state.cursor),
      };
    },

    async listQuotas(request, call) {
      const list = { table: quotas, schema: QuotaSchema, whole: true };
      const { items, ...page } = await (request.cluster === FLEET
        ? Page.open(ledger, request, FLEET).then((each) => listFleetQuotas(each, seesOf(call.visibility)))
        : listInCluster(ledger, request, call, list, showQuota));
      return { quotas: items, ...page };
    },

    async listClusterUsage(request, { visibility }) {
      const [name, share] = [
        parseText("name", required("name", request.name)),
        parseText("share", request.share),
      ];
      const page = await Page.open(ledger, request, JSON.stringify([name, share]));
      const [{ state }, sees] = [page, seesOf(visibility)];
      getVisibleQuota(state, loadedHome(state, FLEET).id, name, sees);
      const { items, ...rest } = page.fill(coveragesByQuota, [name], ClusterUsageSchema, (coverage) => {
        const cluster = nameSeen(state, coverage.cluster, sees);
        const isWanted = share === "" || coverage.shares.some((each) => each.name === share);
        return cluster !== undefined && isWanted ? showClusterUsage(coverage, cluster) : undefined;
      });
      return { clusters: items, ...rest };
    },

    async diffQuota(request, { caller, visibility }) {
      const [cluster, name] = [
        parseHomeName(request.cluster),
        parseText("name", required("name", request.name)),
      ];
      const spec = writtenSpec(required("spec", request.spec), cluster);
      const state = await stateFor(ledger, request);
      const [home, sees] = [loadedHome(state, cluster), seesOf(visibility)];

      const current = findVisibleQuota(state, home.id, name, sees);
      const latest: VisibleSpec | undefined = current && latestOf(current).spec;
      const { generation, warnings } = await inSlices(caller.identity, () =>
        judgeSpec(state, home, name, spec, sees, ledger.now()),
      );
      const diff = await inSlices(caller.identity, () => diffQuota(state, home, name, spec, sees));
      const show = (part: Coverage) =>
        showClusterUsage(part, cluster === FLEET ? (nameSeen(state, part.cluster, sees) ?? "") : cluster);
      const listed = (parts: readonly Coverage[] = []) => ({
        clusters: takeSome(parts, MOST_IN_DIFF, ClusterUsageSchema, show, MIB / 2).items,
        count: parts.length,
      });
      return {
        proposed: generation,
        current: current && showQuota(current, cluster, state, sees),
        changed: !latest || latest.redacted || !equal(parseSpec(latest), parseSpec(spec)),
        usage: diff && showUsage(diff.usage, cluster),
        entering: listed(diff?.entering),
        leaving: listed(diff?.leaving),
        over: listed(diff?.over),
        warnings,
        partial: cluster === FLEET && !seesAll(sees),
        cursor: formatCursor(state.cursor),
      };
    },
  };
}

/** FleetQuotas are known once the hub has been read. */
function loadedHome(view: View, cluster: string): Home {
  const found = requireLoaded(view, cluster === FLEET ? LOCAL : cluster);
  return cluster === FLEET ? FLEET_HOME : found;
}

function listFleetQuotas(page: Page, sees: Sees) {
  const { state } = page;
  return page.fill(quotas, [loadedHome(state, FLEET).id], QuotaSchema, ({ name }) => {
    const quota = findVisibleQuota(state, FLEET, name, sees);
    return quota && showQuota(quota, FLEET, state, sees);
  });
}

function* judgeSpec(view: View, home: Home, name: string, spec: QuotaSpec, sees: Sees, now: number) {
  const generation = yield* judgeUnstored(name, spec, validatorsOf(view, home), now);
  const shown = { generation: showGeneration(generation) };
  if (combine(generation.verdicts) === "invalid") return { ...shown, warnings: [] };
  const warnings =
    home.id === FLEET
      ? yield* warningsAboutFleetQuota(view, name, spec, sees)
      : yield* warningsAbout(view, getCluster(view, home.id), spec);
  const ofPrices = warningsOfPrices(view, spec).map((warning) => `${warning}; serve with --prices FILE`);
  return { ...shown, warnings: [...ofPrices, ...warnings].slice(0, LIMITS.warnings) };
}

/** Whether waiting longer would be in vain. `number` is 0 for the latest generation. */
function isSettled(
  view: View,
  { cluster, name, uid }: ValidateQuotaRequest,
  number: number,
  sees: Sees,
): boolean {
  const source = first(view.scan(clustersByName, [cluster === FLEET ? LOCAL : cluster]));
  if (!source || source.sync.state === "unwatched") return getCluster(view, HUB).sync.state !== "loading";
  const quota = findVisibleQuota(view, cluster === FLEET ? FLEET : source.id, name, sees);
  // The caller may have seen the quota, or its new uid, before we have.
  if (source.sync.state === "loading" || !quota || (uid !== "" && uid !== quota.uid)) return false;
  const latest = latestOf(quota);
  const generation = quota.generations.find((each) => each.number === (number || latest.number));
  return generation ? combine(generation.verdicts) !== "pending" : number < latest.number;
}

function lookUp(view: View, { cluster, name, uid }: ValidateQuotaRequest, number: number, sees: Sees) {
  const { id } = loadedHome(view, cluster);
  const unseen = { number: BigInt(number), validity: Validity.PENDING };
  if (number > 0 && !findVisibleQuota(view, id, name, sees)) return { generation: unseen };

  const quota = getVisibleQuota(view, id, name, sees, uid);
  const latest = latestOf(quota);
  const generation =
    number > latest.number ? unseen : showGeneration(getGeneration(quota, number || latest.number));
  return { uid: quota.uid, generation, enforced: showEnforced(quota) };
}
