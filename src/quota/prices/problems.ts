// What to tell people when a cost limit meets a machine without a price.
import { HOSTNAME, HOURLY_COST, INSTANCE_TYPE } from "../../model/names.js";
import type { Problem } from "../../model/problem.js";
import type { View } from "../../model/records.js";
import { maySelect, plainChoices } from "../../model/selector.js";
import type { Shape } from "../../model/shape.js";
import { quote } from "../../model/text.js";
import type { ClusterId } from "../clusters/clusters.js";
import { typeNamesOf } from "../counting/instance-types.js";
import { nodes, nodeShapes } from "../counting/nodes.js";
import type { Usage } from "../counting/usage.js";
import { pricingIn, type Pricing } from "./pricing.js";

const MOST_NAMED = 5;

export const NO_PRICE_LIST: Problem = {
  reason: "PriceUnknown",
  message: `${HOURLY_COST} is limited, but the service has no price list, so no node is granted under that limit`,
};

/** `types` is empty for a machine whose instance type is not given. */
export function priceUnknown(pricing: Pricing, types: readonly string[]): Problem {
  if (pricing.isEmpty) return NO_PRICE_LIST;
  return {
    reason: "PriceUnknown",
    message: `the price of ${inWords(types)} is not known; add it to the price list`,
  };
}

export function unpricedTypesOf(pricing: Pricing, shape: Shape): string[] {
  const priceOf = pricing.byType(shape);
  return plainChoices(typeNamesOf(shape)).filter((type) => !priceOf(type, shape.capacity).known);
}

/** The problem of a quota that limits cost, and in these clusters counts nodes that have no price. */
export function problemsOfPrices(
  view: View,
  { limits, selector }: Usage,
  clusters: readonly ClusterId[],
): Problem[] {
  if (!limits.has(HOURLY_COST)) return [];
  const pricing = pricingIn(view);
  if (pricing.isEmpty) return [NO_PRICE_LIST];

  // The tally leaves hostnames out, so it cannot tell which nodes such a quota selects.
  const shapesIn = (cluster: ClusterId) =>
    selector.some(({ key }) => key === HOSTNAME)
      ? view.list(nodes, [cluster]).map(({ shape }) => ({ item: shape, count: 1 }))
      : [...view.counts(nodeShapes, [cluster])];
  const unpriced = clusters
    .flatMap(shapesIn)
    .filter(
      ({ item }) =>
        !item.undecided.has(INSTANCE_TYPE) && maySelect(selector, item) && !pricing.of(item).known,
    );
  if (unpriced.length === 0) return [];
  const count = unpriced.reduce((total, each) => total + each.count, 0);
  const types = [...new Set(unpriced.flatMap(({ item }) => item.label(INSTANCE_TYPE) ?? []))].sort();
  const effect =
    count === 1
      ? "1 node has no price, and counts as free"
      : `${count} nodes have no price, and count as free`;
  return [{ reason: "NodesWithoutPrice", message: `${effect}; add a price or a rate for ${inWords(types)}` }];
}

function inWords(types: readonly string[]): string {
  if (types.length === 0) return "a node without an instance type";
  const more = types.length > MOST_NAMED ? ` and ${types.length - MOST_NAMED} more` : "";
  return types.slice(0, MOST_NAMED).map(quote).join(", ") + more;
}
