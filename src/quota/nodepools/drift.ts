// Whether a change in usage is too small to matter soon to the limits that a cluster publishes.
import { equal } from "../../model/equal.js";
import type { Quantity } from "../../model/quantity.js";
import { amountOf } from "../../model/resources.js";
import { commonRoomOf, type Amounts, type Usage } from "../counting/usage.js";

/** A change is slight if the room could take it this many times over. */
const TIMES_OVER = 64n;

/**
 * Every node under a FleetQuota changes the room of every cluster that it covers, and working out the room of all
 * their pools takes long. Near the limit no change is slight, and nor is any to a cluster's own quota.
 */
export function differSlightly(before: readonly Usage[], after: readonly Usage[]): boolean {
  return (
    before.length === after.length &&
    before.every((usage, index) => equal(usage, after[index]) || isSlight(usage, after[index] as Usage))
  );
}

function isSlight(before: Usage, after: Usage): boolean {
  if (!before.fleet || !equal(rulesOf(before), rulesOf(after))) return false;
  const [old, present] = [partsOf(before), partsOf(after)];
  return [...before.limits.keys()].every((resource) => {
    const room = commonRoomOf(before, resource);
    return old.every((part, index) => {
      const change = takenOf(present[index] as Amounts, resource) - takenOf(part, resource);
      return change === 0n || (change < 0n ? -change : change) * TIMES_OVER <= room;
    });
  });
}

function rulesOf({ cluster, quota, selector, limits, shares }: Usage): unknown {
  const ofShares = shares?.map((share) => [share.selector, share.guaranteed, share.elsewhere]);
  return [cluster, quota, selector, limits, ofShares];
}

function partsOf(usage: Usage): Amounts[] {
  return [usage, ...(usage.shares ?? [])];
}

function takenOf({ used, reserved }: Amounts, resource: string): Quantity {
  return amountOf(used, resource) + amountOf(reserved, resource);
}
