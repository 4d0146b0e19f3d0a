// Finds the quotas that may select a shape, without trying each of a cluster's.
import { first, type Index, type View } from "../../model/records.js";
import { maySelect, type Selector } from "../../model/selector.js";
import type { Shape } from "../../model/shape.js";
import type { ClusterId } from "../clusters/clusters.js";
import { fleetLimitsOver, usages, type Usage } from "./usage.js";

/** Most selectors need some label to have one certain value. For the others, the key and the value are empty. */
function neededBy(selector: Selector): [key: string, value: string] {
  const need = selector.find(({ operator, values }) => operator === "In" && values.length === 1);
  return [need?.key ?? "", need?.values[0] ?? ""];
}

export const usagesByLabel: Index<Usage> = {
  table: usages,
  keys: ({ cluster, selector }) => [[cluster, ...neededBy(selector)]],
};

/** Gives a function from a shape to the CapacityQuotas that may select it, by name. */
export function capacityQuotasSelecting(view: View, cluster: ClusterId): (shape: Shape) => Usage[] {
  const keys = labelKeysIn(view, cluster);
  function candidatesFor(shape: Shape, key: string): Usage[] {
    if (key === "" || shape.undecided.has(key)) return view.list(usagesByLabel, [cluster, key]);
    const value = shape.label(key);
    return value === undefined ? [] : view.list(usagesByLabel, [cluster, key, value]);
  }
  return (shape) =>
    keys
      .flatMap((key) => candidatesFor(shape, key))
      .filter(({ selector }) => maySelect(selector, shape))
      .sort((a, b) => (a.quota < b.quota ? -1 : 1));
}

/** The same for all of `limitsOver`. */
export function limitsSelecting(view: View, cluster: ClusterId): (shape: Shape) => Usage[] {
  const [own, ofFleet] = [capacityQuotasSelecting(view, cluster), fleetLimitsOver(view, cluster)];
  return (shape) => [...own(shape), ...ofFleet.filter(({ selector }) => maySelect(selector, shape))];
}

/** The keys that a cluster's quotas are filed under. Each step passes over all the quotas of one key. */
function labelKeysIn(view: View, cluster: ClusterId): string[] {
  const keys: string[] = [];
  for (let next = first(view.scan(usagesByLabel, [cluster])); next;) {
    const [key] = neededBy(next.selector);
    keys.push(key);
    next = first(view.scan(usagesByLabel, [cluster], [cluster, key]));
  }
  return keys;
}
