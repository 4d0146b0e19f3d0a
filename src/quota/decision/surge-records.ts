// The records of surge: which old node's replacement is allowed over a full quota, and by how much.
import { fields, listOf, quantityCodec } from "../../model/codec.js";
import type { Quantity } from "../../model/quantity.js";
import type { Draft, Index, Table } from "../../model/records.js";
import type { ClusterId } from "../clusters/clusters.js";
import type { Node, SlotReference } from "../counting/nodes.js";
import type { Reservation } from "../reservations/reservations.js";
import type { QuotaRef } from "../counting/quota-ref.js";

export interface Share extends QuotaRef {
  readonly resource: string;
  readonly amount: Quantity;
}

export interface SurgeRecord extends SlotReference {
  readonly cluster: ClusterId;
  /** The id of the node that is being replaced. The name is stored. */
  readonly lender: string;
  /** Which of the ask's slots replaces it. One slot may replace several nodes. */
  readonly slot: number;
  /** The id of the replacement, once a node has filled the slot. The name is stored. */
  readonly borrower?: string;
  readonly shares: readonly Share[];
}

/** Stored under the kind "loan". There are at most `--max-surge` for each quota, so they need no index. */
export const surges: Table<SurgeRecord> = {
  kind: "loan",
  codec: fields<SurgeRecord>({
    borrower: "optional",
    shares: listOf(fields<Share>({ amount: quantityCodec, fleet: "optional" })),
  }),
  key: (record) => [record.cluster, record.lender],
};

/** `--max-surge` holds for a FleetQuota as a whole, so a decision also needs the surges of its other clusters. */
export const fleetSurges: Index<SurgeRecord> = {
  table: surges,
  keys: ({ shares }) => (shares.some(({ fleet }) => fleet) ? [[]] : []),
};

type NodeReference = Pick<Node, "cluster" | "id">;

/** The surge records of an ask's open slots, grouped by slot. */
function unfilled(
  draft: Draft,
  cluster: ClusterId,
  { serial, ask }: Omit<SlotReference, "reservation">,
): SurgeRecord[][] {
  const open = [...draft.scan(surges, [cluster])].filter(
    (record) => record.serial === serial && record.ask === ask && record.borrower === undefined,
  );
  return [...new Set(open.map((record) => record.slot))].map((slot) =>
    open.filter((record) => record.slot === slot),
  );
}

/** A new node fills a surge slot before any other. The surge then lasts until the old node or the new one is gone. */
export function bindSurges(draft: Draft, node: NodeReference, slots: SlotReference): void {
  for (const record of unfilled(draft, node.cluster, slots)[0] ?? [])
    draft.put(surges, { ...record, borrower: node.id });
}

/** For a node that turned out not to be the replacement. If its slot has ended meanwhile, so does the surge. */
export function unbindSurges(draft: Draft, node: NodeReference, hasEnded: boolean): void {
  for (const record of draft.scan(surges, [node.cluster])) {
    if (record.borrower !== node.id) continue;
    if (hasEnded) draft.remove(surges, record);
    else draft.put(surges, { ...record, borrower: undefined });
  }
}

/** When slots are closed without a node, surge slots go first, since they are the ones over the limit. */
export function endSurgesOfSlots(draft: Draft, before: Reservation, after: Reservation): void {
  if (draft.list(surges, [before.cluster]).length === 0) return;
  before.slots.forEach(({ open }, ask) => {
    const closed = open - (after.slots[ask]?.open ?? 0);
    const ended = unfilled(draft, before.cluster, { serial: before.serial, ask }).slice(0, closed);
    for (const record of ended.flat()) draft.remove(surges, record);
  });
}

export function endSurgesOfNode(draft: Draft, gone: NodeReference): void {
  for (const record of draft.scan(surges, [gone.cluster])) {
    if (record.lender === gone.id || record.borrower === gone.id) draft.remove(surges, record);
  }
}

/** For a node that turned out to be the same machine as the one with the id `to`. */
export function moveSurges(draft: Draft, from: NodeReference, to: string): void {
  for (const record of draft.scan(surges, [from.cluster])) {
    if (record.borrower === from.id) draft.put(surges, { ...record, borrower: to });
    if (record.lender !== from.id) continue;
    draft.remove(surges, record);
    if (!draft.get(surges, [from.cluster, to])) draft.put(surges, { ...record, lender: to });
  }
}
