// Decides which slot each new machine fills, so that the two are not both counted. Filling a slot frees room, so a
// wrong match would be an overshoot, while a missed one only waits for the ttl. When in doubt, no slot is filled.
import { equal } from "../../model/equal.js";
import { LIMITS } from "../../model/limits.js";
import { HOURLY_COST } from "../../model/names.js";
import { first, touched, type Draft, type View } from "../../model/records.js";
import type { Selector } from "../../model/selector.js";
import type { Shape } from "../../model/shape.js";
import { confirmedTime, type ClusterId } from "../clusters/clusters.js";
import { departed, departedBySlotsEnd } from "../counting/departed.js";
import { putNode } from "../counting/machines.js";
import { nodes, nodesBySlotsEnd, type Fill, type Node } from "../counting/nodes.js";
import { pendingMachines } from "../counting/pending-machines.js";
import { coverages, limitsOver, selectorsOf, usages } from "../counting/usage.js";
import { Headroom } from "../decision/headroom.js";
import { bindSurges } from "../decision/surge-records.js";
import { pricingIn } from "../prices/pricing.js";
import { newcomersOf, type Candidate, type Newcomer } from "./candidates.js";
import { outcomesOf, type LabelKeys } from "./outcomes.js";
import { admittedByUid, closeSlots, reservations, type Reservation } from "./reservations.js";
import { changeGivenBack, reopenSlot } from "./slots.js";

export function deriveFills(draft: Draft, now: number): void {
  const changed = draft
    .changes(nodes)
    .flatMap(({ before, after }) => (after && !equal(before?.parts, after.parts) ? [after] : []));
  for (const node of changed) fillAdmitted(draft, node, now);

  const gone = draft.changes(nodes).flatMap(({ before, after }) => (before && !after ? [before] : []));
  // A new reservation changes nothing here, since no machine that has been seen can be for it. Nor does a renewal.
  const slotsOf = (each: Reservation | undefined) => each && [each.slots, each.trim];
  const resized = draft
    .changes(reservations)
    .flatMap(({ before, after }) => (before && !equal(slotsOf(before), slotsOf(after)) ? [before] : []));
  const others = [
    ...touched(draft, pendingMachines),
    ...touched(draft, usages),
    ...touched(draft, coverages),
  ];
  for (const cluster of new Set(
    [...changed, ...gone, ...resized, ...others].map((record) => record.cluster),
  )) {
    const fresh = changed.flatMap((node) =>
      node.cluster === cluster ? (draft.get(nodes, [cluster, node.id]) ?? []) : [],
    );
    matchAgain(draft, cluster, fresh, now);
  }
}

/** Pairs the machines that could be for a slot, and these `fresh` ones. It also lets go of those whose time is up. */
export function matchAgain(draft: Draft, cluster: ClusterId, fresh: readonly Node[], now: number): void {
  const machines = [
    ...fresh.filter(({ fill, slots }) => !fill && !slots),
    ...draft.list(nodesBySlotsEnd, [cluster]).filter(({ fill }) => !fill?.admitted),
    ...draft.list(departedBySlotsEnd, [cluster]),
  ];
  if (machines.length === 0) return;
  const newcomers = newcomersOf(draft, cluster, machines).filter(
    ({ node, options }) => options.length > 0 || node.slots,
  );
  if (newcomers.length === 0) return;

  const confirmed = confirmedTime(draft, cluster);
  const changes = outcomesOf(newcomers, new Headroom(draft, cluster), labelKeysIn(draft, cluster)).map(
    ({ newcomer, place, evidence }) => {
      const { node, options } = newcomer;
      // The time is worked out again only when it is up, so that a renewal does not rewrite every node.
      const until = node.slots && node.slots.until > confirmed ? node.slots.until : lastExpiryOf(options);
      const slots =
        options.length > 0 && until > confirmed ? { shapes: distinct(evidence), until } : undefined;
      return { node, place, fill: place && fillOf(newcomer, place), slots };
    },
  );

  // All leave their old slots before any takes a new one, since two may be changing places.
  const moved = changes.filter(({ node, fill }) => !sameSlot(node.fill, fill));
  for (const { node } of moved) reopenSlot(draft, node);
  for (const { node, place, fill } of moved) if (place && fill) take(draft, node, place, fill, now);
  for (const { node, fill, slots } of changes) {
    if (equal(node.fill, fill) && equal(node.slots, slots)) continue;
    if (node.goneTime === undefined) putNode(draft, { ...node, fill, slots });
    else draft.put(departed, { ...node, fill, slots });
  }
}

function labelKeysIn(view: View, cluster: ClusterId): LabelKeys {
  const limits = limitsOver(view, cluster);
  const pricing = limits.some((usage) => usage.limits.has(HOURLY_COST)) ? pricingIn(view) : undefined;
  const keysOf = (requirements: Selector) => requirements.map(({ key }) => key);
  const negative = limits
    .flatMap(({ selector }) => selector)
    .filter(({ operator }) => operator === "NotIn" || operator === "DoesNotExist");
  return {
    selected: new Set([...keysOf(limits.flatMap(selectorsOf).flat()), ...(pricing?.keys ?? [])]),
    dearerIfAbsent: new Set([...keysOf(negative), ...(pricing?.selectorKeys ?? [])]),
  };
}

function lastExpiryOf(options: Newcomer["options"]): number {
  return options
    .flatMap(({ lane, length }) => lane.slice(0, length))
    .reduce((last, { reservation }) => Math.max(last, reservation?.expireTime ?? 0), 0);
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

/** A slot's hostname comes from a node template, and is not the machine's. */
function distinct(shapes: readonly Shape[]): Shape[] {
  const byKey = new Map(shapes.map((shape) => [shape.key, shape.withoutHostname()]));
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
  if (state === "given back") {
    changeGivenBack(draft, reservation, fill.ask, -1);
    return;
  }
  closeSlots(draft, reservation, (ask) => Number(ask === fill.ask), now);
  if (node.goneTime === undefined) bindSurges(draft, node, fill);
}
