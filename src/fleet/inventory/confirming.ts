// Confirms that our view of a member cluster is current, taking into account that its Machines are on the hub.
import type { Problem } from "../../model/problem.js";
import { first, type Command, type View } from "../../model/records.js";
import {
  confirmCluster,
  confirmedTime,
  recordSourceError,
  getCluster,
  HUB,
  isRead,
  syncOf,
  type ClusterId,
} from "../../quota/clusters/clusters.js";
import { listingsOf } from "./contacts.js";
import { groupsByCluster } from "../cluster-api/groups.js";
import { machinesByCluster } from "../cluster-api/machines.js";

const HUB_IS_BEHIND = "any Machines that it has are on the hub, which is not CURRENT";

/** A member that has Cluster API objects is confirmed no further than the hub is. */
export function confirmMember(id: ClusterId, time: number, problems: readonly Problem[]): Command<void> {
  return (draft, now) => {
    const hub = syncOf(draft, getCluster(draft, HUB), now);
    // Until the hub's first listing ends, any member may turn out to have Machines.
    if (isRead(hub) && !hasClusterApiObjects(draft, id)) confirmCluster(id, time, problems)(draft, now);
    else if (hub.state !== "current")
      recordSourceError(id, { message: HUB_IS_BEHIND, permanent: false })(draft, now);
    else confirmCluster(id, Math.min(time, confirmedTime(draft, HUB)), problems)(draft, now);
  };
}

function hasClusterApiObjects(view: View, id: ClusterId): boolean {
  return getCluster(view, id).names.some(
    (name) =>
      listingsOf(view, name).some(({ kind }) => kind === "Cluster") ||
      first(view.scan(groupsByCluster, [name])) ||
      first(view.scan(machinesByCluster, [name])),
  );
}
