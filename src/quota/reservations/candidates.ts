// Finds the slots that each of a cluster's new machines could be for.
import { equal } from "../../model/equal.js";
import { first, type View } from "../../model/records.js";
import { Shape } from "../../model/shape.js";
import { predatesBackup, RESTORED } from "../backup/earlier-machines.js";
import type { ClusterId } from "../clusters/clusters.js";
import { departedWithoutNode } from "../counting/departed.js";
import { sizeOfMachine } from "../counting/evidence.js";
import { STARTING } from "../counting/machines.js";
import { awaitedNodes, partField, type Node } from "../counting/nodes.js";
import { pendingMachines } from "../counting/pending-machines.js";
import { isServerless, machineIdOf } from "../counting/providers.js";
import { overlay } from "../counting/shapes.js";
import { couldBeFor, labelsRuleOut, type Shown } from "./matching.js";
import type { Options, Place } from "./pairing.js";
import {
  ADMITTED,
  CLAIMABLE,
  givenBackBySerial,
  ORDINARY,
  reservations,
  slotSetOf,
  slotSets,
  slotSetsByAge,
  slotSetsByExpiry,
  type Reservation,
} from "./reservations.js";
import { isGivenBack, reservationOf } from "./slots.js";

/** The slots of one ask that are in one state, or room that is held in some other way. */
export interface Candidate extends Place {
  readonly shape: Shape;
  /** Absent for room that no node can fill here, such as that of a claim whose Node has yet to be joined to it. */
  readonly reservation?: Reservation;
  readonly ask: number;
  readonly state: "given back" | "filled" | "open";
  /** Only a machine that arrived after this serial could be for it. */
  readonly after: number;
  capacity: number;
  rank: number;
}

export interface Newcomer {
  readonly node: Node;
  /** Going by its own objects, without any slot. */
  readonly size: Shown;
  /** The reservation that it names, or empty. */
  readonly named: string;
  /** The places of one lane all have the same shape. Empty if it could be for no slot. */
  readonly options: readonly Options<Candidate>[];
  /** The slot that it fills now, if it could still be for that. */
  readonly current?: Candidate;
}

export function newcomersOf(view: View, cluster: ClusterId, machines: readonly Node[]): Newcomer[] {
  const sizes = new Map<string, Shown>();
  const sized = machines.map((node) => {
    const key = node.parts.map((part) => `${part.shape.key} ${part.sized} ${!part.startingUntil}`).join();
    const size = sizes.get(key) ?? sizeOfMachine(view, { ...node, fill: undefined, slots: undefined });
    sizes.set(key, size);
    const former = node.formerLabels && overlay(Shape.of({ labels: node.formerLabels }), size.shape);
    return { node, size: former ? { ...size, former } : size, named: partField(node.parts, "reservation") };
  });

  const slots = new SlotsInPlay(view, cluster, sized);
  return sized.map((each) => ({ ...each, ...slots.optionsOf(each) }));
}

type Sized = Pick<Newcomer, "node" | "size" | "named">;

type Lane = [Candidate, ...Candidate[]];

