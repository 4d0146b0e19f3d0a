// Decides which reserved slot a new node fills, so that the node and its slot are not both counted.
import { equal } from "../../model/equal.js";
import { LIMITS } from "../../model/limits.js";
import { first, type Draft, type View } from "../../model/records.js";
import type { Shape } from "../../model/shape.js";
import { bindSurges, unbindSurges } from "../decision/surge-records.js";
import type { OwnShape } from "../counting/node-shape.js";
import { partField, type Fill, type Node } from "../counting/nodes.js";
import { contradicts, hasCpusOf, labelsDiffer, labelsInCommon, matches } from "./matching.js";
import {
  admittedByUid,
  CLAIMABLE,
  closeSlots,
  ORDINARY,
  slotSetOf,
  slotSetsByAge,
  slotSetsByExpiry,
  reservations,
  setOpen,
  slotSets,
  type SlotSet,
  type Reservation,
} from "./reservations.js";
import { limitsOver } from "../counting/usage.js";

type FillingNode = Pick<Node, "cluster" | "id" | "arrival" | "parts" | "fill">;

interface Candidate {
  readonly reservation: Reservation;
  readonly ask: number;
  readonly shape: Shape;
}

/**
 * Returns the slot that this node fills, if any. Closes that slot, and reopens one that the node had filled
 * wrongly.
 */
export function fillSlot(draft: Draft, node: FillingNode, own: OwnShape, now: number): Fill | undefined {
  if (node.fill?.admitted) return own.size === "reported" ? { ...node.fill, standIn: undefined } : node.fill;
  const admission = admissionOf(draft, node);
  if (admission) {
    reopenSlot(draft, node);
    const fill = take(draft, node, admission, true, now);
    const standIn = { shape: admission.shape, until: now + LIMITS.ttl };
    return fillSlot(draft, { ...node, fill: { ...fill, admitted: true, standIn } }, own, now);
  }
  const name = partField(node.parts, "reservation");
  return name === "" ? fillByMatching(draft, node, own, now) : fillByName(draft, node, own, name, now);
}

/**
 * The slot that admission reserved for the node's NodeClaim. The validating webhook records the claim's uid. If
 * only the mutating webhook ran, there is no uid, and the claim's annotation names the reservation.
 */
function admissionOf(view: View, { cluster, parts }: FillingNode): Candidate | undefined {
  const claim = parts.find(({ kind }) => kind === "NodeClaim");
  if (!claim) return undefined;
  const named = view.get(reservations, [cluster, claim.reservation]);
  const reservation =
    first(view.scan(admittedByUid, [cluster, claim.uid])) ??
    (named?.admitted?.uid === "" ? named : undefined);
  const slots = reservation?.slots[0];
  return reservation && slots?.open ? { reservation, ask: 0, shape: slots.ask.shape } : undefined;
}

function fillByName(
  draft: Draft,
  node: FillingNode,
  own: OwnShape,
  name: string,
  now: number,
): Fill | undefined {
  const reservation = draft.get(reservations, [node.cluster, name]);
  const best =
    reservation && !reservation.admitted && cameAfter(node, reservation)
      ? namedSlot(reservation, own, node.fill)
      : undefined;
  const hasBest = node.fill?.reservation === name && (!best || best.ask === node.fill.ask);
  if (hasBest) return node.fill;
  reopenSlot(draft, node);
  return best && take(draft, node, best, true, now);
}

function fillByMatching(draft: Draft, node: FillingNode, own: OwnShape, now: number): Fill | undefined {
  const { fill } = node;
  if (node.parts.some((part) => part.inGroup)) {
    reopenSlot(draft, node);
    return undefined;
  }
  // A match is only a guess. It is undone if the node later reports, say, another zone or CPU count than the
  // slot's.
  const disproved = fill?.standIn && !fill.named && contradicts(own, fill.standIn.shape);
  if (fill && !disproved) return fill;
  reopenSlot(draft, node);
  const slot = node.parts.some((part) => part.terminating) ? undefined : matchingSlot(draft, node, own);
  return slot && take(draft, node, slot, false, now);
}

