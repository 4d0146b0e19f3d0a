// Deletes the records of a cluster that has left every inventory, one at a time.
import { MINUTE } from "../../model/limits.js";
import { first, type Command, type Table, type View } from "../../model/records.js";
import { clusters, confirmations, confirmedTime, HUB, type Cluster, type ClusterId } from "./clusters.js";
import { earlierMachines } from "../backup/earlier-machines.js";
import { denials } from "../decision/denials.js";
import { pendingMachines } from "../counting/pending-machines.js";
import { instanceTypes } from "../counting/instance-types.js";
import { surges } from "../decision/surge-records.js";
import { departed } from "../counting/departed.js";
import { nodes } from "../counting/nodes.js";
import { coverages } from "../counting/usage.js";
import { slices } from "../counting/slices.js";
import { quotas } from "../validity/quotas.js";
import { reservations } from "../reservations/reservations.js";

/** Long enough for a cluster that is moved to another inventory to turn up there, with its reservations. */
const KEPT_FOR = MINUTE;

/** `usages` is not listed, because `recountChangedQuotas` removes each with its quota. */
const TABLES: readonly Table<{ readonly cluster: ClusterId }>[] = [
  // First, so that the commit that takes the cluster out of a FleetQuota shows how much room that frees.
  coverages,
  surges,
  reservations,
  quotas,
  nodes,
  departed,
  earlierMachines,
  slices,
  pendingMachines,
  denials,
  instanceTypes,
  confirmations,
];

export function nextStepOfLeaving(view: View, cluster: Cluster): Command<void> | undefined {
  // Go by the hub's confirmed time. If our watch of the hub is behind, the cluster may already be listed again.
  if (confirmedTime(view, HUB) < (cluster.awaitedUntil ?? cluster.sync.since + KEPT_FOR)) return undefined;
  for (const table of TABLES) {
    const record = first(view.scan(table, [cluster.id]));
    if (record) return (draft) => draft.remove(table, record);
  }
  return (draft) => draft.remove(clusters, cluster);
}
