// Cluster API's MachineDeployments, MachineSets and MachinePools, and the room that they hold.
import { fields, shapeCodec } from "../../model/codec.js";
import type { Problem } from "../../model/problem.js";
import { first, putOrRemove, type Draft, type Index, type Table, type View } from "../../model/records.js";
import type { Shape } from "../../model/shape.js";
import { pendingMachines } from "../../quota/counting/pending-machines.js";
import { belongingOf, type Belonging } from "./belonging.js";
import { declaredShape, expectedShape, sampleOf, type Sample } from "./group-shape.js";
import { hubObject, keyOf } from "../hub-objects.js";
import { machineCounts, type Machine } from "./machines.js";
import type { GroupKind, HubReference, ObservedGroup } from "../observed.js";

export interface Group extends HubReference<GroupKind>, Belonging {
  /** The MachineDeployment that owns a MachineSet, or empty. */
  readonly parent: string;
  readonly replicas: number;
  readonly readyReplicas: number;
  /** Replicas that have no Machine yet. 0 for a MachineSet in a MachineDeployment, which counts them itself. */
  readonly wanted: number;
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
    sample: fields<Sample>({ shape: shapeCodec }),
    countsIn: "optional",
  }),
  key: keyOf,
};

export const groupsByCluster: Index<Group> = { table: groups, keys: ({ cluster }) => [[cluster]] };

const SIZE_UNKNOWN: Problem = {
  reason: "SizeUnknown",
  message:
    "the machines that it wants count only towards limits on nodes; give it the annotations capacity.cluster-autoscaler.kubernetes.io/cpu and …/memory",
};

/** `changed` lists the group's machines that may tell us something new about its shape. */
export function deriveGroup(
  draft: Draft,
  reference: HubReference<GroupKind>,
  doubt: readonly Machine[],
): void {
  const key = keyOf(reference);
  const old = draft.get(groups, key);
  const observed = hubObject(draft, reference.kind, reference.namespace, reference.name);
  const group = observed && groupOf(draft, observed, sampleOf(draft, observed, old?.sample, doubt));
  putOrRemove(draft, groups, key, group);

  const holder = key.join("/");
  if (old?.countsIn !== undefined) putOrRemove(draft, pendingMachines, [old.countsIn, holder], undefined);
  if (group?.countsIn !== undefined && group.wanted > 0) {
    draft.put(pendingMachines, { cluster: group.countsIn, holder, shape: group.shape, count: group.wanted });
  }
}

export function groupOf(view: View, observed: ObservedGroup, sample: Sample | undefined): Group {
  const { kind, namespace, name, replicas, readyReplicas, owners, deleting } = observed;
  const parent = owners.MachineDeployment ?? "";
  const present = first(view.counts(machineCounts, keyOf(observed)))?.count ?? 0;
  const declared = declaredShape(view, observed);
  const shape = expectedShape(declared, sample, observed.pinned);
  const wanted = parent !== "" || deleting ? 0 : Math.max(0, replicas - present);
  const { cluster, countsIn, problems } = belongingOf(view, observed);
  const holdsTooLittle = countsIn !== undefined && wanted > 0 && shape.capacity.size === 0;
  return {
    ...{ kind, namespace, name, cluster, countsIn, parent, replicas, readyReplicas, wanted },
    ...{ declared, sample, shape },
    problems: holdsTooLittle ? [...problems, SIZE_UNKNOWN] : problems,
  };
}
