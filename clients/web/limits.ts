// Each limit of a quota, with how full it is.
import { compareText } from "../../src/model/text.js";
import type { Holder, Usage } from "./api/schema.js";
import { numberOf } from "./units.js";

export interface Limit {
  readonly usage: Usage;
  readonly resource: string;
  readonly limit: number;
  readonly used: number;
  readonly reserved: number;
  /** Used and reserved, as a fraction of the limit. An unused limit of zero is a ban, and counts as empty. */
  readonly fullness: number;
  /** As the service says, whose amounts are exact. */
  readonly state: "room" | "full" | "over";
}

const known = new WeakMap<Usage, readonly Limit[]>();

export function limitsOf(usage: Usage): readonly Limit[] {
  const limits = known.get(usage) ?? Object.keys(usage.limits).map((resource) => limitOn(usage, resource));
  known.set(usage, limits);
  return limits;
}

function limitOn(usage: Usage, resource: string): Limit {
  const of = (amounts: Usage["limits"]) => numberOf(amounts[resource]);
  const [limit, used, reserved] = [of(usage.limits), of(usage.used), of(usage.reserved)];
  const isFull = limit > 0 && of(usage.headroom) === 0;
  const state = Object.hasOwn(usage.overage, resource) ? "over" : isFull ? "full" : "room";
  const fullness = state === "full" ? 1 : (used + reserved) / limit || 0;
  return { usage, resource, limit, used, reserved, fullness, state };
}

/** A quota on GPUs may select nodes that have none. */
export function takesRoom({ amounts }: Holder): boolean {
  return Object.values(amounts).some((amount) => numberOf(amount) > 0);
}

export function fullestFirst(usages: Iterable<Usage>): Limit[] {
  return Array.from(usages)
    .flatMap(limitsOf)
    .sort(
      (a, b) =>
        b.fullness - a.fullness ||
        compareText(a.usage.cluster, b.usage.cluster) ||
        compareText(a.usage.quota, b.usage.quota) ||
        compareText(a.resource, b.resource),
    );
}
