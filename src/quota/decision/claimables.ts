// A cluster's claimable slots as one decision sees them: in lots, each of which gives its oldest slots first.
import { groupBy } from "../../model/grouping.js";
import { HOURLY_COST } from "../../model/names.js";
import { ONE, type Quantity } from "../../model/quantity.js";
import { Queue } from "../../model/queue.js";
import type { View } from "../../model/records.js";
import type { Shape } from "../../model/shape.js";
import type { ClusterId } from "../clusters/clusters.js";
import { mayClaim } from "../reservations/matching.js";
import {
  CLAIMABLE,
  slotSetOf,
  slotSets,
  slotSetsByAge,
  type Reservation,
  type SlotSet,
} from "../reservations/reservations.js";
import { spend, type Charges, type Headroom, type Line } from "./headroom.js";

/** The slots of one ask of a claimable reservation that the decision has left open. */
export interface Waiting {
  readonly reservation: Reservation;
  readonly ask: number;
  readonly shape: Shape;
  readonly charges: Charges;
  readonly open: number;
  /** Its set's place among the cluster's, which settles ties. */
  readonly rank: number;
  /** The later asks of its set. Reservations are read lazily, since there may be thousands. */
  readonly later: Iterator<Pick<Waiting, "reservation" | "ask" | "open">, undefined>;
}

export function byAge(a: Waiting, b: Waiting): number {
  return a.reservation.serial - b.reservation.serial || a.rank - b.rank;
}

interface RankedSet extends SlotSet {
  readonly count: number;
  readonly rank: number;
}

export class Claimables {
  readonly #lots: readonly Lot[];
  readonly #open = new Map<string, readonly Lot[]>();

  constructor(view: View, cluster: ClusterId, headroom: Headroom) {
    const sets = Array.from(
      view.counts(slotSets, [cluster, CLAIMABLE]),
      ({ item, count }, rank): RankedSet => ({ key: item.key, shape: item.shape, count, rank }),
    );
    const lotOf = ({ shape }: RankedSet) =>
      `${likenessOf(shape)} ${headroom.measure(shape, HOURLY_COST) > 0n}`;
    this.#lots = Array.from(groupBy(sets, lotOf).values(), (alike) => new Lot(view, headroom, alike));
  }

  /** The lots that an ask for such nodes may take from. */
  openTo(shape: Shape): readonly Lot[] {
    if (this.#lots.length === 0) return [];
    const likeness = likenessOf(shape);
    const lots = this.#open.get(likeness) ?? this.#lots.filter(({ sample }) => mayClaim(shape, sample));
    this.#open.set(likeness, lots);
    return lots;
  }
}

/**
 * Slots that differ only in how much they have of each resource. The same asks may claim them, and they count against
 * the same limits. So an ask looks at a lot once, however many sizes it has.
 */
export class Lot {
  readonly sample: Shape;
  #read: { readonly queue: Queue<Waiting>; readonly held: Map<Line, Quantity> } | undefined;

  constructor(
    private readonly view: View,
    private readonly headroom: Headroom,
    private readonly sets: readonly RankedSet[],
  ) {
    this.sample = (sets[0] as RankedSet).shape;
  }

  /** What its open slots take of each limit together. */
  get held(): Charges {
    return this.#contents().held;
  }

  get oldest(): Waiting | undefined {
    return this.#contents().queue.peek();
  }

  /** Closes some of the oldest slots, and gives their room back. False if the lot has no more. */
  close(count: number): boolean {
    const { queue, held } = this.#contents();
    const oldest = queue.take() as Waiting;
    spend(oldest.charges, -count);
    add(held, oldest.charges, -count);
    const next = oldest.open > count ? { open: oldest.open - count } : oldest.later.next().value;
    if (next) queue.add({ ...oldest, ...next });
    return queue.peek() !== undefined;
  }

  #contents() {
    if (this.#read) return this.#read;
    const held = new Map<Line, Quantity>();
    const lines = [...this.headroom.chargesOf(this.sample).keys()];
    const firsts = this.sets.flatMap(({ key, shape, count, rank }): Waiting | [] => {
      const charges = new Map(lines.map((line) => [line, this.headroom.measure(shape, line.resource)]));
      add(held, charges, count);
      const later = oldestFirst(this.view, { key, shape });
      const first = later.next().value;
      return first
        ? { reservation: first.reservation, ask: first.ask, open: first.open, shape, charges, rank, later }
        : [];
    });
    return (this.#read = { queue: new Queue(firsts, byAge), held });
  }
}

function add(totals: Map<Line, Quantity>, charges: Charges, count: number): void {
  for (const [line, each] of charges) totals.set(line, (totals.get(line) ?? 0n) + each * BigInt(count));
}

const likenesses = new WeakMap<Shape, string>();

/** The same for shapes that have the same labels, and some of the same resources. */
function likenessOf(shape: Shape): string {
  let likeness = likenesses.get(shape);
  if (likeness === undefined) {
    const named = [...shape.capacity].flatMap(([resource, amount]) =>
      amount > 0n ? [[resource, ONE] as const] : [],
    );
    likeness = `${shape.withCapacity(new Map(named)).key} ${shape.hostname ?? ""}`;
    likenesses.set(shape, likeness);
  }
  return likeness;
}

/** Each reservation's open asks by their set, so that its thousand asks are not read once for each of their sets. */
const asksBySet = new WeakMap<Reservation, Map<string, number[]>>();

function* oldestFirst(view: View, { key }: SlotSet): Waiting["later"] {
  for (const reservation of view.scan(slotSetsByAge, key)) {
    const { slots } = reservation;
    const asks =
      asksBySet.get(reservation) ??
      groupBy(slots.keys(), (ask) => slotSetOf(reservation, slots[ask] as (typeof slots)[number]).key.join());
    if (slots.length > 1) asksBySet.set(reservation, asks);
    for (const ask of asks.get(key.join()) ?? []) {
      const open = slots[ask]?.open ?? 0;
      if (open > 0) yield { reservation, ask, open };
    }
  }
}
