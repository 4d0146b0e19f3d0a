// The names under which the feed shows a cluster's records.
import type { Commit } from "../ledger/commit.js";
import type { View } from "../model/records.js";
import { clusters, type Cluster, type ClusterId } from "../quota/clusters/clusters.js";

export type NamesOf = (cluster: ClusterId) => readonly string[];

export function namesAt(view: View): NamesOf {
  return (id) => view.get(clusters, [id])?.names ?? [];
}

/** Reads clusters' names from the commit itself, so that an old change shows under the name it had then. */
export function namesIn({ changes }: Commit, side: "before" | "after"): NamesOf {
  const found = changes.flatMap((change) =>
    change.table === clusters ? ((change[side] as Cluster | undefined) ?? []) : [],
  );
  const names = new Map(found.map((cluster) => [cluster.id, cluster.names]));
  return (id) => names.get(id) ?? [];
}
