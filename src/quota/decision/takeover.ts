// An autoscaler's ask takes over the claimable slots that a scheduler made for the same nodes.
import { divideUp, larger, smaller, type Quantity } from "../../model/quantity.js";
import { Queue } from "../../model/queue.js";
import { amountOf, NODES } from "../../model/resources.js";
import type { Shape } from "../../model/shape.js";
import { byAge, type Lot, type Waiting } from "./claimables.js";
import type { Charges, Line } from "./headroom.js";

export interface Takeover {
  readonly reservation: string;
  readonly ask: number;
  readonly count: number;
}

/**
 * The claimable slots that one ask may take over, and those that it has taken. The ask first spends what is
 * `available`, which can take a limit below zero. `cover` then takes over enough slots to make up for that.
 */
export class Taker {
  readonly takeovers: Takeover[] = [];
  /** What the slots that it has taken over add up to. */
  readonly #covered = new Map<string, Quantity>();

  constructor(
    private readonly shape: Shape,
    private readonly charges: Charges,
    private readonly lots: readonly Lot[],
  ) {}

  /** The room that this ask has under a limit: what is left, plus what its claimable slots would free. */
  available(line: Line): Quantity {
    return this.lots.reduce((sum, { held }) => sum + freedOn(line, held), line.left);
  }

  /** Takes over just enough slots, oldest first, for the `nodes` that the ask has been given so far. */
  cover(nodes: number): void {
    const queue = new Queue(
      this.lots.filter(({ oldest }) => oldest),
      (a, b) => byAge(a.oldest as Waiting, b.oldest as Waiting),
    );
    for (let lot = queue.take(); lot?.oldest; lot = queue.take()) {
      const { reservation, ask, shape, open } = lot.oldest;
      const count = Number(smaller(this.#wanted(lot.oldest, nodes), BigInt(open)));
      // If a lot's oldest slot is of no use, none of its others is, and taking from other lots cannot change that.
      if (count === 0) continue;
      for (const resource of new Set([NODES, ...shape.capacity.keys()]))
        this.#covered.set(resource, amountOf(this.#covered, resource) + shape.cost(resource) * BigInt(count));
      this.takeovers.push({ reservation: reservation.id, ask, count });
      if (lot.close(count)) queue.add(lot);
    }
  }

  /** How many more such slots to take: enough to match the new nodes' size, or to bring a limit back to zero. */
  #wanted({ shape: slot, charges }: Waiting, nodes: number): bigint {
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

/** How much room slots with these charges leave on a line when they close. */
function freedOn(line: Line, charges: Charges): Quantity {
  return charges.get(line) ?? [...charges].find(([other]) => line.gainsFrom(other))?.[1] ?? 0n;
}
