// A working copy of a cluster's limits, from which a decision subtracts the nodes that it grants.
import type { Quantity } from "../../model/quantity.js";
import type { View } from "../../model/records.js";
import { maySelect } from "../../model/selector.js";
import type { Shape } from "../../model/shape.js";
import type { ClusterId } from "../clusters/clusters.js";
import { leftOf, limitsOver, type Usage } from "../counting/usage.js";

/** One quota's limit on one resource, and how much of it is left. */
export interface Line {
  readonly usage: Usage;
  readonly resource: string;
  readonly limit: Quantity;
  /** Negative when the quota is over this limit. */
  left: Quantity;
}

/** How much one node takes of each limit. Limits of which it takes nothing are left out. */
export type Charges = ReadonlyMap<Line, Quantity>;

export class Headroom {
  readonly #usages: readonly Usage[];
  readonly #lines = new Map<Usage, Line[]>();

  constructor(view: View, cluster: ClusterId) {
    this.#usages = limitsOver(view, cluster);
  }

  chargesOf(shape: Shape): Charges {
    const charges = new Map<Line, Quantity>();
    for (const line of this.linesOver(shape)) {
      const each = shape.cost(line.resource);
      if (each > 0n) charges.set(line, each);
    }
    return charges;
  }

  /** Every limit of the quotas that may select such a node. */
  linesOver(shape: Shape): Line[] {
    const lines: Line[] = [];
    for (const usage of this.#usages)
      if (maySelect(usage.selector, shape)) lines.push(...this.#linesOf(usage));
    return lines;
  }

  #linesOf(usage: Usage): Line[] {
    const lines =
      this.#lines.get(usage) ??
      Array.from(usage.limits, ([resource, limit]) => ({
        usage,
        resource,
        limit,
        left: leftOf(usage, resource),
      }));
    this.#lines.set(usage, lines);
    return lines;
  }
}

/** A negative count gives room back. */
export function spend(charges: Charges, count: number): void {
  for (const [line, each] of charges) line.left -= each * BigInt(count);
}
