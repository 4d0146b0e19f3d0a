// How well a cluster is known. Without current knowledge, nothing is granted.
import { fields } from "../model/codec.js";
import { SECOND } from "../model/limits.js";
import type { Problem } from "../model/problem.js";
import { first, type Command, type Index, type Table, type View } from "../model/records.js";
import { Refusal } from "../model/refusal.js";
import { quote } from "../model/text.js";

const CURRENT_FOR = 60 * SECOND;

/** Opaque. Records are keyed by it, because one cluster can have several names. */
export type ClusterId = string;

/** The id of the cluster that the service itself watches. */
export const HUB: ClusterId = "hub";

export interface Sync {
  readonly state: "loading" | "current" | "stale";
  readonly since: number;
  readonly message: string;
}

export interface Cluster {
  readonly id: ClusterId;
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
  const cluster = first(view.scan(clustersByName, [name]));
  if (cluster) return cluster;
  throw new Refusal(
    "CLUSTER_NOT_FOUND",
    `there is no cluster ${quote(name)}; GetInventory lists the clusters`,
  );
}

export function getCluster(view: View, id: ClusterId): Cluster {
  const cluster = view.get(clusters, [id]);
  if (cluster) return cluster;
  throw new Refusal("CLUSTER_NOT_FOUND", "the cluster has left the inventory");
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
  const cluster = clusterNamed(view, name);
  const sync = syncOf(view, cluster, now);
  if (sync.state !== "current") throw notCurrent(name, sync);
  return cluster;
}

/** For reads, which may be old but must not pass a half-read cluster off as a small one. */
export function requireLoaded(view: View, name: string): Cluster {
  const cluster = clusterNamed(view, name);
  if (cluster.sync.state === "loading") throw notCurrent(name, cluster.sync);
  return cluster;
}

function notCurrent(name: string, { state, message }: Sync): Refusal {
  const cure = "try again once it is CURRENT";
  return new Refusal(
    "CLUSTER_NOT_CURRENT",
    `cluster ${quote(name)} is ${state.toUpperCase()}: ${message}; ${cure}`,
  );
}

export function addCluster(id: ClusterId, name: string): Command<void> {
  return (draft, now) => {
    if (draft.get(clusters, [id])) return;
    const sync: Sync = {
      state: "loading",
      since: now,
      message: "its nodes and quotas have not been listed yet",
    };
    draft.put(clusters, { id, names: [name], sync, problems: [] });
  };
}

export function confirmCluster(id: ClusterId, time: number, problems: readonly Problem[]): Command<void> {
  return (draft, now) => {
    const cluster = getCluster(draft, id);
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
    const cluster = getCluster(draft, id);
    const was = syncOf(draft, cluster, now);
    const sync: Sync =
      blind && was.state === "current" ? { state: "stale", since: now, message } : { ...was, message };
    draft.put(clusters, { ...cluster, sync });
  };
}
