// What is legal in a quota's spec, but probably not what its author means.
import { HOURLY_COST, SUCCESSORS } from "../../model/names.js";
import { sum } from "../../model/quantity.js";
import type { View } from "../../model/records.js";
import { amountOf, NODES } from "../../model/resources.js";
import { indexing } from "../../model/selector.js";
import { formatExact, unitOf } from "../../model/wording.js";
import { mapping, type Work } from "../../model/work.js";
import { isRead, type Cluster, type ClusterId } from "../clusters/clusters.js";
import { countUnder, currencyOf } from "../counting/totals.js";
import { pricingIn } from "../prices/pricing.js";
import { NO_PRICE_LIST } from "../prices/problems.js";
import { parseSpec, unknownFieldsIn, type QuotaSpec } from "./spec.js";
import { unknownAmong, unknownResourcesIn } from "./unknown-resources.js";

/** For a spec that no validator rejects. The cluster's nodes are looked at only once all have been read. */
export function* warningsAbout(view: View, cluster: Cluster | undefined, spec: QuotaSpec): Work<string[]> {
  return cluster && isRead(cluster.sync)
    ? yield* warningsAmong(view, [cluster.id], spec)
    : warningsInAnyCluster(spec);
}

/** For a spec that limits the nodes of these clusters together. */
export function* warningsAmong(view: View, clusters: readonly ClusterId[], spec: QuotaSpec): Work<string[]> {
  return [
    ...riskyPartsOf(spec),
    ...unknownResourcesIn(view, clusters, parseSpec(spec).limits).map(({ message }) => message),
    ...(yield* surprisesIn(view, clusters, spec)),
  ];
}

export function warningsInAnyCluster(spec: QuotaSpec): string[] {
  return [...riskyPartsOf(spec), ...unknownAmong(parseSpec(spec).limits).map(({ message }) => message)];
}

/** For either kind of quota. The caller adds how the service is given prices. */
export function warningsOfPrices(view: View, spec: QuotaSpec): string[] {
  return parseSpec(spec).limits.has(HOURLY_COST) && pricingIn(view).isEmpty ? [NO_PRICE_LIST.message] : [];
}

function riskyPartsOf(spec: QuotaSpec): string[] {
  return [...unknownFieldsIn(spec).map(({ message }) => message), ...deprecatedIn(spec)];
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

function* surprisesIn(view: View, clusters: readonly ClusterId[], spec: QuotaSpec): Work<string[]> {
  const { selector, limits } = parseSpec(spec);
  yield* indexing(selector);
  const parts = yield* mapping(clusters, (cluster) =>
    countUnder(view, cluster, selector, [NODES, ...limits.keys()]),
  );
  const usedOf = (resource: string) => sum(parts.map(({ used }) => amountOf(used, resource)));
  if (usedOf(NODES) === 0n) return selector.length > 0 ? ["the selector matches no node"] : [];
  return [...limits].flatMap(([resource, limit]) => {
    const amount = (quantity: bigint) => formatExact(quantity, resource, currencyOf(view, limits));
    const inUse = usedOf(resource);
    return inUse > limit
      ? `the limit of ${amount(limit)} ${unitOf(resource)} is below the ${amount(inUse)} in use; no node is removed for that`
      : [];
  });
}
