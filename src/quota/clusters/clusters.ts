// The record of a cluster, and whether our view of it is current. Nothing is granted in a cluster that is not.
import { fields } from "../../model/codec.js";
import { SECOND } from "../../model/limits.js";
import type { Problem, SourceError } from "../../model/problem.js";
import { type Command, type Index, type Table, type View } from "../../model/records.js";
import { Refusal } from "../../model/refusal.js";
import { LOCAL } from "../../model/scope.js";
import { quote } from "../../model/text.js";

const CURRENT_FOR = 60 * SECOND;
const FIRST_START = 120 * SECOND;

/** Opaque. Records are keyed by it, because one cluster can have several names. */
export type ClusterId = string;

/** The id of the cluster that the service itself watches. */
export const HUB: ClusterId = "hub";

export interface Sync {
  readonly state: "unwatched" | "loading" | "current" | "stale";
  readonly since: number;
  readonly message: string;
}

export interface Cluster {
  readonly id: ClusterId;
  /** "local" first, then sorted. Empty once the cluster has left every inventory and waits to be deleted. */
  readonly names: readonly string[];
  /** The state as last committed, which watchers see. Decisions use `syncOf`, which also checks the clock. */
  readonly sync: Sync;
  readonly problems: readonly Problem[];
  /** The hub has this while a new ledger waits for its members to be read, so that FleetQuotas do not look empty. */
  readonly firstStartUntil?: number;
  /** The hub's is when the ledger began. A ledger of format 1 lacks it. */
  readonly createTime?: number;
  /** A restore brought its records before it was reached. Without a name, they are kept until this time. */
  readonly awaitedUntil?: number;
}

export const clusters: Table<Cluster> = {
  kind: "cluster",
  codec: fields<Cluster>({ createTime: "optional", awaitedUntil: "optional", firstStartUntil: "optional" }),
  key: (cluster) => [cluster.id],
};

export const clustersByName: Index<Cluster> = {
  table: clusters,
  keys: (cluster) => cluster.names.map((name) => [name]),
};

/** How far a source has seen its cluster. Kept apart, so that watchers get no cluster change every few seconds. */
interface Confirmation {
  readonly cluster: ClusterId;
  readonly time: number;
  /** The confirmation of `SHARED` holds for this cluster too. */
  readonly shared?: true | undefined;
}

/** Stands in a confirmation for all the clusters that are confirmed together. */
export const SHARED: ClusterId = "*";

export const confirmations: Table<Confirmation> = {
  kind: "confirmation",
  codec: fields<Confirmation>({ shared: "optional" }),
  key: (confirmation) => [confirmation.cluster],
};

export function clusterNamed(view: View, name: string): Cluster {
  const [cluster] = view.list(clustersByName, [name]);
  if (cluster) return cluster;
  throw noSuchCluster(view, name);
}

export function noSuchCluster(view: View, name: string): Refusal {
  requireHubRead(view);
  return new Refusal("CLUSTER_NOT_FOUND", `there is no cluster ${quote(name)}`);
}

/** Throws while the hub is loading, since a cluster that seems to be missing may just not have been listed yet. */
export function requireHubRead(view: View): void {
  const { sync } = getCluster(view, HUB);
  if (sync.state === "loading") throw notCurrent(LOCAL, sync);
}

export function getCluster(view: View, id: ClusterId): Cluster {
  const cluster = view.get(clusters, [id]);
  if (cluster) return cluster;
  throw hasLeft();
}

/** Throws if the cluster has left every inventory. Its source may still be reporting, not having heard of that. */
export function getNamedCluster(view: View, id: ClusterId): Cluster {
  const cluster = getCluster(view, id);
  if (cluster.names.length > 0) return cluster;
  throw hasLeft();
}

function hasLeft(): Refusal {
  return new Refusal("CLUSTER_NOT_FOUND", "the cluster has left the inventory");
}

/** Whether the first listing of its nodes and quotas has finished, however long ago. */
export function isRead({ state }: Sync): boolean {
  return state === "current" || state === "stale";
}

/** The time up to which we have seen everything that happened in the cluster; 0 before the first listing ends. */
export function confirmedTime(view: View, id: ClusterId): number {
  const own = view.get(confirmations, [id]);
  return own?.shared ? Math.max(own.time, confirmedTime(view, SHARED)) : (own?.time ?? 0);
}

/** The state at `now`. It goes by the clock, so a cluster turns stale even if its source has died without a word. */
export function syncOf(view: View, cluster: Cluster, now: number): Sync {
  const staleFrom = confirmedTime(view, cluster.id) + CURRENT_FOR;
  if (cluster.sync.state !== "current" || now <= staleFrom) return cluster.sync;
  return { state: "stale", since: staleFrom, message: cluster.sync.message || "its source has gone silent" };
}

export function requireCurrent(view: View, name: string, now: number): Cluster {
  const cluster = requireLoaded(view, name);
  const sync = syncOf(view, cluster, now);
  if (sync.state !== "current") throw notCurrent(name, sync);
  return cluster;
}

/** For reads. A stale cluster will do, but one that is still loading would look smaller than it is. */
export function requireLoaded(view: View, name: string): Cluster {
  const cluster = clusterNamed(view, name);
  const { state, message } = cluster.sync;
  if (state === "loading") throw notCurrent(name, cluster.sync);
  if (state !== "unwatched") return cluster;
  requireHubRead(view);
  throw new Refusal("CLUSTER_NOT_WATCHED", `cluster ${quote(name)} is NOT_WATCHED: ${message}`);
}

function notCurrent(name: string, { state, message }: Sync): Refusal {
  const remedy = "try again once it is CURRENT";
  return new Refusal(
    "CLUSTER_NOT_CURRENT",
    `cluster ${quote(name)} is ${state.toUpperCase()}: ${message}; ${remedy}`,
  );
}

export function loadingSince(since: number): Sync {
  return { state: "loading", since, message: "its nodes and quotas have not been listed yet" };
}

export function addCluster(id: ClusterId, name: string): Command<void> {
  return (draft, now) => {
    if (!draft.get(clusters, [id]))
      draft.put(clusters, {
        id,
        names: [name],
        sync: loadingSince(now),
        problems: [],
        firstStartUntil: now + FIRST_START,
        createTime: now,
      });
  };
}

export function confirmCluster(id: ClusterId, time: number, problems: readonly Problem[]): Command<void> {
  return (draft, now) => {
    const cluster = getNamedCluster(draft, id);
    const was = syncOf(draft, cluster, now);
    draft.put(confirmations, { cluster: id, time: Math.max(confirmedTime(draft, id), Math.min(time, now)) });
    const confirmed: Sync = {
      state: "current",
      since: was.state === "current" ? was.since : now,
      message: "",
    };
    const sync = syncOf(draft, { ...cluster, sync: confirmed }, now);
    draft.put(clusters, { ...cluster, sync, problems });
  };
}

export function recordSourceError(id: ClusterId, { message, permanent }: SourceError): Command<void> {
  return (draft, now) => {
    const cluster = getNamedCluster(draft, id);
    const was = syncOf(draft, cluster, now);
    const sync: Sync =
      permanent && was.state === "current" ? { state: "stale", since: now, message } : { ...was, message };
    draft.put(clusters, { ...cluster, sync });
  };
}
