// The one way past a limit: a replacement borrows from the nodes that it replaces.
import { smaller, type Quantity } from "../model/quantity.js";
import type { View } from "../model/records.js";
import type { ClusterId } from "./clusters.js";
import type { Charges, Line } from "./headroom.js";
import { loans, type Loan, type Share } from "./loans.js";
import { nodeCalled, type Node } from "./nodes.js";
import { countsAgainst } from "./usage.js";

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

  /** A name that is unknown lends nothing: its node may just have gone. */
  lenders(names: readonly string[]): Node[] {
    if (this.maxSurge === 0) return [];
    return [...new Set(names.flatMap((name) => nodeCalled(this.view, this.cluster, name) ?? []))];
  }

  /**
   * Borrows what one more slot lacks, if these nodes can lend it. What earlier replacements borrowed
   * is not held against it, but never becomes room for anyone: every limit passed needs a new loan.
   */
  borrow(
    charges: Charges,
    available: (line: Line) => Quantity,
    lenders: readonly Node[],
  ): Lending[] | undefined {
    const made: Lending[] = [];
    const lacks = ([line, each]: [Line, Quantity]) => {
      if (available(line) >= each) return false;
      const borrowed = lentOn(line, made);
      return borrowed === 0n || available(line) + lentOn(line, this.#lendings) + borrowed < each;
    };

    for (const node of lenders) {
      if (this.#lendings.some(({ lender }) => lender === node.id)) continue;
      const shares = [...charges].filter(lacks).flatMap(([line, each]): Share[] => {
        const { quota, selector } = line.usage;
        const lending = [...this.#lendings, ...made].filter((other) =>
          other.shares.some((s) => s.quota === quota),
        );
        if (lending.length >= this.maxSurge || !countsAgainst(selector, node.shape)) return [];
        const amount = smaller(node.shape.cost(line.resource), each - lentOn(line, made));
        return amount > 0n ? [{ quota, resource: line.resource, amount }] : [];
      });
      if (shares.length > 0) made.push({ lender: node.id, shares });
    }
    if ([...charges].some(lacks)) return undefined;
    this.#lendings.push(...made);
    return made;
  }
}

function lentOn({ usage, resource }: Line, lendings: readonly Lending[]): Quantity {
  return lendings
    .flatMap((lending) => lending.shares)
    .filter((share) => share.quota === usage.quota && share.resource === resource)
    .reduce((sum, share) => sum + share.amount, 0n);
}
