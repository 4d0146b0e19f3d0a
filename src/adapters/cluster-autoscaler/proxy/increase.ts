// A group grows only into room that is held for it.
import { randomUUID } from "node:crypto";
import { status } from "@grpc/grpc-js";
import type { Resize } from "../../../gen/autoscaler/externalgrpc_pb.js";
import { messageOf } from "../../../model/refusal.js";
import { within } from "../../../runtime/waiting.js";
import { obstaclesIn, reasonFor } from "../gate.js";
import { FULL_TIMEOUT } from "../timeout.js";
import type { Context } from "./context.js";
import { failure, type Outcome } from "./relay.js";

/** After these the provider may still be at work on the call. grpc-js reports a broken connection by three of them. */
const INCONCLUSIVE = [status.CANCELLED, status.DEADLINE_EXCEEDED, status.INTERNAL, status.UNAVAILABLE];

export async function increase({ id: group, delta: count }: Resize, context: Context): Promise<Outcome> {
  const { gate, provider, shapes, timeout, ttl, forward } = context;
  if (count < 1) return forward();
  const id = randomUUID();
  await gate.checkBypass(timeout);
  const sizeBefore = gate.enforces ? provider.targetSize(group, timeout).catch(() => undefined) : undefined;

  try {
    const growth = { group, count, node: await shapes.of(group, provider, timeout) };
    const { enforces } = gate;
    const { granted, allowances } = await gate.reserve(id, growth, ttl, timeout);
    const obstacles = obstaclesIn(allowances);
    if (!granted) gate.logDenial(growth, obstacles);
    if (!granted && enforces) return failure(status.RESOURCE_EXHAUSTED, reasonFor(obstacles));
    if (enforces) gate.log.info({ group, count, reservation: id }, "reserved");
  } catch (error) {
    gate.cannotDecide(error);
    if (gate.failsClosed) {
      // The reservation may exist even though its answer was lost.
      void gate.release(id, 0);
      return failure(status.UNAVAILABLE, `Quorate cannot decide: ${messageOf(error)}`);
    }
  }

  const before = await sizeBefore;
  const outcome = await forward();
  if (before !== undefined && outcome.code !== status.OK && !INCONCLUSIVE.includes(outcome.code)) {
    // Most providers answer UNKNOWN even if they added some nodes, so compare the group's size before and after.
    const settling = provider.targetSize(group, FULL_TIMEOUT).then(
      (after) => gate.release(id, Math.max(0, after - before)),
      () => undefined,
    );
    await within(timeout(), settling);
  }
  return outcome;
}
