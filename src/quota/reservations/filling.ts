// Which slot a new node fills.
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
  HELD,
  poolOf,
  poolsByAge,
  poolsByExpiry,
  reservations,
  setOpen,
  slotPools,
  type Pool,
  type Reservation,
} from "./reservations.js";
import { limitsOver } from "../counting/usage.js";

type Filler = Pick<Node, "cluster" | "id" | "arrival" | "parts" | "fill">;

interface Candidate {
  readonly reservation: Reservation;
  readonly ask: number;
  readonly shape: Shape;
}

/** Closes the slot that this node fills, if there is one that it has not closed yet, and returns its fill. */
export function fillSlot(draft: Draft, node: Filler, own: OwnShape, now: number): Fill | undefined {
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

/** The hold that was made for the node's claim. With no validating webhook, only its annotation says which. */
function admissionOf(view: View, { cluster, parts }: Filler): Candidate | undefined {
  const claim = parts.find(({ kind }) => kind === "NodeClaim");
  if (!claim) return undefined;
  const named = view.get(reservations, [cluster, claim.reservation]);
  const reservation =
    first(view.scan(admittedByUid, [cluster, claim.uid])) ??
    (named?.admitted?.uid === "" ? named : undefined);
  const slots = reservation?.slots[0];
  return reservation && slots?.open ? { reservation, ask: 0, shape: slots.ask.shape } : undefined;
}

function fillByName(draft: Draft, node: Filler, own: OwnShape, name: string, now: number): Fill | undefined {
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

function fillByMatching(draft: Draft, node: Filler, own: OwnShape, now: number): Fill | undefined {
  const { fill } = node;
  if (node.parts.some((part) => part.inGroup)) {
    reopenSlot(draft, node);
    return undefined;
  }
  // A guess is taken back when what the node reports later shows that the slot was another's.
  const disproved = fill?.standIn && !fill.named && contradicts(own, fill.standIn.shape);
  if (fill && !disproved) return fill;
  reopenSlot(draft, node);
  const slot = node.parts.some((part) => part.terminating) ? undefined : matchingSlot(draft, node, own);
  return slot && take(draft, node, slot, false, now);
}

/** A node that was there before the grant fills nothing. */
function cameAfter(node: Filler, reservation: Reservation): boolean {
  return node.arrival > reservation.serial;
}

export function reopenSlot(draft: Draft, node: Filler): void {
  const { cluster, fill } = node;
  const reservation = fill && draft.get(reservations, [cluster, fill.reservation]);
  if (!fill || reservation?.serial !== fill.serial) return;
  if (reservation.state === "released" || reservation.state === "expired") return;
  setOpen(draft, reservation, ({ open }, ask) => (ask === fill.ask ? open + 1 : open), undefined);
  unbindSurges(draft, node);
}

function take(draft: Draft, node: Filler, slot: Candidate, named: boolean, now: number): Fill {
  const { id, serial, expireTime } = slot.reservation;
  // Read again, since a slot of this reservation may just have been opened.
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

/** A node that names a reservation fills one of its slots however unlike they are: the likest, or the one it has. */
function namedSlot(reservation: Reservation, own: OwnShape, fill: Fill | undefined): Candidate | undefined {
  const held = fill?.serial === reservation.serial ? fill.ask : undefined;
  const candidates = reservation.slots.flatMap(({ ask: { shape }, open }, ask) =>
    open > 0 || ask === held ? [{ reservation, ask, shape }] : [],
  );
  return highest(candidates, ({ shape, ask }) => [
    Number(!labelsDiffer(own.shape, shape)),
    Number(hasCpusOf(own, shape)),
    labelsInCommon(own.shape, shape),
    Number(ask === held),
  ]);
}

function matchingSlot(view: View, node: Filler, own: OwnShape): Candidate | undefined {
  const { cluster } = node;
  const grantedBefore = (reservation: Reservation) => cameAfter(node, reservation);
  const pools = [CLAIMABLE, HELD]
    .flatMap((kind) => Array.from(view.counts(slotPools, [cluster, kind]), ({ item }) => item))
    .filter((pool) => {
      const oldest = first(view.scan(poolsByAge, pool.key));
      return oldest !== undefined && grantedBefore(oldest);
    });
  if (pools.length === 0) return undefined;

  const selected = new Set(
    limitsOver(view, cluster).flatMap(({ selector }) => selector.map(({ key }) => key)),
  );
  const candidates = pools
    .filter((pool) => matches(own, pool.shape, selected))
    .flatMap((pool) => {
      const reservation = first(view.scan(poolsByExpiry, pool.key), grantedBefore);
      return reservation ? [{ reservation, ask: askIn(pool, reservation), shape: pool.shape }] : [];
    });
  return highest(candidates, ({ shape, reservation }) => [
    labelsInCommon(own.shape, shape),
    -reservation.expireTime,
  ]);
}

function askIn(pool: Pool, reservation: Reservation): number {
  return reservation.slots.findIndex(
    (slots) => slots.open > 0 && equal(poolOf(reservation, slots).key, pool.key),
  );
}

/** The first of those whose scores are highest. A later score only breaks a tie. */
function highest<T>(items: readonly T[], scores: (item: T) => readonly number[]): T | undefined {
  const scored = items.map((item) => ({ item, by: scores(item) }));
  scored.sort(
    (a, b) => b.by.map((score, index) => score - (a.by[index] ?? 0)).find((lead) => lead !== 0) ?? 0,
  );
  return scored[0]?.item;
}
