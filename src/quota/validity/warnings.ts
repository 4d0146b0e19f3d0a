// What is legal in a quota's spec, but probably not what its author means.
import { SUCCESSORS } from "../../model/names.js";
import { formatQuantity } from "../../model/quantity.js";
import type { View } from "../../model/records.js";
import { amountOf, NODES } from "../../model/resources.js";
import { isRead, type Cluster, type ClusterId } from "../clusters/clusters.js";
import { countUnder } from "../counting/totals.js";
import { parseSpec, type QuotaSpec } from "./spec.js";
import { unknownAmong, unknownResourcesIn } from "./unknown-resources.js";

/** For a spec that no validator rejects. The cluster's nodes are looked at only once all have been read. */
export function warningsAbout(view: View, cluster: Cluster | undefined, spec: QuotaSpec): string[] {
  if (!cluster || !isRead(cluster.sync)) return warningsInAnyCluster(spec);
  return [
    ...deprecatedIn(spec),
    ...unknownResourcesIn(view, [cluster.id], parseSpec(spec).limits).map(({ message }) => message),
    ...surprisesIn(view, cluster.id, spec),
  ];
}

export function warningsInAnyCluster(spec: QuotaSpec): string[] {
  return [...deprecatedIn(spec), ...unknownAmong(parseSpec(spec).limits).map(({ message }) => message)];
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
