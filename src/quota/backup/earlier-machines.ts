// A new ledger sees every machine arrive at once, so it cannot tell which of them came after a restored reservation
// was granted. A backup therefore names the machines that were there already. Only the others can fill its slots.
import { fields } from "../../model/codec.js";
import { HOUR } from "../../model/limits.js";
import { first, type Index, type Table, type View } from "../../model/records.js";
import type { ClusterId } from "../clusters/clusters.js";
import type { Node, PartReference } from "../counting/nodes.js";
import { reservations, type Reservation } from "../reservations/reservations.js";

/** The serial of every restored reservation. A ledger's first commit grants nothing and sees no machine. */
export const RESTORED = 1;

/** Time for the reservations to follow, since they come later in a backup. */
const KEPT_AT_LEAST = HOUR;

/** A Node, NodeClaim or Machine that was there when the backup was taken. */
export interface EarlierMachine extends PartReference {
  readonly cluster: ClusterId;
  readonly restoreTime: number;
}

export const earlierMachines: Table<EarlierMachine> = {
  kind: "earlier-machine",
  codec: fields<EarlierMachine>({}),
  key: ({ cluster, kind, name }) => [cluster, kind, name],
};

export const restoredReservations: Index<Reservation> = {
  table: reservations,
  keys: ({ cluster, serial }) => (serial === RESTORED ? [[cluster]] : []),
};

export function predatesBackup(view: View, { cluster, parts }: Node): boolean {
  return parts.some(({ kind, name }) => view.get(earlierMachines, [cluster, kind, name]));
}

/** One that can be forgotten, because its cluster has no restored reservation any more. */
export function needlessMachine(view: View, cluster: ClusterId, now: number): EarlierMachine | undefined {
  const machine = first(view.scan(earlierMachines, [cluster]));
  if (!machine || now < machine.restoreTime + KEPT_AT_LEAST) return undefined;
  return first(view.scan(restoredReservations, [cluster])) ? undefined : machine;
}
