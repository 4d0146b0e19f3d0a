// `clusterctl move` pauses a cluster, copies its objects one by one, and then deletes the old ones. So for a while a
// group has replicas and no Machines, while its Nodes run on. Those replicas are not machines that are still to come.
import type { View } from "../../model/records.js";
import type { ClusterId } from "../../quota/clusters/clusters.js";
import { namespaceOf } from "../../quota/counting/identity.js";
import { nodes } from "../../quota/counting/nodes.js";
import { hubObject } from "../hub-objects.js";

interface Moving {
  readonly namespace: string;
  readonly countsIn?: ClusterId;
  readonly replicas: number;
}

/** `cluster` is NAMESPACE/NAME. */
export function isPaused(view: View, cluster: string): boolean {
  const [namespace = "", name] = cluster.split("/");
  return hubObject(view, "Cluster", namespace, name)?.paused === true;
}

/** Of the replicas that are `missing` a Machine, how many to hold room for. */
export function wantedWhilePaused(
  view: View,
  group: Moving,
  missing: number,
  old: (Moving & { readonly wanted: number; readonly owed?: number }) | undefined,
): { wanted: number; owed: number } {
  const wasCounted = old?.countsIn !== undefined;
  const owed = wasCounted ? Math.max(0, (old.owed ?? old.wanted) + group.replicas - old.replicas) : 0;
  if (missing <= owed) return { wanted: missing, owed: missing };
  return { wanted: Math.max(owed, missing - nodesWithoutMachine(view, group)), owed };
}

/** This walks the cluster's nodes, but only while a paused group lacks Machines. */
export function nodesWithoutMachine(view: View, { namespace, countsIn }: Omit<Moving, "replicas">): number {
  const all = countsIn === undefined ? [] : view.list(nodes, [countsIn]);
  return all.filter(({ parts }) =>
    parts.every((part) => part.kind !== "NodeClaim" && namespaceOf(part) !== namespace),
  ).length;
}
