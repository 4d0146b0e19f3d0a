// What keeps an ask from being granted, however much room there is.
import { HOURLY_COST } from "../../model/names.js";
import type { Problem } from "../../model/problem.js";
import type { View } from "../../model/records.js";
import { NODES } from "../../model/resources.js";
import { quote } from "../../model/text.js";
import { pricingIn } from "../prices/pricing.js";
import { priceUnknown, unpricedTypesOf } from "../prices/problems.js";
import type { Ask } from "../reservations/reservations.js";
import type { Headroom } from "./headroom.js";

export function problemsOf(
  view: View,
  { shape, sizeUnknown }: Ask,
  headroom: Headroom,
): Problem[] | undefined {
  const lines = headroom.linesOver(shape);
  const blocked = new Set(lines.flatMap(({ usage }) => usage.blocked ?? []));
  if (blocked.size > 0) return [...blocked];

  const sizing = sizeUnknown ? lines.find(({ resource }) => needsSize(resource)) : undefined;
  if (sizing) {
    const limit = `quota ${quote(sizing.usage.quota)} limits ${sizing.resource}`;
    const message = `${limit}, and the size of the instance type is not known; give the node's capacity, or add the type to the catalogue`;
    return [{ reason: "SizeUnknown", message }];
  }

  const pricing = lines.some(({ resource }) => resource === HOURLY_COST) ? pricingIn(view) : undefined;
  return pricing && !pricing.of(shape).known
    ? [priceUnknown(pricing, unpricedTypesOf(pricing, shape))]
    : undefined;
}

/** Whether a limit on this resource can be checked only for a machine of known size. */
export function needsSize(resource: string): boolean {
  return resource !== NODES && resource !== HOURLY_COST;
}
