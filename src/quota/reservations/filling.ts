// Decides which slot each new machine fills, so that the two are not both counted. Filling a slot frees room, so a
// wrong match would be an overshoot, while a missed one only waits for the ttl. When in doubt, no slot is filled.
import { equal } from "../../model/equal.js";
import { LIMITS } from "../../model/limits.js";
import { sum } from "../../model/quantity.js";
import { first, touched, type Draft, type View } from "../../model/records.js";
import type { Shape } from "../../model/shape.js";
import type { ClusterId } from "../clusters/clusters.js";
import { departed, departedBySlotsEnd } from "../counting/departed.js";
import { putNode } from "../counting/machines.js";
import { nodes, nodesBySlotsEnd, type Fill, type Node } from "../counting/nodes.js";
import { pendingMachines } from "../counting/pending-machines.js";
import { coverages, limitsOver, selectorsOf, usages } from "../counting/usage.js";
import { Headroom, type Charges } from "../decision/headroom.js";
import { bindSurges } from "../decision/surge-records.js";
import { newcomersOf, type Candidate, type Newcomer } from "./candidates.js";
import { labelsInCommon, looksLike } from "./matching.js";
import { Pairing } from "./pairing.js";
import { admittedByUid, closeSlots, reservations, type Reservation } from "./reservations.js";
import { changeGivenBack, reopenSlot } from "./slots.js";

export function deriveFills(draft: Draft, now: number): void {
  const changed = draft
    .changes(nodes)
    .flatMap(({ before, after }) => (after && !equal(before?.parts, after.parts) ? [after] : []));
  for (const node of changed) fillAdmitted(draft, node, now);

  // A new reservation changes nothing here, since no machine that has been seen can be for it.
  const affected = [
    ...touched(draft, nodes),
    ...draft.changes(reservations).flatMap(({ before }) => before ?? []),
    ...touched(draft, pendingMachines),
    ...touched(draft, usages),
    ...touched(draft, coverages),
  ];
  for (const cluster of new Set(affected.map((record) => record.cluster))) {
    const fresh = changed.flatMap(({ cluster: own, id }) =>
      own === cluster ? (draft.get(nodes, [own, id]) ?? []) : [],
    );
    const machines = [
      ...fresh.filter(({ fill, slots }) => !fill && !slots),
      ...draft.list(nodesBySlotsEnd, [cluster]).filter(({ fill }) => !fill?.admitted),
      ...draft.list(departedBySlotsEnd, [cluster]),
    ];
    if (machines.length > 0) fillByPairing(draft, cluster, newcomersOf(draft, cluster, machines), now);
  }
}

/** A NodeClaim fills the slot that admission reserved for it, which is evidence of its size until its Node reports. */
function fillAdmitted(draft: Draft, node: Node, now: number): void {
  const isReported = node.parts.some(({ kind, sized }) => kind === "Node" && sized);
  if (node.fill?.admitted) {
    if (isReported && node.slots) putNode(draft, { ...node, slots: undefined });
    return;
  }
  const reservation = admissionOf(draft, node);
  const shape = reservation?.slots[0]?.ask.shape;
  if (!reservation || !shape) return;
  reopenSlot(draft, node);
  closeSlots(draft, reservation, () => 1, now);
  const fill = {
    reservation: reservation.id,
    serial: reservation.serial,
    ask: 0,
    named: true,
    admitted: true,
  };
  bindSurges(draft, node, fill);
  putNode(draft, {
    ...node,
    fill,
    slots: isReported ? undefined : { shapes: [shape], until: now + LIMITS.ttl },
  });
}

/**
 * The validating webhook records the claim's uid. If only the mutating webhook ran, there is no uid, and the claim's
 * annotation names the reservation.
 */
function admissionOf(view: View, { cluster, parts }: Node): Reservation | undefined {
  const claim = parts.find(({ kind }) => kind === "NodeClaim");
  if (!claim) return undefined;
  const named = view.get(reservations, [cluster, claim.reservation]);
  const isOwn = named?.admitted?.uid === "" && named.state === "open";
  return first(view.scan(admittedByUid, [cluster, claim.uid])) ?? (isOwn ? named : undefined);
}

