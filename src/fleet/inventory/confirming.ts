// Confirms that our view of a member cluster is current, taking into account that its Machines are on the hub.
import { equal } from "../../model/equal.js";
import type { Problem } from "../../model/problem.js";
import { first, type Command, type View } from "../../model/records.js";
import { confirmTogether } from "../../quota/clusters/confirming.js";
import {
  clusters,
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

/** A source has seen all that happened in a cluster up to `time`. */
export interface Seen {
  readonly time: number;
  readonly problems: readonly Problem[];
}

export function confirmMember(id: ClusterId, time: number, problems: readonly Problem[]): Command<void> {
  return (draft, now) => {
    const known = knownUntil(draft, id, time, now);
    if (known === undefined) recordSourceError(id, { message: HUB_IS_BEHIND, permanent: false })(draft, now);
    else confirmCluster(id, known, problems)(draft, now);
  };
}

/**
 * Confirms together those members in which only the time has changed, and which have been seen up to `notBefore`.
 * Gives the others, which each need a `confirmMember`, so that this commit stays small.
 */
export function confirmMembers(seen: ReadonlyMap<ClusterId, Seen>, notBefore: number): Command<ClusterId[]> {
  return (draft, now) => {
    const steady = new Map<ClusterId, number>();
    for (const [id, { time, problems }] of seen) {
      const cluster = draft.get(clusters, [id]);
      if (!cluster || !equal(cluster.problems, problems)) continue;
      const { state, message } = syncOf(draft, cluster, now);
      const known = state === "current" && message === "" ? knownUntil(draft, id, time, now) : undefined;
      if (known !== undefined) steady.set(id, Math.min(known, now));
    }
    const confirmed = confirmTogether(draft, steady, notBefore);
    return [...seen.keys()].filter((id) => !confirmed.has(id));
  };
}

/** A member that has Cluster API objects is known no further than the hub is, and not at all unless that is current. */
function knownUntil(view: View, id: ClusterId, time: number, now: number): number | undefined {
  const hub = syncOf(view, getCluster(view, HUB), now);
  const hubTime = confirmedTime(view, HUB);
  if (hub.state === "current" && time <= hubTime) return time;
  // Until the hub's first listing ends, any member may turn out to have Machines.
  if (isRead(hub) && !hasClusterApiObjects(view, id)) return time;
  return hub.state === "current" ? hubTime : undefined;
}

function hasClusterApiObjects(view: View, id: ClusterId): boolean {
  return getCluster(view, id).names.some(
    (name) =>
      listingsOf(view, name).some(({ kind }) => kind === "Cluster") ||
      first(view.scan(groupsByCluster, [name])) ||
      first(view.scan(machinesByCluster, [name])),
  );
}
