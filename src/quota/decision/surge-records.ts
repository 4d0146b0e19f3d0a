// A node that is being replaced lends its share of a full quota to the slot of its replacement.
import { fields, listOf, quantityCodec } from "../../model/codec.js";
import type { Quantity } from "../../model/quantity.js";
import type { Draft, Table } from "../../model/records.js";
import type { ClusterId } from "../clusters/clusters.js";
import type { Node, SlotReference } from "../counting/nodes.js";
import type { Reservation } from "../reservations/reservations.js";

export interface Share {
  readonly quota: string;
  readonly resource: string;
  readonly amount: Quantity;
}

export interface Loan extends SlotReference {
  readonly cluster: ClusterId;
  /** A node's id. */
  readonly lender: string;
  /** Which of the ask's slots borrows. Several nodes may lend to one. */
  readonly slot: number;
  /** The node that filled the slot. */
  readonly borrower?: string;
  readonly shares: readonly Share[];
}

/** A cluster has at most `--max-surge` loans for each quota, so they are simply walked. */
export const loans: Table<Loan> = {
  kind: "loan",
  codec: fields<Loan>({ shares: listOf(fields<Share>({ amount: quantityCodec })) }),
  key: (loan) => [loan.cluster, loan.lender],
};

type NodeReference = Pick<Node, "cluster" | "id">;

/** The loans to an ask's open slots, grouped by slot. */
function unfilled(
  draft: Draft,
  cluster: ClusterId,
  { serial, ask }: Omit<SlotReference, "reservation">,
): Loan[][] {
  const open = [...draft.scan(loans, [cluster])].filter(
    (loan) => loan.serial === serial && loan.ask === ask && loan.borrower === undefined,
  );
  return [...new Set(open.map((loan) => loan.slot))].map((slot) => open.filter((loan) => loan.slot === slot));
}

/** Slots that borrow are filled first. Their loans then last for as long as both nodes do. */
export function bindLoans(draft: Draft, node: NodeReference, slots: SlotReference): void {
  for (const loan of unfilled(draft, node.cluster, slots)[0] ?? [])
    draft.put(loans, { ...loan, borrower: node.id });
}

export function unbindLoans(draft: Draft, node: NodeReference): void {
  for (const loan of draft.scan(loans, [node.cluster])) {
    if (loan.borrower === node.id) draft.put(loans, { ...loan, borrower: undefined });
  }
}

/** Slots that borrow are also the first to be given back, since they are the ones over the limit. */
export function endLoansTo(draft: Draft, before: Reservation, after: Reservation): void {
  before.slots.forEach(({ open }, ask) => {
    const closed = open - (after.slots[ask]?.open ?? 0);
    const ended = unfilled(draft, before.cluster, { serial: before.serial, ask }).slice(0, closed);
    for (const loan of ended.flat()) draft.remove(loans, loan);
  });
}

export function endLoansOf(draft: Draft, gone: NodeReference): void {
  for (const loan of draft.scan(loans, [gone.cluster])) {
    if (loan.lender === gone.id || loan.borrower === gone.id) draft.remove(loans, loan);
  }
}

/** For a node that turned out to be the same machine as the one with the id `to`. */
export function passLoans(draft: Draft, from: NodeReference, to: string): void {
  for (const loan of draft.scan(loans, [from.cluster])) {
    if (loan.borrower === from.id) draft.put(loans, { ...loan, borrower: to });
    if (loan.lender !== from.id) continue;
    draft.remove(loans, loan);
    if (!draft.get(loans, [from.cluster, to])) draft.put(loans, { ...loan, lender: to });
  }
}