function fillByPairing(draft: Draft, cluster: ClusterId, newcomers: readonly Newcomer[], now: number): void {
  const inPlay = newcomers.filter(({ node, candidates }) => candidates.length > 0 || node.slots);
  if (inPlay.length === 0) return;
  const selected = new Set(
    limitsOver(draft, cluster).flatMap((usage) =>
      selectorsOf(usage).flatMap((selector) => selector.map(({ key }) => key)),
    ),
  );
  const isLike = ({ named, size }: Newcomer, { shape }: Candidate) =>
    named !== "" || looksLike(size, shape, selected);
  const rankOf = (each: Newcomer) =>
    each.named !== "" ? 0 : each.candidates.some((to) => isLike(each, to)) ? 1 : 2;
  const ranks = new Map(inPlay.map((each) => [each, rankOf(each)]));
  const pairing = new Pairing({
    nodes: inPlay.toSorted(
      (a, b) => (ranks.get(a) ?? 0) - (ranks.get(b) ?? 0) || a.node.arrival - b.node.arrival,
    ),
    placesOf: ({ candidates }) => candidates,
    ...byRoomHeld(new Headroom(draft, cluster), inPlay),
  });

  const outcomes = inPlay.map((each) => {
    const place = pairing.placeOf(each);
    const closes =
      place?.state === "given back" || (place && isLike(each, place) && pairing.maySafelyClose(place));
    const possible = pairing.possiblePlacesOf(each).filter(({ reservation }) => reservation);
    // An open slot holds its own room, so it need not be evidence for a machine that closes none.
    const isHeld = ({ shape }: Candidate) =>
      possible.some((to) => to.state === "open" && to.shape.key === shape.key);
    const evidence = closes ? possible : possible.filter((to) => place && !isHeld(to));
    const until = Math.max(...each.candidates.map(({ reservation }) => reservation?.expireTime ?? 0));
    const slots = possible.length > 0 ? { shapes: distinctShapes(evidence), until } : undefined;
    return {
      node: each.node,
      place: closes ? place : undefined,
      fill: closes ? fillOf(each, place) : undefined,
      slots,
    };
  });

  // All leave their old slots before any takes a new one, since two may be changing places.
  const moved = outcomes.filter(({ node, fill }) => !sameSlot(node.fill, fill));
  for (const { node } of moved) reopenSlot(draft, node);
  for (const { node, place, fill } of moved) if (place && fill) take(draft, node, place, fill, now);
  for (const { node, fill, slots } of outcomes) {
    if (equal([node.fill, node.slots], [fill, slots])) continue;
    if (node.goneTime === undefined) putNode(draft, { ...node, fill, slots });
    else draft.put(departed, { ...node, fill, slots });
  }
}

/** Orders and compares slots by what they take of the cluster's limits. */
function byRoomHeld(headroom: Headroom, newcomers: readonly Newcomer[]) {
  const known = new Map<Candidate, Charges>();
  const chargesOf = (place: Candidate) => {
    const charges = known.get(place) ?? headroom.chargesOf(place.shape);
    known.set(place, charges);
    return charges;
  };
  const scores = new Map<Candidate, bigint[]>();
  for (const { size, candidates } of newcomers) {
    for (const place of candidates) {
      if (scores.has(place)) continue;
      const { state, reservation, shape } = place;
      // Lowest first. A slot that was given back comes before all others, because its machine may be this one and
      // it holds no room. Then comes the smallest, which leaves the most room held for whichever is still to come.
      const score = [
        state !== "given back",
        reservation?.claimable ?? false,
        sum([...chargesOf(place).values()]),
        state !== "filled",
        state === "open" && -labelsInCommon(size.shape, shape),
        state === "open" && (reservation?.expireTime ?? 0),
      ];
      scores.set(place, score.map(BigInt));
    }
  }
  return {
    compare(a: Candidate, b: Candidate): number {
      const theirs = scores.get(b) ?? [];
      return Number(
        scores
          .get(a)
          ?.map((score, at) => score - (theirs[at] ?? 0n))
          .find(Boolean) ?? 0,
      );
    },
    covers(open: Candidate, closed: Candidate): boolean {
      if (open.state === "given back") return false;
      return [...chargesOf(closed)].every(([line, amount]) => (chargesOf(open).get(line) ?? 0n) >= amount);
    },
  };
}

/** A slot's hostname comes from a node template, and is not the machine's. */
function distinctShapes(places: readonly Candidate[]): Shape[] {
  const byKey = new Map(places.map(({ shape }) => [shape.key, shape.withoutHostname()]));
  return [...byKey.keys()].sort().map((key) => byKey.get(key) as Shape);
}

function fillOf({ named }: Newcomer, { reservation, ask }: Candidate): Fill | undefined {
  return reservation && { reservation: reservation.id, serial: reservation.serial, ask, named: named !== "" };
}

function sameSlot(a: Fill | undefined, b: Fill | undefined): boolean {
  return a?.reservation === b?.reservation && a?.serial === b?.serial && a?.ask === b?.ask;
}

function take(draft: Draft, node: Node, { state }: Candidate, fill: Fill, now: number): void {
  const reservation = draft.get(reservations, [node.cluster, fill.reservation]) as Reservation;
  if (state === "given back") return changeGivenBack(draft, reservation, fill.ask, -1);
  closeSlots(draft, reservation, (ask) => Number(ask === fill.ask), now);
  if (node.goneTime === undefined) bindSurges(draft, node, fill);
}
