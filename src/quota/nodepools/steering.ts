// A NodePool has no limit on cost. So near a cost limit, its limits on CPUs, memory and GPUs steer Karpenter to types
// that the rest of the budget can pay for. Karpenter leaves out each type that is larger than what those have left.
import { MINUTE } from "../../model/limits.js";
import { HOURLY_COST } from "../../model/names.js";
import { smaller, type Quantity } from "../../model/quantity.js";
import type { View } from "../../model/records.js";
import { amountOf, largestOf, type Resources } from "../../model/resources.js";
import type { ClusterId } from "../clusters/clusters.js";
import { typeNamesOf } from "../counting/instance-types.js";
import { isAccelerator } from "../counting/providers.js";
import { denials, type Denial } from "../decision/denials.js";
import type { Option } from "../nodeclaims/choices.js";

/** After this long the limits open up again, in case the pods that wait now need another kind of machine. */
export const TIGHTENED_FOR = 5 * MINUTE;

export interface Purse {
  readonly left: Quantity;
  readonly priceOf: (type: Option) => Quantity | undefined;
}

/** The largest machine to allow. Undefined while the budget can pay for any of the types. */
export function largestAffordable(
  types: readonly Option[],
  purse: Purse,
  refusal: Denial | undefined,
): Resources | undefined {
  const isAffordable = (type: Option) => (purse.priceOf(type) ?? Infinity) <= purse.left;
  if (types.every(isAffordable)) return undefined;
  const resources = [...largestOf(sizesOf(types)).keys()].filter(
    (resource) => resource === "cpu" || resource === "memory" || isAccelerator(resource),
  );
  const only = (size: Resources) =>
    new Map(resources.map((resource) => [resource, amountOf(size, resource)]));
  const affordable = sizesOf(types.filter(isAffordable)).map(only);
  const loose = only(largestOf(affordable));

  // One affordable type may have the most CPUs and another the most memory. That lets in a dear type that has both, and
  // Karpenter then packs a claim that only such types fit. Once one is refused, allow no more than one affordable type
  // has, so that every claim includes that type.
  const listed = new Set(refusal?.asks.flatMap(({ shape }) => typeNamesOf(shape)));
  const refused = types.filter(({ value }) => listed.has(value));
  const fitsLoose = (size: Resources) =>
    resources.every((each) => amountOf(size, each) <= amountOf(loose, each));
  if (refused.some(isAffordable) || !sizesOf(refused).some(fitsLoose)) return loose;

  const wanted = resources
    .map(
      (each) =>
        [
          each,
          sizesOf(refused)
            .map((size) => amountOf(size, each))
            .reduce(smaller),
        ] as const,
    )
    .filter(([, amount]) => amount > 0n);
  const partOfClaim = (size: Resources) =>
    Math.min(...wanted.map(([each, amount]) => Number(amountOf(size, each)) / Number(amount)));
  return affordable.toSorted((a, b) => partOfClaim(b) - partOfClaim(a))[0] ?? loose;
}

function sizesOf(types: readonly Option[]): Resources[] {
  return types.flatMap(({ type }) => type?.capacity ?? []);
}

/** The latest claim of a pool that admission refused for its cost, if that was recently. */
export function refusalForCost(
  view: View,
  cluster: ClusterId,
  pool: string,
  now: number,
): Denial | undefined {
  return view
    .list(denials, [cluster])
    .filter(
      ({ group, maxSurge, time }) => group === pool && maxSurge !== undefined && now - time < TIGHTENED_FOR,
    )
    .find(({ shortfalls }) => shortfalls.some(({ resource }) => resource === HOURLY_COST));
}
