// How well a cluster is known. Without current knowledge, nothing is granted.
import { fields } from "../../model/codec.js";
import { SECOND } from "../../model/limits.js";
import type { Problem } from "../../model/problem.js";
import { type Command, type Index, type Table, type View } from "../../model/records.js";
import { Refusal } from "../../model/refusal.js";
import { LOCAL } from "../../model/scope.js";
import { quote } from "../../model/text.js";

const CURRENT_FOR = 60 * SECOND;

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
  /** "local" first, then in order. None once it has left every inventory, and waits to be forgotten. */
  readonly names: readonly string[];
  /** As last committed, for the feed. Decisions go by `syncOf`. */
  readonly sync: Sync;
  readonly problems: readonly Problem[];
}

export const clusters: Table<Cluster> = {
  kind: "cluster",
  codec: fields<Cluster>({}),
  key: (cluster) => [cluster.id],
};

export const clustersByName: Index<Cluster> = {
  table: clusters,
  keys: (cluster) => cluster.names.map((name) => [name]),
};

/** A record of its own, so that a confirmation every few seconds is no change to the cluster. */
interface Confirmation {
  readonly cluster: ClusterId;
  readonly time: number;
}

export const confirmations: Table<Confirmation> = {
  kind: "confirmation",
  codec: fields<Confirmation>({}),
  key: (confirmation) => [confirmation.cluster],
};

export function clusterNamed(view: View, name: string): Cluster {
  const [cluster] = view.list(clustersByName, [name]);
  if (cluster) return cluster;
  throw noSuchCluster(view, name);
}

export function noSuchCluster(view: View, name: string): Refusal {
  requireHubRead(view);
  return new Refusal(
    "CLUSTER_NOT_FOUND",
    `there is no cluster ${quote(name)}; GetInventory lists the clusters`,
  );
}

/** Until then, a cluster that is missing may merely not have been listed yet. */
export function requireHubRead(view: View): void {
  const { sync } = getCluster(view, HUB);
  if (sync.state === "loading") throw notCurrent(LOCAL, sync);
}

export function getCluster(view: View, id: ClusterId): Cluster {
  const cluster = view.get(clusters, [id]);
  if (cluster) return cluster;
  throw hasLeft();
}

/** For sources, which may not have heard yet that their cluster has left. */
export function getNamedCluster(view: View, id: ClusterId): Cluster {
  const cluster = getCluster(view, id);
  if (cluster.names.length > 0) return cluster;
  throw hasLeft();
}

function hasLeft(): Refusal {
  return new Refusal("CLUSTER_NOT_FOUND", "the cluster has left the inventory");
}

/** Whether its nodes and quotas have been read through, however long ago. */
export function isRead({ state }: Sync): boolean {
  return state === "current" || state === "stale";
}

/** The time up to which all that happened in the cluster is known; 0 if it was never read through. */
export function confirmedTime(view: View, id: ClusterId): number {
  return view.get(confirmations, [id])?.time ?? 0;
}

/** Worked out from the time, so it holds even when no source is running to say so. */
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

/** For reads, which may be old but must not pass a half-read cluster off as a small one. */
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
      draft.put(clusters, { id, names: [name], sync: loadingSince(now), problems: [] });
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

export interface Doubt {
  readonly message: string;
  /** The source will not see again until somebody acts, so the cluster stops being current at once. */
  readonly blind: boolean;
}

export function doubtCluster(id: ClusterId, { message, blind }: Doubt): Command<void> {
  return (draft, now) => {
    const cluster = getNamedCluster(draft, id);
    const was = syncOf(draft, cluster, now);
    const sync: Sync =
      blind && was.state === "current" ? { state: "stale", since: now, message } : { ...was, message };
    draft.put(clusters, { ...cluster, sync });
  };
}
