import type { Group } from "../../../gen/autoscaler/externalgrpc_pb.js";
import type { Context } from "./context.js";

/**
 * The size that the quotas let a group reach: its target size plus the room that is left. Nodes on their way are in
 * the target size and not in the room, so they count once. The result is never above the provider's maximum or below
 * the target size.
 */
export async function ceilingOf({ id, maxSize }: Group, context: Context): Promise<number> {
  const { gate, provider, shapes, timeout } = context;
  if (maxSize < 1) return maxSize;
  try {
    const node = await shapes.of(id, provider, timeout);
    const room = await gate.room({ group: id, node, count: maxSize }, timeout);
    if (room.count === maxSize) return maxSize;
    const target = await provider.targetSize(id, timeout);
    if (target + room.count >= maxSize) return maxSize;

    // A zero-or-max group jumps straight to its maximum, so lowering that would create an incomplete group.
    if (room.count > 0 && !(await provider.growsAtOnce(id, timeout))) return target + room.count;
    gate.recordDenial({ group: id, node, count: room.count > 0 ? maxSize - target : 1 }, room);
    return target;
  } catch (error) {
    gate.cannotDecide(error);
    if (!gate.failsClosed) return maxSize;
    // A group that looks full is skipped for one loop, but one that is refused backs off for minutes.
    return Math.min(maxSize, await provider.targetSize(id, timeout).catch(() => maxSize));
  }
}
