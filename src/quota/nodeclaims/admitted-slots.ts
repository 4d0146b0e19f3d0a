// An admitted claim's slot has only the type labels that quotas and rates selected by at the time, since working them
// all out for hundreds of types would slow every admission. This adds the others when the quotas or the prices change.
import { touched, type Draft } from "../../model/records.js";
import { clusters } from "../clusters/clusters.js";
import { typeLookUp } from "../counting/instance-types.js";
import { sizeOf } from "../counting/sizing.js";
import { coverages, usages } from "../counting/usage.js";
import { priceLists } from "../prices/price-list.js";
import { ADMITTED, reservations, slotSetsByAge } from "../reservations/reservations.js";

/** Runs before `deriveUsage`, when only a changed quota has touched these tables. */
export function deriveAdmittedSlots(draft: Draft): void {
  const affected =
    draft.changes(priceLists).length > 0
      ? draft.list(clusters, []).map(({ id }) => id)
      : [...touched(draft, usages), ...touched(draft, coverages)].map(({ cluster }) => cluster);
  for (const id of new Set(affected)) {
    for (const reservation of draft.list(slotSetsByAge, [id, ADMITTED])) {
      const slots = reservation.slots.map((each) => {
        const { shape } = sizeOf(
          { claim: { shape: each.ask.shape, launched: false } },
          typeLookUp(draft, id),
        );
        return { ...each, ask: { ...each.ask, shape: shape.withCapacity(each.ask.shape.capacity) } };
      });
      draft.put(reservations, { ...reservation, slots });
    }
  }
}
