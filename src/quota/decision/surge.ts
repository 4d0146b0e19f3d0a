// The one way past a limit: a replacement borrows from the nodes that it replaces.
import { larger, smaller, type Quantity } from "../../model/quantity.js";
import type { View } from "../../model/records.js";
import { maySelect } from "../../model/selector.js";
import type { ClusterId } from "../clusters/clusters.js";
import type { Charges, Line } from "./headroom.js";
import { loans, type Loan, type Share } from "./surge-records.js";
import { nodeCalled, type Node } from "../counting/nodes.js";

export type Lending = Pick<Loan, "lender" | "shares">;

/** A cluster's loans, as one decision works on them. */
export class Surge {
  readonly #lendings: Lending[];

  constructor(
    private readonly view: View,
    private readonly cluster: ClusterId,
    private readonly maxSurge: number,
  ) {
    this.#lendings = maxSurge > 0 ? [...view.scan(loans, [cluster])] : [];
  }

  /** Those that can lend most come first. A name that is unknown lends nothing: its node may just have gone. */
  lenders(names: readonly string[], charges: Charges): Node[] {
    if (this.maxSurge === 0) return [];
    const partOfSlot = ({ shape }: Node) =>
      [...charges].reduce(
        (sum, [{ resource }, each]) => sum + Math.min(Number(shape.cost(resource)) / Number(each), 1),
        0,
      );
    const named = new Set(names.flatMap((name) => nodeCalled(this.view, this.cluster, name) ?? []));
    return [...named].sort((a, b) => partOfSlot(b) - partOfSlot(a));
  }

  /** Borrows what one more slot lacks, if these nodes can lend it. */
  borrow(
    charges: Charges,
    available: (line: Line) => Quantity,
    lenders: readonly Node[],
  ): Lending[] | undefined {
    const owed = new Map<Line, Quantity>();
    for (const [line, each] of charges) {
      // What earlier replacements borrowed is not held against this one, but neither does it become
      // room: every limit that is passed needs a new loan, however small.
      if (available(line) < each)
        owed.set(line, larger(each - available(line) - lentOn(line, this.#lendings), 1n));
    }

    const made: Lending[] = [];
    const unpaid = () =>
      [...owed].filter(([line, amount]) => lentOn(line, made) < amount).map(([line]) => line);
    for (const node of lenders) {
      if (this.#lendings.some(({ lender }) => lender === node.id)) continue;
      const shares = unpaid().flatMap((line): Share[] => {
        const { usage, resource } = line;
        if (this.#isAtMaxSurge(usage.quota, made) || !maySelect(usage.selector, node.shape)) return [];
        const amount = smaller(node.shape.cost(resource), (charges.get(line) ?? 0n) - lentOn(line, made));
        return amount > 0n ? [{ quota: usage.quota, resource, amount }] : [];
      });
      if (shares.length > 0) made.push({ lender: node.id, shares });
    }
    if (unpaid().length > 0) return undefined;
    this.#lendings.push(...made);
    return made;
  }

  #isAtMaxSurge(quota: string, made: readonly Lending[]): boolean {
    const lending = [...this.#lendings, ...made].filter(({ shares }) =>
      shares.some((each) => each.quota === quota),
    );
    return lending.length >= this.maxSurge;
  }
}

function lentOn({ usage, resource }: Line, lendings: readonly Lending[]): Quantity {
  return lendings
    .flatMap((lending) => lending.shares)
    .filter((share) => share.quota === usage.quota && share.resource === resource)
    .reduce((sum, share) => sum + share.amount, 0n);
}
