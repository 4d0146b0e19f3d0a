// Room held for the machines that a Cluster API group has been scaled up to, but that do not exist yet.
import { fields, shapeCodec } from "../../model/codec.js";
import type { Table } from "../../model/records.js";
import type { Shape } from "../../model/shape.js";
import type { ClusterId } from "../clusters/clusters.js";

/** Counts as reserved, like an open slot, but never expires. */
export interface PendingMachines {
  readonly cluster: ClusterId;
  /** Identifies the group that waits for the machines. */
  readonly holder: string;
  readonly shape: Shape;
  readonly count: number;
}

export const pendingMachines: Table<PendingMachines> = {
  kind: "hold",
  codec: fields<PendingMachines>({ shape: shapeCodec }),
  key: (pending) => [pending.cluster, pending.holder],
};
