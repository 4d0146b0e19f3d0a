import { Health, SyncState, type ClusterSchema } from "../../gen/quorate/v1/inventory_pb.js";
import type { Resources } from "../../model/resources.js";
import { inventoryOf } from "../../model/scope.js";
import type { Cluster } from "../../quota/clusters.js";
import { showResources, showTime, type Wire } from "./fields.js";

const SYNC_STATES = { loading: SyncState.LOADING, current: SyncState.CURRENT, stale: SyncState.STALE };

export function showCluster(
  { sync, problems }: Cluster,
  name: string,
  capacity?: Resources,
): Wire<typeof ClusterSchema> {
  return {
    name,
    inventory: inventoryOf(name),
    health: Health.UNKNOWN,
    problems: [...problems],
    sync: { state: SYNC_STATES[sync.state], since: showTime(sync.since), message: sync.message },
    capacity: capacity && showResources(capacity),
  };
}
