// A working copy of a cluster's limits, from which a decision subtracts the nodes that it grants.
import { larger, smaller, sum, type Quantity } from "../../model/quantity.js";
import type { View } from "../../model/records.js";
import type { Shape } from "../../model/shape.js";
import type { ClusterId } from "../clusters/clusters.js";
import { limitsSelecting } from "../counting/selecting.js";
import { leftOf, shareOf, unusedOf, type ShareUsage, type Usage } from "../counting/usage.js";
import { measureIn, type Measure } from "../prices/pricing.js";
import { stillStanding, surgeOn } from "./surge-in-use.js";
import { fleetSurges } from "./surge-records.js";

/** What is left of one limit, and of each guarantee under it. */
interface Balance {
  free: Quantity;
  readonly unused: Map<ShareUsage, Quantity>;
  /** What will be free as well once the nodes that are being replaced have gone. Only a guarantee counts on it. */
  readonly surge: Quantity;
}

/** One quota's limit on one resource, as it applies to the nodes of one share, or to those of none. */
export class Line {
  constructor(
    readonly usage: Usage,
    readonly resource: string,
    readonly limit: Quantity,
    readonly share: ShareUsage | undefined,
    private readonly balance: Balance,
  ) {}

  /** Negative when the quota is over this limit, or has less free than it guarantees to others. */
  get left(): Quantity {
    return this.leftFor(this.share ? [this.share] : []);
  }

  /** The room for nodes that may use the guarantees of these shares. */
  leftFor(own: readonly ShareUsage[], { free, unused, surge } = this.balance): Quantity {
    if (unused.size === 0) return free;
    const kept = (shares: readonly ShareUsage[]) =>
      sum(shares.map((each) => larger(unused.get(each) ?? 0n, 0n)));
    // If strangers have taken room, the guarantees no longer all fit. A share may then still use its own, first come
    // first served, so that the room is not lost to all of them.
    const common = free - kept([...unused.keys()]);
    return kept(own) > 0n ? smaller(free + surge, kept(own) + larger(common, 0n)) : common;
  }

  /** How much more is left once this much surge has ended, of which the old nodes of this line's share free `own`. */
  gainAfter(surge: Quantity, own: Quantity): Quantity {
    const { share, free } = this;
    const unused = new Map(this.balance.unused);
    if (share) unused.set(share, (unused.get(share) ?? 0n) + own);
    return this.leftFor(share ? [share] : [], { free: free + surge, unused, surge: 0n }) - this.left;
  }

  /** The other shares for which room is being kept that would otherwise be free. */
  get keptFor(): ShareUsage[] {
    const { free, unused } = this.balance;
    return [...unused].flatMap(([share, amount]) =>
      share !== this.share && amount > 0n && free > 0n ? [share] : [],
    );
  }

  /** Without regard to guarantees. */
  get free(): Quantity {
    return this.balance.free;
  }

  take(amount: Quantity): void {
    const { share, balance } = this;
    balance.free -= amount;
    if (share) balance.unused.set(share, (balance.unused.get(share) ?? 0n) - amount);
  }

  /** Whether what is freed on `other` is room on this line. That of another share goes back to its guarantee. */
  gainsFrom(other: Line): boolean {
    return other.balance === this.balance && (!other.share || other.share === this.share);
  }
}

/** How much one node takes of each limit. Limits of which it takes nothing are left out. */
export type Charges = ReadonlyMap<Line, Quantity>;

export class Headroom {
  readonly measure: Measure;
  readonly #selecting: (shape: Shape) => Usage[];
  readonly #balances = new Map<Usage, Map<string, Balance>>();
  readonly #lines = new Map<Usage | ShareUsage, Line[]>();

  constructor(
    private readonly view: View,
    cluster: ClusterId,
  ) {
    this.measure = measureIn(view);
    this.#selecting = limitsSelecting(view, cluster);
  }

  chargesOf(shape: Shape): Charges {
    const charges = new Map<Line, Quantity>();
    for (const line of this.linesOver(shape)) {
      const each = this.measure(shape, line.resource);
      if (each > 0n) charges.set(line, each);
    }
    return charges;
  }

  /** Every limit of the quotas that may select such a node. */
  linesOver(shape: Shape): Line[] {
    const lines: Line[] = [];
    for (const usage of this.#selecting(shape))
      lines.push(...this.#linesOf(usage, shareOf(usage.shares, shape)));
    return lines;
  }

  #linesOf(usage: Usage, share: ShareUsage | undefined): Line[] {
    const lines =
      this.#lines.get(share ?? usage) ??
      Array.from(
        usage.limits,
        ([resource, limit]) => new Line(usage, resource, limit, share, this.#balanceOf(usage, resource)),
      );
    this.#lines.set(share ?? usage, lines);
    return lines;
  }

  #balanceOf(usage: Usage, resource: string): Balance {
    const balances = this.#balances.get(usage) ?? new Map<string, Balance>();
    const balance = balances.get(resource) ?? {
      free: leftOf(usage, resource),
      unused: new Map(usage.shares?.map((share) => [share, unusedOf(share, resource)])),
      surge: usage.shares?.length ? this.#surgeOn(usage, resource) : 0n,
    };
    this.#balances.set(usage, balances.set(resource, balance));
    return balance;
  }

  #surgeOn(usage: Usage, resource: string): Quantity {
    const replacements = this.view.list(fleetSurges, []).map((each) => stillStanding(this.view, each));
    return surgeOn({ usage, resource }, replacements);
  }
}

/** A negative count gives room back. */
export function spend(charges: Charges, count: number): void {
  for (const [line, each] of charges) line.take(each * BigInt(count));
}
