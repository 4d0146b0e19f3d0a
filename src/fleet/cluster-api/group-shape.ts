// Predicts the shape of a group's next machine: from its annotations, else its template, else one of its nodes.
import { CAPACITY_TYPE, RESERVATION, SET_AT_LAUNCH, ZONE } from "../../model/names.js";
import type { View } from "../../model/records.js";
import { largestOf } from "../../model/resources.js";
import { Shape } from "../../model/shape.js";
import { hubObject } from "../hub-objects.js";
import { machines, nodeOf, type Machine } from "./machines.js";
import type { ObservedGroup } from "../observed.js";

/** The shape of one of a group's nodes. It is kept after the node has gone, for a group that is scaled to zero. */
export interface Sample {
  readonly template: string;
  readonly machine: string;
  readonly shape: Shape;
}

export function declaredShape(view: View, group: ObservedGroup): Shape {
  const parent = hubObject(view, "MachineDeployment", group.namespace, group.owners.MachineDeployment);
  const template = hubObject(view, "Template", group.namespace, group.template);
  // In a rollout, the parent's annotations are about its newest set only.
  const inherited = parent?.template === group.template ? parent.declared : undefined;
  return laidOver([template?.shape, inherited, group.declared]);
}

/** Picks a node to go by. The previous one is tried first, to keep the shape stable, and then the `changed` ones. */
export function sampleOf(
  view: View,
  group: ObservedGroup,
  earlier: Sample | undefined,
  doubt: readonly Machine[],
): Sample | undefined {
  const kept = earlier?.template === group.template ? earlier : undefined;
  const last = kept && view.get(machines, [group.namespace, kept.machine]);
  const isOurs = last?.groups.some(({ kind, name }) => kind === group.kind && name === group.name);
  for (const machine of last && isOurs ? [last, ...doubt] : doubt) {
    const node = isFromTemplate(view, machine, group) ? nodeOf(view, machine) : undefined;
    if (!node?.sized) continue;
    // A new node may not have reported its devices yet.
    const capacity = largestOf([node.shape.capacity, kept?.shape.capacity ?? new Map()]);
    return {
      template: group.template,
      machine: machine.name,
      shape: Shape.of({ labels: node.shape.labels, capacity }),
    };
  }
  return kept;
}

function isFromTemplate(view: View, { groups: [nearest] }: Machine, { template }: ObservedGroup): boolean {
  const madeBy = nearest && hubObject(view, nearest.kind, nearest.namespace, nearest.name);
  return madeBy?.template === template;
}

/** Labels that nothing tells us, such as the zone, stay undecided, so the machine counts under any quota on them. */
export function expectedShape(declared: Shape, sample: Sample | undefined, pinned: boolean): Shape {
  const varying = pinned ? [CAPACITY_TYPE] : [CAPACITY_TYPE, ZONE];
  const shown = [...(sample?.shape.labels ?? [])].filter(
    ([key]) => key !== RESERVATION && !varying.includes(key),
  );
  const { labels, capacity } = laidOver([
    Shape.of({ labels: new Map(shown), capacity: sample?.shape.capacity }),
    declared,
  ]);
  // If the sampled node has no zone or capacity-type label, assume that the next will have none either.
  const open = sample ? varying.filter((key) => sample.shape.labels.has(key)) : SET_AT_LAUNCH;
  return Shape.of({ labels, capacity, undecided: new Map(open.map((key) => [key, []])) });
}

/** Merges shapes. Later ones win for each label and resource. */
function laidOver(shapes: readonly (Shape | undefined)[]): Shape {
  return Shape.of({
    labels: new Map(shapes.flatMap((shape) => [...(shape?.labels ?? [])])),
    capacity: new Map(shapes.flatMap((shape) => [...(shape?.capacity ?? [])])),
  });
}
