// An autoscaler's ask takes over the claimable slots that a scheduler made for the same nodes.
import { equal } from "../../model/equal.js";
import { divideUp, larger, smaller, type Quantity } from "../../model/quantity.js";
import type { View } from "../../model/records.js";
import { amountOf, NODES } from "../../model/resources.js";
import type { Shape } from "../../model/shape.js";
import type { ClusterId } from "../clusters/clusters.js";
import { spend, type Charges, type Headroom, type Line } from "./headroom.js";
import { mayClaim } from "../reservations/matching.js";
import { CLAIMABLE, slotSetOf, slotSetsByAge, slotSets, type SlotSet } from "../reservations/reservations.js";

export interface Takeover {
  readonly reservation: string;
  readonly ask: number;
  readonly count: number;
}

/** A set of claimable slots, and how many of them the current decision has left open. */
export class Claimable {
  #charges: Charges | undefined;
  readonly #queue: Iterator<Waiting, undefined>;
  #oldest: Waiting | undefined;

  constructor(
    view: View,
    readonly set: SlotSet,
    public open: number,
    private readonly headroom: Headroom,
  ) {
    this.#queue = oldestFirst(view, set);
  }

  get charges(): Charges {
    return (this.#charges ??= this.headroom.chargesOf(this.set.shape));
  }

  /** The oldest ask that still has open slots. Reservations are read lazily, since there may be thousands. */
  oldest(): Waiting | undefined {
    if (!this.#oldest?.open) this.#oldest = this.#queue.next().value;
    return this.#oldest;
  }
}

interface Waiting {
  readonly reservation: string;
  readonly serial: number;
  readonly ask: number;
  open: number;
}

function* oldestFirst(view: View, set: SlotSet): Iterator<Waiting, undefined> {
  for (const reservation of view.scan(slotSetsByAge, set.key)) {
    for (const [ask, slots] of reservation.slots.entries()) {
      if (slots.open === 0 || !equal(slotSetOf(reservation, slots).key, set.key)) continue;
      yield { reservation: reservation.id, serial: reservation.serial, ask, open: slots.open };
    }
  }
}

export function claimableSets(view: View, cluster: ClusterId, headroom: Headroom): Claimable[] {
  const sets = view.counts(slotSets, [cluster, CLAIMABLE]);
  return Array.from(sets, ({ item, count }) => new Claimable(view, item, count, headroom));
}

/**
 * The claimable slots that one ask may take over, and those that it has taken. The ask first spends what is
 * `available`, which can take a limit below zero. `cover` then takes over enough slots to make up for that.
 */
export class Taker {
  readonly takeovers: Takeover[] = [];
  readonly #sets: readonly Claimable[];
  /** What the slots that it has taken over add up to. */
  readonly #covered = new Map<string, Quantity>();

  constructor(
    private readonly shape: Shape,
    private readonly charges: Charges,
    sets: readonly Claimable[],
  ) {
    this.#sets = sets.filter(({ set }) => mayClaim(shape, set.shape));
  }

  /** The room that this ask has under a limit: what is left, plus what its claimable slots would free. */
  available(line: Line): Quantity {
    return this.#sets.reduce(
      (sum, { charges, open }) => sum + freedOn(line, charges) * BigInt(open),
      line.left,
    );
  }

  /** Takes over just enough slots, oldest first, for the `nodes` that the ask has been given so far. */
  cover(nodes: number): void {
    for (;;) {
      const [next] = this.#sets
        .map((claimable) => ({ claimable, wanted: this.#wanted(claimable, nodes) }))
        .flatMap((each) => {
          const oldest = each.wanted > 0n ? each.claimable.oldest() : undefined;
          return oldest ? [{ ...each, oldest }] : [];
        })
        .sort((a, b) => a.oldest.serial - b.oldest.serial);
      if (!next) return;

      const { claimable, oldest } = next;
      const count = Number(smaller(next.wanted, BigInt(oldest.open)));
      oldest.open -= count;
      claimable.open -= count;
      spend(claimable.charges, -count);
      for (const resource of new Set([NODES, ...claimable.set.shape.capacity.keys()])) {
        const amount = claimable.set.shape.cost(resource) * BigInt(count);
        this.#covered.set(resource, amountOf(this.#covered, resource) + amount);
      }
      this.takeovers.push({ reservation: oldest.reservation, ask: oldest.ask, count });
    }
  }

  /** How many more slots of a set to take: enough to match the new nodes' size, or to bring a limit back to zero. */
  #wanted({ set: { shape: slot }, charges }: Claimable, nodes: number): bigint {
    const named = [...slot.capacity.keys()].filter((resource) => slot.cost(resource) > 0n);
    let wanted = (named.length > 0 ? named : [NODES])
      .map((resource) => {
        const uncovered = this.shape.cost(resource) * BigInt(nodes) - amountOf(this.#covered, resource);
        return divideUp(larger(uncovered, 0n), slot.cost(resource));
      })
      .reduce(smaller);
    for (const line of this.charges.keys()) {
      const each = freedOn(line, charges);
      if (line.left < 0n && each > 0n) wanted = larger(wanted, divideUp(-line.left, each));
    }
    return wanted;
  }
}

/** How much room a slot with these charges leaves on a line when it closes. */
function freedOn(line: Line, charges: Charges): Quantity {
  return charges.get(line) ?? [...charges].find(([other]) => line.gainsFrom(other))?.[1] ?? 0n;
}
