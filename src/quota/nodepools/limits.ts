// The figures to write in a NodePool's `spec.limits`.
import type { Problem } from "../../model/problem.js";
import { formatQuantity, larger, ONE, smaller, sum, type Quantity } from "../../model/quantity.js";
import type { Resources } from "../../model/resources.js";
import { quote } from "../../model/text.js";
import { amountIn, type PoolRoom, type ResourceRoom } from "./room.js";

/** With room for fewer of the pool's smallest machines than this, a figure is always exact. */
const AMPLE_MACHINES = 20n;

/** A pool's `spec.limits`, by who owns each key. */
export interface PoolLimits {
  readonly ours: Resources;
  readonly theirs: Resources;
}

export function limitsToPublish(pool: PoolRoom, { ours, theirs }: PoolLimits): Resources {
  const free = pool.resources.filter(({ resource }) => !theirs.has(resource));
  return new Map(free.map((each) => [each.resource, figureFor(each, pool, ours.get(each.resource))]));
}

/**
 * Each write to a NodePool restarts Karpenter's consolidation. So while room is ample, we publish some slack and keep
 * the figure until it is far off. It may be too high, as admission refuses the excess, but never too low.
 */
function figureFor(each: ResourceRoom, { types }: PoolRoom, published: Quantity | undefined): Quantity {
  const { resource, usage, room, lines } = each;
  const exact = usage + room;
  const limit = sum(lines.map((line) => line.limit));
  const sizes = types.map((type) => amountIn(type, resource) ?? 0n).filter((size) => size > 0n);
  const isAmple =
    lines.length > 0 &&
    room > limit / 4n &&
    room >= sizes.reduce(larger, 0n) &&
    room >= sizes.reduce(smaller, room) * AMPLE_MACHINES;
  if (!isAmple) return exact;
  if (published !== undefined && published >= exact && published <= exact + room / 2n) return published;
  return larger(exact, smaller(limit, ((exact + room / 4n) / ONE) * ONE));
}

/** Reports a user's own limit above what the quotas allow. We never change it, so Karpenter plans machines in vain. */
export function limitsInTheWay(name: string, pool: PoolRoom, { theirs }: PoolLimits): Problem[] {
  return pool.resources.flatMap(({ resource, usage, room }) => {
    const own = theirs.get(resource);
    if (own === undefined || own <= usage + room) return [];
    const cause = `NodePool ${quote(name)} has its own limit of ${formatQuantity(own, resource)} ${resource}, so Karpenter cannot be told that the quotas allow less`;
    const remedy = `move that limit into a CapacityQuota that selects karpenter.sh/nodepool=${name}`;
    return { reason: "NodePoolLimitInTheWay", message: `${cause}; ${remedy}` };
  });
}
