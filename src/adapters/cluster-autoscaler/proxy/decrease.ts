// When the autoscaler gives up on nodes, their slots go back. The service knows which are open, so a restart loses none.
import { status } from "@grpc/grpc-js";
import type { Reservation } from "../../../../clients/typescript/index.js";
import type { Deletion, Resize } from "../../../gen/autoscaler/externalgrpc_pb.js";
import { messageOf } from "../../../model/refusal.js";
import { within } from "../../../runtime/waiting.js";
import { STEP, FULL_TIMEOUT } from "../timeout.js";
import type { Context } from "./context.js";
import { countedNodes } from "./counted-nodes.js";
import type { Outcome } from "./relay.js";

/** The autoscaler's mark on a Node that it made up, for a machine that failed or never registered. */
const MADE_UP = "k8s.io/cluster-autoscaler/fake-node-reason";

export function decrease({ id, delta }: Resize, context: Context): Promise<Outcome> {
  return giveUp(id, -delta, context);
}

/** A node that did register has no slot, and counts until it is gone. */
export function deleteNodes({ id, nodes }: Deletion, context: Context): Promise<Outcome> {
  return giveUp(id, nodes.filter(({ annotations }) => MADE_UP in annotations).length, context);
}

async function giveUp(group: string, count: number, context: Context): Promise<Outcome> {
  const { gate, timeout, forward } = context;
  const outcome = await forward();
  if (outcome.code === status.OK && count > 0 && gate.mode.enforce) {
    const giving = giveBack(group, count, context).catch((error: unknown) =>
      gate.log.warn({ group, count, error: messageOf(error) }, "cannot give slots back; they will expire"),
    );
    await within(timeout(), giving);
  }
  return outcome;
}

async function giveBack(group: string, count: number, { gate, provider }: Context): Promise<void> {
  const reservations = await gate.openReservations(group);
  if (reservations.length === 0) return;

  // Keep a slot for each node that is still coming. The abandoned nodes' slots may have expired already.
  const [target, arrived] = await Promise.all([
    provider.targetSize(group, FULL_TIMEOUT),
    countedNodes(gate.client, provider, group),
  ]);
  const open = reservations.reduce((sum, each) => sum + openIn(each), 0);
  let spare = Math.min(count, open - (target - arrived.length));

  for (const reservation of reservations) {
    const { id } = reservation;
    const closing = Math.min(spare, openIn(reservation));
    if (closing <= 0) return;
    await gate.client.releaseReservation(
      { id, keepOpen: [openIn(reservation) - closing] },
      { timeoutMs: STEP },
    );
    gate.log.info({ group, count: closing, reservation: id }, "gave slots back");
    spare -= closing;
  }
}

function openIn({ slots }: Reservation): number {
  return slots[0]?.open ?? 0;
}
