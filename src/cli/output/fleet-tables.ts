// One table for each kind of object that the hub has.
import {
  AssignmentPhase,
  Health,
  SyncState,
  type Assignment,
  type Cluster,
  type EligibleCluster,
  type ExcludedCluster,
  type Inventory,
  type Machine,
  type MachineGroup,
  type Problem,
} from "../../../clients/typescript/index.js";
import { isRead } from "../reach.js";
import { rowEach, table } from "./table.js";
import { styled, type Line, type Span } from "./terminal.js";
import { asked, money, NONE, notable, UNKNOWN, word } from "../../phrases/words.js";
import { reasons } from "./states.js";

const CLUSTER_HEADINGS = ["SET", "VERSION", "HEALTH", "SYNC", "CAPACITY", "PROBLEMS"];

function clusterCells(cluster: Cluster): Line[] {
  const { clusterSet, kubernetesVersion, health, sync, capacity, problems } = cluster;
  const state = sync?.state ?? SyncState.UNSPECIFIED;
  const style = state === SyncState.CURRENT ? "green" : state === SyncState.NOT_WATCHED ? "dim" : "red";
  return [
    clusterSet || NONE,
    kubernetesVersion || NONE,
    word(Health, health),
    // One word, so that awk finds the later columns.
    styled(style, state === SyncState.NOT_WATCHED ? "NotWatched" : word(SyncState, state)),
    isRead(cluster) ? notable(capacity) : UNKNOWN,
    reasons(problems),
  ];
}

// A column of cost comes last, so that the others are in the same place with prices and without.
export function clusterTable(clusters: readonly Cluster[]): Line[] {
  const withCost = clusters.some(({ cost }) => cost);
  return table(
    ["NAME", ...CLUSTER_HEADINGS, ...(withCost ? ["HOURLY-COST"] : [])],
    clusters.map((each) => [each.name, ...clusterCells(each), ...(withCost ? [money(each.cost)] : [])]),
  );
}

export function eligibleTable(
  eligible: readonly EligibleCluster[],
  { withRoom }: { withRoom: boolean },
): Line[] {
  const withCost = eligible.some(({ cost }) => cost);
  return table(
    ["NAME", ...(withRoom ? ["ROOM"] : []), ...CLUSTER_HEADINGS, ...(withCost ? ["WOULD-COST"] : [])],
    eligible.flatMap(({ cluster, room, cost }) =>
      cluster
        ? [
            [
              cluster.name,
              ...(withRoom ? [String(room ?? "unlimited")] : []),
              ...clusterCells(cluster),
              ...(withCost ? [money(cost)] : []),
            ],
          ]
        : [],
    ),
  );
}

export function excludedTable(excluded: readonly ExcludedCluster[]): Line[] {
  return table(
    ["EXCLUDED", "REASON", "WHY"],
    excluded.flatMap((each) =>
      each.reasons.map(({ reason, message }) => [each.cluster, styled("yellow", reason), message]),
    ),
  );
}

/** In full, for the kinds that `describe` does not take. */
function spelledOut(problems: readonly Problem[]): Span {
  const texts = problems.map(({ reason, message }) => `${reason}: ${message}`);
  return texts.length > 0 ? styled("yellow", texts.join("; ")) : NONE;
}

export const inventoryTable = rowEach<Inventory>(
  ["NAME", "SET", "CLUSTERS", "PROBLEMS"],
  ({ name, clusterSet, clusterCount, problems }) => [
    name,
    clusterSet || NONE,
    String(clusterCount),
    spelledOut(problems),
  ],
);

export const machineTable = rowEach<Machine>(
  ["NAMESPACE", "NAME", "CLUSTER", "GROUP", "PHASE", "NODE", "PROBLEMS"],
  ({ namespace, name, cluster, group, phase, node, problems }) => [
    ...[namespace, name, cluster, group, phase, node].map((text) => text || NONE),
    spelledOut(problems),
  ],
);

export const assignmentTable = rowEach<Assignment>(
  ["NAMESPACE", "CLUSTER", "MEMBER-NAMESPACE", "PHASE", "PROBLEMS"],
  ({ namespace, cluster, memberNamespace, phase, problems }) => [
    namespace,
    cluster,
    memberNamespace || NONE,
    styled(phase === AssignmentPhase.READY ? "green" : "yellow", word(AssignmentPhase, phase)),
    spelledOut(problems),
  ],
);

export const groupTable = rowEach<MachineGroup>(
  ["KIND", "NAME", "PARENT", "REPLICAS", "READY", "HOLDS", "PROBLEMS"],
  ({ kind, name, parent, replicas, readyReplicas, reserved, node, problems }) => [
    kind,
    name,
    parent || NONE,
    String(replicas),
    String(readyReplicas),
    reserved > 0 ? asked({ count: reserved, node }) : NONE,
    spelledOut(problems),
  ],
);
