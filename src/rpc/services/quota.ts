import {
  QuotaSchema,
  Validity,
  type QuotaService,
  type ValidateQuotaRequest,
} from "../../gen/quorate/v1/quota_pb.js";
import { formatCursor } from "../../ledger/cursor.js";
import type { Ledger } from "../../ledger/ledger.js";
import { LIMITS, requireAtMost } from "../../model/limits.js";
import { first, type View } from "../../model/records.js";
import {
  clusterNamed,
  clustersByName,
  getCluster,
  HUB,
  requireLoaded,
  type ClusterId,
} from "../../quota/clusters/clusters.js";
import { LOCAL } from "../../model/scope.js";
import { FLEET } from "../../quota/counting/quota-ref.js";
import { findQuota, getGeneration, getQuota, latestOf, quotas } from "../../quota/validity/quotas.js";
import type { QuotaSpec } from "../../quota/validity/spec.js";
import { validatorsOf } from "../../quota/validity/validators.js";
import { combine, judgeUnstored } from "../../quota/validity/verdicts.js";
import { warningsAbout } from "../../quota/validity/warnings.js";
import { shuttingDown, type Handlers } from "../handler.js";
import { listInCluster, stateFor } from "../reading.js";
import {
  parseClusterName,
  parseDuration,
  parseHomeName,
  parseNotNegative,
  parseText,
  required,
} from "../wire/fields.js";
import { showEnforced, showGeneration, showQuota, writtenSpec } from "../wire/quotas.js";

export function quotaService(ledger: Ledger): Handlers<typeof QuotaService> {
  return {
    async validateQuota(request, call) {
      const { subject } = request;
      parseClusterName(request.cluster);
      parseText("name", subject.case === "spec" ? request.name : required("name", request.name));
      const number = subject.case === "generation" ? parseNotNegative("generation", subject.value) : 0;
      requireAtMost("generation", number, Number.MAX_SAFE_INTEGER, "generations");
      const wait = parseDuration("wait", request.wait, LIMITS.wait) ?? 0;

      let state = await stateFor(ledger, request);
      clusterNamed(state, request.cluster);
      if (subject.case === "spec") {
        const answer = judgeSpec(state, request, writtenSpec(subject.value, request.cluster), ledger.now());
        return { ...answer, cursor: formatCursor(state.cursor) };
      }
      if (wait > 0) {
        const settled = (view: View) => isSettled(view, request, number);
        state = await ledger.until(settled, wait, call.signal);
        // We are shutting down in the middle of the wait, so send the caller to another replica.
        if (call.signal.aborted && !settled(state)) throw shuttingDown();
      }
      return { ...lookUp(state, request, number), cursor: formatCursor(state.cursor) };
    },

    async getQuota(request) {
      const [cluster, name] = [parseHomeName(request.cluster), required("name", request.name)];
      const state = await stateFor(ledger, request);
      const quota = getQuota(state, loadedHome(state, cluster), name);
      return {
        quota: showQuota(quota, cluster, state),
        history: quota.generations.slice(1).map(showGeneration),
        cursor: formatCursor(state.cursor),
      };
    },

    async listQuotas(request, { visibility }) {
      const list = { table: quotas, schema: QuotaSchema, whole: true };
      const { items, ...page } = await listInCluster(ledger, request, visibility, list, showQuota);
      return { quotas: items, ...page };
    },
  };
}

/** FleetQuotas are known once the hub has been read. */
function loadedHome(view: View, cluster: string): ClusterId {
  const { id } = requireLoaded(view, cluster === FLEET ? LOCAL : cluster);
  return cluster === FLEET ? FLEET : id;
}

function judgeSpec(view: View, { cluster, name, uid }: ValidateQuotaRequest, spec: QuotaSpec, now: number) {
  const found = clusterNamed(view, cluster);
  const quota = uid === "" ? findQuota(view, found.id, name) : getQuota(view, found.id, name, uid);
  const generation = judgeUnstored(name, spec, validatorsOf(view, found), now);
  const warnings = combine(generation.verdicts) === "invalid" ? [] : warningsAbout(view, found, spec);
  return { uid: quota?.uid, generation: showGeneration(generation), enforced: showEnforced(quota), warnings };
}

/** Whether waiting longer would be in vain. `number` is 0 for the latest generation. */
function isSettled(view: View, { cluster, name, uid }: ValidateQuotaRequest, number: number): boolean {
  const found = first(view.scan(clustersByName, [cluster]));
  if (!found || found.sync.state === "unwatched") return getCluster(view, HUB).sync.state !== "loading";
  const quota = findQuota(view, found.id, name);
  // The caller may have seen the quota, or its new uid, before we have.
  if (found.sync.state === "loading" || !quota || (uid !== "" && uid !== quota.uid)) return false;
  const latest = latestOf(quota);
  const generation = quota.generations.find((each) => each.number === (number || latest.number));
  return generation ? combine(generation.verdicts) !== "pending" : number < latest.number;
}

function lookUp(view: View, { cluster, name, uid }: ValidateQuotaRequest, number: number) {
  const { id } = requireLoaded(view, cluster);
  const unseen = { number: BigInt(number), validity: Validity.PENDING };
  if (number > 0 && !findQuota(view, id, name)) return { generation: unseen };

  const quota = getQuota(view, id, name, uid);
  const latest = latestOf(quota);
  const generation =
    number > latest.number ? unseen : showGeneration(getGeneration(quota, number || latest.number));
  return { uid: quota.uid, generation, enforced: showEnforced(quota) };
}
