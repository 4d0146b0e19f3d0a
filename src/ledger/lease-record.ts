import { fields } from "../model/codec.js";
import type { Table, View } from "../model/records.js";
import { FORMAT } from "./compatibility.js";
import type { Replica } from "./replica.js";

export interface Lease {
  readonly holder: string;
  /** Increases each time that the lease is taken. */
  readonly term: number;
  /** A new epoch may have lost what the holder committed, so the lease ends and its work starts over. */
  readonly epoch: number;
  readonly until: number;
  /**
   * Absent in format 1. The commit that takes the lease also raises the format, after which an older holder
   * cannot write. So there is no need to wait for its lease to run out.
   */
  readonly format?: number;
  /** The holder cannot reach the hub. */
  readonly cutOff?: true;
  /** A replica that can. The holder stops its work, and frees the lease for it. */
  readonly successor?: string;
}

export const leases: Table<Lease> = {
  kind: "lease",
  codec: fields<Lease>({ format: "optional", cutOff: "optional", successor: "optional" }),
  key: () => [],
};

/** The lease of this format and epoch, even if it has run out. Commands run in the epoch of the present state. */
export function leaseIn(view: View, { state }: Pick<Replica, "state">): Lease | undefined {
  const lease = view.get(leases, []);
  return lease?.format === FORMAT && lease.epoch === state.cursor.epoch ? lease : undefined;
}
