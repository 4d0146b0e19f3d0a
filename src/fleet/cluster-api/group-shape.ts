// What a group's next machine will be: by its annotations, else its template, else one of its nodes.
import { CAPACITY_TYPE, RESERVATION, SET_AT_LAUNCH, ZONE } from "../../model/names.js";
import type { View } from "../../model/records.js";
import { largestOf } from "../../model/resources.js";
import { Shape } from "../../model/shape.js";
import { hubObject } from "../hub-objects.js";
import { machines, nodeOf, type Machine } from "./machines.js";
import type { ObservedGroup } from "../observed.js";

/** What one of a group's nodes has shown. It outlasts the node, so a group that is scaled to zero keeps its shape. */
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

/** The last sample is tried first, so that the shape stays put. No machine but those in `doubt` can have news. */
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

/** Labels that nothing speaks for are left undecided, so that the machine counts wherever it may turn out to. */
export function expectedShape(declared: Shape, sample: Sample | undefined, pinned: boolean): Shape {
  const varying = pinned ? [CAPACITY_TYPE] : [CAPACITY_TYPE, ZONE];
  const shown = [...(sample?.shape.labels ?? [])].filter(
    ([key]) => key !== RESERVATION && !varying.includes(key),
  );
  const { labels, capacity } = laidOver([
    Shape.of({ labels: new Map(shown), capacity: sample?.shape.capacity }),
    declared,
  ]);
  // What a node of the group does not have, the next will not have either.
  const open = sample ? varying.filter((key) => sample.shape.labels.has(key)) : SET_AT_LAUNCH;
  return Shape.of({ labels, capacity, undecided: new Map(open.map((key) => [key, []])) });
}

/** Later shapes have the last word on each label and resource. */
function laidOver(shapes: readonly (Shape | undefined)[]): Shape {
  return Shape.of({
    labels: new Map(shapes.flatMap((shape) => [...(shape?.labels ?? [])])),
    capacity: new Map(shapes.flatMap((shape) => [...(shape?.capacity ?? [])])),
  });
}