/** How many of the first items pass a test that, once it has failed, fails for all later ones. */
function countWhile<T>(items: readonly T[], passes: (item: T) => boolean): number {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (passes(items[middle] as T)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** A Cluster API group held room for its own Machines, and no autoscaler launches a serverless node. */
function isMatched({ node, size, named }: Sized): boolean {
  if (isServerless(size.shape) || named !== "") return false;
  return (
    !node.parts.some((part) => part.inGroup) && (!!node.slots || !node.parts.some((part) => part.terminating))
  );
}

/** Reads only as many reservations as these machines could fill, however many are open. */
class SlotsInPlay {
  private readonly all: Candidate[] = [];
  readonly #lanes: readonly Lane[];
  readonly #laneOf = new Map<Candidate, Lane>();
  readonly #alone = new Map<Candidate, Lane>();
  readonly #lanesOfSize = new Map<Shown, Lane[]>();
  readonly #ofReservation = new Map<string, Candidate[]>();
  readonly #byKey = new Map<string, Candidate>();
  readonly #current = new Map<Node, Candidate>();
  readonly #couldBe = new Map<Shown, Map<string, boolean>>();
  /** Machines that are counted already and have no Node yet. A Node that is joined to nothing may be one of them. */
  readonly #awaited = new Map<Candidate, { hasProviderId: boolean; goneWith?: string }>();

  constructor(
    private readonly view: View,
    private readonly cluster: ClusterId,
    machines: readonly Sized[],
  ) {
    for (const { node } of machines) this.#addFilled(node);
    const oldest = machines.reduce((least, { node }) => Math.min(least, node.arrival), Infinity);
    for (const ended of view.scan(givenBackBySerial, [cluster], [cluster, oldest - 1])) this.#addAsks(ended);
    for (const name of new Set(machines.map(({ named }) => named).filter(Boolean)))
      this.#addAsks(view.get(reservations, [cluster, name]));
    const matched = machines.filter(isMatched);
    if (matched.length > 0) this.#addOpen(matched);
    if (this.all.length > 0 && matched.length > 0) this.#addAwaited();
    this.#lanes = this.#intoLanes();
  }

  optionsOf(machine: Sized): Pick<Newcomer, "options" | "current"> {
    const { node, size, named } = machine;
    const lanes = isMatched(machine)
      ? this.#lanesFor(machine)
      : isServerless(size.shape)
        ? []
        : this.#lanesNamed(machine);
    const options = lanes
      .map((lane) => ({ lane, length: countWhile(lane, (each) => this.#isInTime(node, each)) }))
      .filter(({ length }) => length > 0);
    if (!options.some(({ lane }) => lane[0].reservation)) return { options: [] };

    const filled = this.#current.get(node);
    const lane = filled && (named === "" ? this.#laneOf.get(filled) : this.#alone.get(filled));
    return { options, current: options.some((each) => each.lane === lane) ? filled : undefined };
  }

  #lanesFor({ node, size }: Sized): Lane[] {
    const slots =
      this.#lanesOfSize.get(size) ?? this.#lanes.filter(([first]) => this.#mayBe(size, first.shape));
    this.#lanesOfSize.set(size, slots);
    if (this.#awaited.size === 0 || node.parts.some(({ kind }) => kind !== "Node")) return slots;

    const id = machineIdOf(partField(node.parts, "providerId"));
    const awaited = [...this.#awaited].filter(([{ shape }, { hasProviderId, goneWith }]) => {
      const wouldBeJoined = hasProviderId && id !== "" && id !== goneWith;
      return !wouldBeJoined && !labelsRuleOut(size, shape);
    });
    return [...slots, ...awaited.map(([place]) => this.#laneOfOne(place))];
  }

  /** A node that names a reservation fills one of its slots even if it is unlike them all. */
  #lanesNamed({ node, size, named }: Sized): Lane[] {
    const own = (this.#ofReservation.get(named) ?? []).filter((each) => this.#isInTime(node, each));
    const alike = own.filter(({ shape }) => this.#mayBe(size, shape));
    return (alike.length > 0 ? alike : own).map((place) => this.#laneOfOne(place));
  }

  #laneOfOne(place: Candidate): Lane {
    const lane = this.#alone.get(place) ?? [place];
    this.#alone.set(place, lane);
    return lane;
  }

  /** Which nodes are in time for a slot depends on its age alone, unless it was restored or partly given back. */
  #intoLanes(): Lane[] {
    const byShape = new Map<string, Lane>();
    const lanes: Lane[] = [];
    for (const place of this.all
      .filter((each) => !this.#awaited.has(each))
      .sort((a, b) => a.after - b.after)) {
      const { reservation, ask, state, shape } = place;
      const isPlain = reservation && state !== "given back" && !reservation.slots[ask]?.givenBack;
      const key = place.after === RESTORED ? `${shape.key} restored` : shape.key;
      const shared = isPlain ? byShape.get(key) : undefined;
      const lane: Lane = shared ?? [place];
      if (shared) shared.push(place);
      else lanes.push(lane);
      if (isPlain) byShape.set(key, lane);
      this.#laneOf.set(place, lane);
    }
    return lanes;
  }

  #isInTime(node: Node, { reservation, ask, state, after }: Candidate): boolean {
    const { arrival } = node;
    if (arrival <= after) return false;
    if (!reservation) return true;
    if (after === RESTORED && predatesBackup(this.view, node)) return false;
    // A node that came after its reservation had ended is too late for it.
    const cut = reservation.slots[ask]?.givenBack?.serial ?? Infinity;
    return state === "given back" ? arrival <= cut : !isGivenBack(reservation, ask, arrival);
  }

  #mayBe(size: Shown, slot: Shape): boolean {
    const answers = this.#couldBe.get(size) ?? new Map<string, boolean>();
    this.#couldBe.set(size, answers);
    const answer = answers.get(slot.key) ?? couldBeFor(size, slot);
    answers.set(slot.key, answer);
    return answer;
  }

  #place(reservation: Reservation, ask: number, state: Candidate["state"], capacity: number): Candidate {
    const key = `${reservation.id} ${ask} ${state}`;
    const known = this.#byKey.get(key);
    if (known) return known;
    const shape = reservation.slots[ask]?.ask.shape as Shape;
    const candidate = { shape, reservation, ask, state, after: reservation.serial, capacity, rank: 0 };
    this.#byKey.set(key, candidate);
    this.#ofReservation.set(reservation.id, [...(this.#ofReservation.get(reservation.id) ?? []), candidate]);
    this.all.push(candidate);
    return candidate;
  }

  #addFilled(node: Node): void {
    const reservation = reservationOf(this.view, node);
    if (!reservation || !node.fill) return;
    const { ask } = node.fill;
    const candidate = isGivenBack(reservation, ask, node.arrival)
      ? this.#place(reservation, ask, "given back", reservation.slots[ask]?.givenBack?.count ?? 0)
      : this.#place(reservation, ask, "filled", 0);
    candidate.capacity++;
    this.#current.set(node, candidate);
  }

  #addAsks(reservation: Reservation | undefined): void {
    if (!reservation || reservation.admitted) return;
    reservation.slots.forEach(({ open, givenBack }, ask) => {
      if (givenBack?.count) this.#place(reservation, ask, "given back", givenBack.count);
      if (open > 0 && !reservation.trim) this.#place(reservation, ask, "open", open);
    });
  }

  #addOpen(machines: readonly Sized[]): void {
    const sets = [ORDINARY, CLAIMABLE].flatMap((kind) => [
      ...this.view.counts(slotSets, [this.cluster, kind]),
    ]);
    for (const { item: set, count } of sets) {
      const after = first(this.view.scan(slotSetsByAge, set.key))?.serial ?? Infinity;
      const possible = machines.filter(
        ({ node, size }) => node.arrival > after && this.#mayBe(size, set.shape),
      );
      const latest = possible.reduce((most, { node }) => Math.max(most, node.arrival), 0);
      let [wanted, unread] = [possible.length, count];
      for (const reservation of wanted > 0 ? this.view.scan(slotSetsByExpiry, set.key) : []) {
        if (reservation.serial >= latest) continue;
        reservation.slots.forEach((slots, ask) => {
          if (slots.open === 0 || !equal(slotSetOf(reservation, slots).key, set.key)) return;
          this.#place(reservation, ask, "open", slots.open);
          [wanted, unread] = [wanted - slots.open, unread - slots.open];
        });
        if (wanted <= 0) break;
      }
      if (wanted <= 0 && unread > 0 && possible.length > 0) this.#addOther(set.shape, after);
    }
  }

  #addAwaited(): void {
    const { view, cluster } = this;
    const unlaunched = [
      ...Array.from(view.counts(slotSets, [cluster, ADMITTED]), ({ item }) => item.shape),
      ...view.list(pendingMachines, [cluster]).map(({ shape }) => shape),
    ];
    for (const shape of unlaunched) this.#awaited.set(this.#addOther(shape, 0), { hasProviderId: false });
    for (const { item } of view.counts(awaitedNodes, [cluster]))
      this.#awaited.set(this.#addOther(item.shape, 0), item);

    // A Node can be seen after its claim or Machine has gone. That holds no room, like a slot that was given back.
    const made = this.all.reduce(
      (first, each) => Math.min(first, each.reservation?.createTime ?? Infinity),
      Infinity,
    );
    if (made === Infinity) return;
    for (const { shape, parts } of view.scan(departedWithoutNode, [cluster], [cluster, made - STARTING])) {
      const goneWith = machineIdOf(partField(parts, "providerId"));
      this.#awaited.set(this.#addOther(shape, 0, "given back"), { hasProviderId: true, goneWith });
    }
  }

  #addOther(shape: Shape, after: number, state: Candidate["state"] = "open"): Candidate {
    const candidate = { shape, ask: 0, state, after, capacity: state === "given back" ? 1 : 0, rank: 0 };
    this.all.push(candidate);
    return candidate;
  }
}
