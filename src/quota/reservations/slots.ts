// The ways in which slots close without a node, and open again.
import { first, type Draft, type View } from "../../model/records.js";
import { departedBySlotsEnd } from "../counting/departed.js";
import { nodesBySlotsEnd, type Node } from "../counting/nodes.js";
import { endSurgesOfSlots, unbindSurges } from "../decision/surge-records.js";
import { reservations, setOpen, type Reservation, type ReservationState } from "./reservations.js";

/**
 * Closes all but `keep` of each ask's open slots. If a node that has been seen may have been for one of them, they
 * are remembered as given back, so that the node does not go on to fill somebody else's slot instead.
 */
export function giveBack(
  draft: Draft,
  reservation: Reservation,
  keep: readonly number[],
  ending: { readonly state: Exclude<ReservationState, "open">; readonly endTime: number },
): Reservation {
  const { cluster, admitted, claimable, trim } = reservation;
  const mayHaveNodes =
    !admitted &&
    !claimable &&
    !trim &&
    [nodesBySlotsEnd, departedBySlotsEnd].some((index) => first(draft.scan(index, [cluster])));
  const slots = reservation.slots.map((each, ask) => {
    const closing = each.open - (keep[ask] ?? 0);
    if (!mayHaveNodes || closing <= 0) return each;
    return { ...each, givenBack: { count: (each.givenBack?.count ?? 0) + closing, serial: draft.serial } };
  });
  const after = setOpen(
    draft,
    { ...reservation, slots },
    ({ open }, ask) => Math.min(open, keep[ask] ?? 0),
    ending,
  );
  endSurgesOfSlots(draft, reservation, after);
  return after;
}

/** Whether a node's fill is in a slot that is no longer waited for, and so cannot open again. */
export function isGivenBack({ state, slots }: Reservation, ask: number, arrival: number): boolean {
  return state === "released" || state === "expired" || arrival <= (slots[ask]?.givenBack?.serial ?? -1);
}

export function reservationOf(
  view: View,
  { cluster, fill }: Pick<Node, "cluster" | "fill">,
): Reservation | undefined {
  const reservation = fill && view.get(reservations, [cluster, fill.reservation]);
  return reservation?.serial === fill?.serial ? reservation : undefined;
}

/** Undoes a node's fill. */
export function reopenSlot(draft: Draft, node: Pick<Node, "cluster" | "id" | "arrival" | "fill">): void {
  const reservation = reservationOf(draft, node);
  if (!reservation || !node.fill) return;
  const { ask } = node.fill;
  const isPast = isGivenBack(reservation, ask, node.arrival);
  unbindSurges(draft, node, isPast);
  if (!isPast) setOpen(draft, reservation, ({ open }, each) => open + Number(each === ask), undefined);
  else changeGivenBack(draft, reservation, ask, 1);
}

export function changeGivenBack(draft: Draft, reservation: Reservation, ask: number, by: number): void {
  const slots = reservation.slots.map((each, index) => {
    const { count = 0, serial = draft.serial } = each.givenBack ?? {};
    return index === ask ? { ...each, givenBack: { count: count + by, serial } } : each;
  });
  draft.put(reservations, { ...reservation, slots });
}
