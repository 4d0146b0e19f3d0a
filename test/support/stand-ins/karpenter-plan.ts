// The plan that Karpenter's scheduler makes for some pods.
import { TYPE } from "../builders.js";
import { POOL } from "./karpenter.js";
import { amountOf, fits, leftOver, matches, sumOf } from "./packing.js";

/**
 * `machines` are those that are staying, each with `labels`, `capacity`, `allocatable` and `pods`. `types` have a
 * `name`, `capacity` and `allocatable`. Gives the new `claims`, and the pods that have `failed` with the reason.
 */
export function plan({ pods, pools, machines, types }) {
  const byWeight = pools
    .toSorted(
      (a, b) => (b.spec.weight ?? 0) - (a.spec.weight ?? 0) || b.metadata.name.localeCompare(a.metadata.name),
    )
    .map((pool) => ({ pool, labels: labelsOf(pool), remaining: remainingOf(pool, machines) }));
  const claims = [];
  const failed = [];

  function addToClaim(pod) {
    for (const claim of claims.toSorted((a, b) => a.pods.length - b.pods.length)) {
      const left = claim.types.filter(({ allocatable }) => fits([...claim.pods, pod], allocatable));
      if (left.length === 0 || !matches(pod.spec.nodeSelector, claim.labels)) continue;
      return Object.assign(claim, { types: left, pods: [...claim.pods, pod] });
    }
  }

  /** Gives the reason if the pool cannot take the pod. Limits come first, even for a pod that it could never take. */
  function openClaim(pod, { pool, labels, remaining }) {
    const named = `nodepool (NodePool=${pool.metadata.name})`;
    if (remaining.nodes === 0) return `node limits have been exhausted for ${named}`;
    const { values } = pool.spec.template.spec.requirements.find(({ key }) => key === TYPE);
    const allowed = types.filter(
      ({ name, capacity }) =>
        values.includes(name) &&
        Object.entries(remaining).every(([each, left]) => amountOf(capacity[each]) <= left),
    );
    if (allowed.length === 0) return `all available instance types exceed limits for ${named}`;
    if (!matches(pod.spec.nodeSelector, labels)) return "incompatible requirements";
    const large = allowed.filter(({ allocatable }) => fits([pod], allocatable));
    if (large.length === 0) return "no instance type has enough resources";
    claims.push({ pool, labels, types: large, pods: [pod] });
    // It assumes the largest type. No type has "nodes" in its capacity, so one plan can pass a limit on nodes.
    for (const each of Object.keys(remaining))
      remaining[each] -= Math.max(...large.map(({ capacity }) => amountOf(capacity[each])));
  }

  for (const pod of leftOver(pods, machines)) {
    if (addToClaim(pod)) continue;
    const reasons = [];
    if (byWeight.every((each) => reasons[reasons.push(openClaim(pod, each)) - 1]))
      failed.push({ pod, reason: reasons.join("; ") });
  }
  return { claims, failed };
}

/** A pool's limits, less what its machines have. */
export function remainingOf({ metadata, spec }, machines) {
  const own = machines.filter(({ labels }) => labels[POOL] === metadata.name);
  const capacities = own.map(({ capacity }) => ({ ...capacity, nodes: 1 }));
  return Object.fromEntries(
    Object.entries(spec.limits ?? {}).map(([each, limit]) => [
      each,
      amountOf(limit) - sumOf(capacities, each),
    ]),
  );
}

function labelsOf({ metadata, spec }) {
  return { ...spec.template.metadata?.labels, [POOL]: metadata.name };
}
