// Cluster API's MachineDeployments, MachineSets and MachinePools, and the room that they hold.
import { fields, shapeCodec } from "../../model/codec.js";
import type { Problem } from "../../model/problem.js";
import {
  first,
  putOrRemove,
  touched,
  type Draft,
  type Index,
  type Table,
  type View,
} from "../../model/records.js";
import type { Shape } from "../../model/shape.js";
import { CATALOGUE, instanceTypes, typeLookUp } from "../../quota/counting/instance-types.js";
import { nodes } from "../../quota/counting/nodes.js";
import { pendingMachines } from "../../quota/counting/pending-machines.js";
import { sizeOf } from "../../quota/counting/sizing.js";
import { belongingOf, type Belonging } from "./belonging.js";
import { declaredShape, sampleCodec, sampleOf, siblingsOf, type Sample } from "./group-shape.js";
import { hubObject, keyOf } from "../hub-objects.js";
import { machineCounts } from "./machines.js";
import { isPaused, wantedWhilePaused } from "./moving.js";
import type { GroupKind, HubReference, ObservedGroup } from "../observed.js";

export interface Group extends HubReference<GroupKind>, Belonging {
  /** The MachineDeployment that owns a MachineSet, or empty. */
  readonly parent: string;
  readonly replicas: number;
  readonly readyReplicas: number;
  /** Replicas that have no Machine yet. 0 for a MachineSet in a MachineDeployment, which counts them itself. */
  readonly wanted: number;
  /** Only while its cluster is paused: the machines that it wanted before the pause, or has been scaled up by since. */
  readonly owed?: number;
  /** What its annotations and its template say. */
  readonly declared: Shape;
  readonly sample?: Sample;
  /** What one more machine would be, as far as that is known. */
  readonly shape: Shape;
}

export const groups: Table<Group> = {
  kind: "group",
  codec: fields<Group>({
    declared: shapeCodec,
    shape: shapeCodec,
    sample: sampleCodec,
    owed: "optional",
    countsIn: "optional",
  }),
  key: keyOf,
};

export const groupsByCluster: Index<Group> = { table: groups, keys: ({ cluster }) => [[cluster]] };

const PAUSED = "paused";

export const groupsByCountsIn: Index<Group> = {
  table: groups,
  keys: ({ countsIn, owed }) =>
    countsIn === undefined ? [] : [[countsIn, owed === undefined ? "" : PAUSED]],
};

const SIZE_UNKNOWN: Problem = {
  reason: "SizeUnknown",
  message:
    "the machines that it wants count only towards limits on nodes; give it the annotations capacity.cluster-autoscaler.kubernetes.io/cpu and …/memory",
};

export function deriveGroup(draft: Draft, reference: HubReference<GroupKind>): void {
  const key = keyOf(reference);
  const old = draft.get(groups, key);
  const observed = hubObject(draft, reference.kind, reference.namespace, reference.name);
  const group = observed && groupOf(draft, observed);
  putOrRemove(draft, groups, key, group);

  const holder = key.join("/");
  if (old?.countsIn !== undefined) putOrRemove(draft, pendingMachines, [old.countsIn, holder], undefined);
  if (group?.countsIn !== undefined && group.wanted > 0) {
    draft.put(pendingMachines, { cluster: group.countsIn, holder, shape: group.shape, count: group.wanted });
  }
}

/** Runs after `deriveTypes`, since a group's shape depends on the instance type that it names. */
export function deriveGroupsAgain(draft: Draft): void {
  const retyped = touched(draft, instanceTypes).map(({ cluster }) => cluster);
  const prefixes = retyped.includes(CATALOGUE) ? [[]] : Array.from(new Set(retyped), (cluster) => [cluster]);
  const withNewNodes = new Set(touched(draft, nodes).map(({ cluster }) => cluster));
  const affected = [
    ...prefixes.flatMap((prefix) => draft.list(groupsByCountsIn, prefix)),
    ...[...withNewNodes].flatMap((cluster) => draft.list(groupsByCountsIn, [cluster, PAUSED])),
  ];
  for (const group of affected) deriveGroup(draft, group);
}

export function groupOf(view: View, observed: ObservedGroup): Group {
  const { kind, namespace, name, replicas, readyReplicas, owners, deleting } = observed;
  const old = view.get(groups, keyOf(observed));
  const { cluster, countsIn, problems } = belongingOf(view, observed);

  const declared = declaredShape(view, observed);
  const sample = sampleOf(view, countsIn, observed, old?.sample);
  const evidence = { template: declared, siblings: siblingsOf(sample, observed.pinned) };
  const { shape } = sizeOf(evidence, typeLookUp(view, countsIn ?? CATALOGUE));

  const parent = owners.MachineDeployment ?? "";
  const present = first(view.counts(machineCounts, keyOf(observed)))?.count ?? 0;
  const missing = parent !== "" || deleting ? 0 : Math.max(0, replicas - present);
  const { wanted, owed } = isPaused(view, cluster)
    ? wantedWhilePaused(view, { namespace, countsIn, replicas }, missing, old)
    : { wanted: missing, owed: undefined };

  const holdsTooLittle = countsIn !== undefined && wanted > 0 && shape.capacity.size === 0;
  return {
    ...{ kind, namespace, name, cluster, countsIn, parent, replicas, readyReplicas, wanted, owed },
    ...{ declared, sample, shape },
    problems: holdsTooLittle ? [...problems, SIZE_UNKNOWN] : problems,
  };
}
