// Counts a Cluster API Machine against its cluster's quotas, joined with its Node so that the two count once.
import { SET_AT_LAUNCH } from "../../model/names.js";
import type { Draft, View } from "../../model/records.js";
import { Shape } from "../../model/shape.js";
import { forgetPart, observePart } from "../../quota/counting/machines.js";
import type { Part } from "../../quota/counting/nodes.js";
import { expectedShape } from "./group-shape.js";
import { groups } from "./groups.js";
import { keyOf } from "../hub-objects.js";
import { machines, nodeOf, type Machine } from "./machines.js";

const NOTHING_KNOWN = expectedShape(Shape.of({}), undefined, false);

export function countMachine(draft: Draft, machine: Machine, now: number): void {
  if (machine.countsIn !== undefined) observePart(draft, machine.countsIn, partOf(draft, machine), now);
}

export function uncountMachine(draft: Draft, machine: Machine, now: number): void {
  if (machine.countsIn !== undefined)
    forgetPart(draft, machine.countsIn, { kind: "Machine", name: partName(machine) }, now);
}

/** Includes the namespace, since a cluster that is listed in two namespaces may have a Machine of this name in each. */
function partName({ namespace, name }: Machine): string {
  return `${namespace}/${name}`;
}

export function machineOfPart(view: View, { kind, name }: Part): Machine | undefined {
  const slash = name.indexOf("/");
  return kind === "Machine" ? view.get(machines, [name.slice(0, slash), name.slice(slash + 1)]) : undefined;
}

function partOf(view: View, machine: Machine): Part {
  const shape = shapeOf(view, machine);
  return {
    kind: "Machine",
    name: partName(machine),
    uid: machine.uid,
    providerId: machine.providerId,
    refersTo: machine.nodeName ? [{ kind: "Node", name: machine.nodeName }] : [],
    shape,
    sized: shape.capacity.size > 0,
    reservation: machine.reservation,
    inGroup: machine.groups.length > 0,
    terminating: machine.deleting,
    problems: [],
  };
}

function shapeOf(view: View, machine: Machine): Shape {
  const known = machine.groups.flatMap((reference) => view.get(groups, keyOf(reference)) ?? []);
  // A new MachineSet has no node yet to show its size, so fall back on its MachineDeployment's shape.
  const group = known.find(({ shape }) => shape.capacity.size > 0) ?? known[0];
  if (!group) return nodeOf(view, machine) ? Shape.of({}) : NOTHING_KNOWN;
  if (!nodeOf(view, machine)) return group.shape;
  // The Node exists, but may get labels such as its zone late. Other labels seen on a sibling it may never get.
  const { labels, capacity, undecided } = group.shape;
  const coming = [...labels].filter(([key]) => SET_AT_LAUNCH.includes(key) || group.declared.labels.has(key));
  return Shape.of({ labels: new Map(coming), capacity, undecided: group.sample && undecided });
}
