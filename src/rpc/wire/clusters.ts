import { onlySet, type Entry } from "../../fleet/inventory/entries.js";
import type { Inventory } from "../../fleet/inventory/inventories.js";
import {
  Health,
  SyncState,
  type ClusterSchema,
  type InventorySchema,
} from "../../gen/quorate/v1/inventory_pb.js";
import type { View } from "../../model/records.js";
import { formatResources } from "../../model/resources.js";
import { inventoryOf } from "../../model/scope.js";
import { getCluster, isRead, syncOf } from "../../quota/clusters/clusters.js";
import { capacityOf } from "../../quota/counting/totals.js";
import { costOfCluster } from "../../quota/prices/cost.js";
import { showCost } from "./cost.js";
import { showTime, type Wire } from "./fields.js";

const SYNC_STATES = {
  unwatched: SyncState.NOT_WATCHED,
  loading: SyncState.LOADING,
  current: SyncState.CURRENT,
  stale: SyncState.STALE,
};

const HEALTHS = { healthy: Health.HEALTHY, unhealthy: Health.UNHEALTHY, unknown: Health.UNKNOWN };

export function showCluster(entry: Entry, sync = entry.sync) {
  const { name, identity, displayName, manager } = entry;
  return {
    name,
    inventory: inventoryOf(name),
    clusterSet: onlySet(entry.sets),
    identity,
    displayName,
    manager,
    labels: Object.fromEntries(entry.labels),
    properties: Object.fromEntries(entry.properties),
    kubernetesVersion: entry.version,
    health: HEALTHS[entry.health],
    problems: [...entry.problems],
    sync: { state: SYNC_STATES[sync.state], since: showTime(sync.since), message: sync.message },
  } satisfies Wire<typeof ClusterSchema>;
}

/** Adds what must be computed at the time of the call: its capacity and cost, and whether it has gone stale. */
export function showClusterNow(view: View, entry: Entry, now: number): Wire<typeof ClusterSchema> {
  return {
    ...showCluster(entry, syncOf(view, getCluster(view, entry.cluster), now)),
    capacity: isRead(entry.sync) ? formatResources(capacityOf(view, [entry.cluster])) : {},
    cost: isRead(entry.sync) ? showCost(costOfCluster(view, entry.cluster)) : undefined,
  };
}

export function showInventory({ name, set, count, problems }: Inventory): Wire<typeof InventorySchema> {
  return { name, clusterSet: set, clusterCount: count, problems: [...problems] };
}