/** A node that existed before the reservation was granted cannot be one of the nodes that it is for. */
function cameAfter(node: FillingNode, reservation: Reservation): boolean {
  return node.arrival > reservation.serial;
}

/** Undoes a node's fill. The slot stays closed if its reservation has since been released or has expired. */
export function reopenSlot(draft: Draft, node: FillingNode): void {
  const { cluster, fill } = node;
  const reservation = fill && draft.get(reservations, [cluster, fill.reservation]);
  if (!fill || reservation?.serial !== fill.serial) return;
  if (reservation.state === "released" || reservation.state === "expired") return;
  setOpen(draft, reservation, ({ open }, ask) => (ask === fill.ask ? open + 1 : open), undefined);
  unbindSurges(draft, node);
}

function take(draft: Draft, node: FillingNode, slot: Candidate, named: boolean, now: number): Fill {
  const { id, serial, expireTime } = slot.reservation;
  // Read the reservation again, because `reopenSlot` may just have changed it.
  closeSlots(
    draft,
    draft.get(reservations, [node.cluster, id]) ?? slot.reservation,
    (ask) => Number(ask === slot.ask),
    now,
  );
  const fill = {
    reservation: id,
    serial,
    ask: slot.ask,
    named,
    standIn: { shape: slot.shape, until: expireTime },
  };
  bindSurges(draft, node, fill);
  return fill;
}

/**
 * A node that names a reservation fills one of its slots even if none matches. It gets the most similar, and on a
 * tie keeps the one that it has.
 */
function namedSlot(reservation: Reservation, own: OwnShape, fill: Fill | undefined): Candidate | undefined {
  const current = fill?.serial === reservation.serial ? fill.ask : undefined;
  const candidates = reservation.slots.flatMap(({ ask: { shape }, open }, ask) =>
    open > 0 || ask === current ? [{ reservation, ask, shape }] : [],
  );
  return highest(candidates, ({ shape, ask }) => [
    Number(!labelsDiffer(own.shape, shape)),
    Number(hasCpusOf(own, shape)),
    labelsInCommon(own.shape, shape),
    Number(ask === current),
  ]);
}

function matchingSlot(view: View, node: FillingNode, own: OwnShape): Candidate | undefined {
  const { cluster } = node;
  const grantedBefore = (reservation: Reservation) => cameAfter(node, reservation);
  const sets = [CLAIMABLE, ORDINARY]
    .flatMap((kind) => Array.from(view.counts(slotSets, [cluster, kind]), ({ item }) => item))
    .filter((set) => {
      const oldest = first(view.scan(slotSetsByAge, set.key));
      return oldest !== undefined && grantedBefore(oldest);
    });
  if (sets.length === 0) return undefined;

  const selected = new Set(
    limitsOver(view, cluster).flatMap(({ selector }) => selector.map(({ key }) => key)),
  );
  const candidates = sets
    .filter((set) => matches(own, set.shape, selected))
    .flatMap((set) => {
      const reservation = first(view.scan(slotSetsByExpiry, set.key), grantedBefore);
      return reservation ? [{ reservation, ask: askIn(set, reservation), shape: set.shape }] : [];
    });
  return highest(candidates, ({ shape, reservation }) => [
    labelsInCommon(own.shape, shape),
    -reservation.expireTime,
  ]);
}

function askIn(set: SlotSet, reservation: Reservation): number {
  return reservation.slots.findIndex(
    (slots) => slots.open > 0 && equal(slotSetOf(reservation, slots).key, set.key),
  );
}

/** The item with the highest first score. Later scores break ties, and after that the earlier item wins. */
function highest<T>(items: readonly T[], scores: (item: T) => readonly number[]): T | undefined {
  const scored = items.map((item) => ({ item, by: scores(item) }));
  scored.sort(
    (a, b) => b.by.map((score, index) => score - (a.by[index] ?? 0)).find((lead) => lead !== 0) ?? 0,
  );
  return scored[0]?.item;
}
