import { fields, shapeCodec } from "../../model/codec.js";
import type { Table } from "../../model/records.js";
import type { Shape } from "../../model/shape.js";
import type { ClusterId } from "../clusters/clusters.js";

/** Room for the machines that a group wants and does not have yet. It counts as reserved, and never expires. */
export interface PendingMachines {
  readonly cluster: ClusterId;
  readonly holder: string;
  readonly shape: Shape;
  readonly count: number;
}

export const pendingMachines: Table<PendingMachines> = {
  kind: "hold",
  codec: fields<PendingMachines>({ shape: shapeCodec }),
  key: (hold) => [hold.cluster, hold.holder],
};
