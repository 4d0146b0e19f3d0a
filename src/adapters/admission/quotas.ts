import { projectQuota } from "../../kube/capacity-quota.js";
import { equal } from "../../model/equal.js";
import { SUCCESSORS } from "../../model/names.js";
import { formatQuantity } from "../../model/quantity.js";
import { first, type View } from "../../model/records.js";
import { amountOf, NODES } from "../../model/resources.js";
import { quote } from "../../model/text.js";
import { clustersByName, isRead, type ClusterId } from "../../quota/clusters/clusters.js";
import { parseSpec, summaryOf, type QuotaSpec } from "../../quota/validity/spec.js";
import { isTrimQuota } from "../../quota/reservations/trims.js";
import { countUnder } from "../../quota/counting/usage.js";
import { validatorsOf, validatorsOver } from "../../quota/validity/validators.js";
import { judgeUnstored } from "../../quota/validity/verdicts.js";
import { inShadow, type Gate } from "./gate.js";
import { authorOf, objectOf, type Reply, type Request } from "./review.js";

/** It needs only the validators, so it also answers for a cluster that has not been read. */
export function validateQuota(gate: Gate, clusterName: string, request: Request): Reply {
  if (!["CREATE", "UPDATE"].includes(request.operation)) return {};
  const quota = projectQuota(objectOf(request));
  if (isTrimQuota(quota)) return {};
  const { name, spec } = quota;
  const old = request.oldObject ? projectQuota(request.oldObject).spec : undefined;
  if (equal(spec, old)) return {};

  const { state } = gate.ledger;
  const cluster = first(state.scan(clustersByName, [clusterName]));
  const validators = cluster ? validatorsOf(state, cluster) : validatorsOver(state, clusterName);
  const refusal = judgeUnstored(name, spec, validators, gate.ledger.now())
    .verdicts.filter(({ validity }) => validity === "invalid")
    .map(({ validator, message }) => `validator ${quote(validator)} rejects it: ${message}`)
    .join("; ");
  if (refusal !== "" && gate.enforces(clusterName)) return { refusal };

  // Only admission sees the user who made the change. The stored object names just the field manager.
  const change = {
    actor: authorOf(request),
    cluster: clusterName,
    quota: name,
    from: old ? summaryOf(old) : null,
    to: summaryOf(spec),
  };
  if (!request.dryRun) gate.log.info(change, "admitted a change to a quota");
  if (refusal !== "") return { warnings: [inShadow(refusal)] };
  const surprises = cluster && isRead(cluster.sync) ? surprisesIn(state, cluster.id, spec) : [];
  return { warnings: [...deprecatedIn(spec), ...surprises] };
}

function deprecatedIn(spec: QuotaSpec): string[] {
  const { selector } = parseSpec(spec);
  return [...SUCCESSORS]
    .filter(([old]) => selector.some(({ key }) => key === old))
    .map(
      ([old, successor]) =>
        `a machine lacks ${old} until its Node registers, so the limit may be passed; select by ${successor}`,
    );
}

function surprisesIn(view: View, cluster: ClusterId, spec: QuotaSpec): string[] {
  const { selector, limits } = parseSpec(spec);
  const { used } = countUnder(view, cluster, selector, [NODES, ...limits.keys()]);
  if (amountOf(used, NODES) === 0n) return selector.length > 0 ? ["the selector matches no node"] : [];
  return [...limits].flatMap(([resource, limit]) => {
    const amount = (quantity: bigint) => formatQuantity(quantity, resource);
    const inUse = amountOf(used, resource);
    return inUse > limit
      ? `the limit of ${amount(limit)} ${resource} is below the ${amount(inUse)} in use; no node is removed for that`
      : [];
  });
}
