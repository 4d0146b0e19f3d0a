// Surge is the only way past a limit: a replacement may exceed it by up to the size of the nodes that it replaces.
import { smaller, type Quantity } from "../../model/quantity.js";
import type { View } from "../../model/records.js";
import { maySelect } from "../../model/selector.js";
import type { ClusterId } from "../clusters/clusters.js";
import { measureIn } from "../prices/pricing.js";
import type { Charges, Line } from "./headroom.js";
import { fleetSurges, surges, type Share } from "./surge-records.js";
import { stillStanding, surgeOn, type Replacement } from "./surge-in-use.js";
import { findNode, type Node } from "../counting/nodes.js";
import { shareOf } from "../counting/usage.js";
import { refOf, sameQuota, type QuotaRef } from "../counting/quota-ref.js";

/** The surge in use in a cluster, including what the current decision has added. */
export class Surge {
  readonly #replacements: Replacement[];

  constructor(
    private readonly view: View,
    private readonly cluster: ClusterId,
    private readonly maxSurge: number,
  ) {
    const own = maxSurge > 0 ? view.list(surges, [cluster]) : [];
    const elsewhere =
      maxSurge > 0 ? view.list(fleetSurges, []).filter((each) => each.cluster !== cluster) : [];
    this.#replacements = [
      ...own.map((each) => stillStanding(view, each)),
      ...elsewhere.map((each) => ({
        lender: "",
        shares: stillStanding(view, each).shares.filter(({ fleet }) => fleet),
      })),
    ];
  }

  /**
   * Finds the nodes to replace, those that cover most of a slot first. Unknown names are skipped: nodes come and go.
   */
  replaced(names: readonly string[], charges: Charges): Node[] {
    if (this.maxSurge === 0) return [];
    const partOfSlot = ({ shape }: Node) =>
      [...charges].reduce(
        (sum, [{ resource }, each]) =>
          sum + Math.min(Number(measureIn(this.view)(shape, resource)) / Number(each), 1),
        0,
      );
    const named = new Set(names.flatMap((name) => findNode(this.view, this.cluster, name) ?? []));
    return [...named].sort((a, b) => partOfSlot(b) - partOfSlot(a));
  }

  /** Covers what one more slot lacks with surge from these nodes. Undefined if they cannot cover all of it. */
  surgeOne(
    charges: Charges,
    available: (line: Line) => Quantity,
    replaced: readonly Node[],
  ): Replacement[] | undefined {
    const lacking = [...charges].filter(([line, each]) => available(line) < each);
    const made: Replacement[] = [];
    const ofOwnShare = new Map<Line, Quantity>();
    // The slot must fit once all the old nodes have gone. It must also replace one itself under each limit that it
    // exceeds, even if earlier surge will free enough.
    const isPaid = (line: Line, each: Quantity) => {
      const ours = surgeOn(line, made);
      const gain = line.gainAfter(surgeOn(line, this.#replacements) + ours, ofOwnShare.get(line) ?? 0n);
      return ours > 0n && available(line) + gain >= each;
    };
    const unpaid = () => lacking.filter(([line, each]) => !isPaid(line, each)).map(([line]) => line);

    for (const node of replaced) {
      if (this.#replacements.some(({ lender }) => lender === node.id)) continue;
      const shares = unpaid().flatMap((line): Share[] => {
        const { usage, resource } = line;
        if (this.#isAtMaxSurge(usage, made) || !maySelect(usage.selector, node.shape)) return [];
        // What a node of another share frees goes back to that share's guarantee.
        const share = shareOf(usage.shares, node.shape);
        if (share && share !== line.share) return [];
        const amount = smaller(
          measureIn(this.view)(node.shape, resource),
          (charges.get(line) ?? 0n) - surgeOn(line, made),
        );
        if (share) ofOwnShare.set(line, (ofOwnShare.get(line) ?? 0n) + amount);
        return amount > 0n ? [{ ...refOf(usage), resource, amount }] : [];
      });
      if (shares.length > 0) made.push({ lender: node.id, shares });
    }
    if (unpaid().length > 0) return undefined;
    this.#replacements.push(...made);
    return made;
  }

  #isAtMaxSurge(quota: QuotaRef, made: readonly Replacement[]): boolean {
    const replacement = [...this.#replacements, ...made].filter(({ shares }) =>
      shares.some((each) => sameQuota(each, quota)),
    );
    return replacement.length >= this.maxSurge;
  }
}
