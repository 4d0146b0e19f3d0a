// A Machine counts against its cluster's quotas as one more part of a node.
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

/** With its namespace, since one cluster may be listed in several. */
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
  // A set that is new has no node of its own to go by.
  const group = known.find(({ shape }) => shape.capacity.size > 0) ?? known[0];
  if (!group) return nodeOf(view, machine) ? Shape.of({}) : NOTHING_KNOWN;
  if (!nodeOf(view, machine)) return group.shape;
  // Its Node will get the labels of a launch, however late. Any other that only a sibling has, it may never get.
  const { labels, capacity, undecided } = group.shape;
  const coming = [...labels].filter(([key]) => SET_AT_LAUNCH.includes(key) || group.declared.labels.has(key));
  return Shape.of({ labels: new Map(coming), capacity, undecided: group.sample && undecided });
}
