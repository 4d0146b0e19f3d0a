// How much room a FleetQuota gets back when it stops covering clusters.
import { sum } from "../../model/quantity.js";
import { amountOf, type Resources } from "../../model/resources.js";
import type { Coverage } from "../../quota/counting/usage.js";

/** Only the resources of which they held some, so it is empty if they were idle. */
export function roomFreedBy(gone: readonly Coverage[]): Resources {
  const held = gone.flatMap(({ used, reserved }) => [used, reserved]);
  const totals = Array.from(
    new Set(held.flatMap((amounts) => [...amounts.keys()])),
    (resource) => [resource, sum(held.map((amounts) => amountOf(amounts, resource)))] as const,
  );
  return new Map(totals.filter(([, amount]) => amount > 0n));
}
