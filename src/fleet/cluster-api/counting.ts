// Counts a Cluster API Machine against its cluster's quotas, joined with its Node so that the two count once.
import type { Draft, View } from "../../model/records.js";
import { Shape } from "../../model/shape.js";
import type { ClusterId } from "../../quota/clusters/clusters.js";
import { forgetPart, observePart } from "../../quota/counting/machines.js";
import { nodeWith, type Part } from "../../quota/counting/nodes.js";
import { overlay } from "../../quota/counting/shapes.js";
import { lineageOf, siblingsOf } from "./group-shape.js";
import { groups } from "./groups.js";
import { hubObject, keyOf } from "../hub-objects.js";
import { machines, type Machine } from "./machines.js";

export function countMachine(draft: Draft, machine: Machine, now: number): void {
  if (machine.countsIn !== undefined)
    observePart(draft, machine.countsIn, partOf(draft, machine.countsIn, machine), now);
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

function partOf(view: View, cluster: ClusterId, machine: Machine): Part {
  const { namespace, name, groups: owners } = machine;
  const nearest = owners[0] && hubObject(view, owners[0].kind, namespace, owners[0].name);
  const known = owners.flatMap((reference) => view.get(groups, keyOf(reference)) ?? []);
  // A MachineSet may be seen after its Machines, or know less than its MachineDeployment, which remembers more nodes.
  const group = known.find(({ shape }) => shape.capacity.size > 0) ?? known[0];
  const pinned = group && hubObject(view, group.kind, namespace, group.name)?.pinned;
  const own = Shape.of({ labels: hubObject(view, "Machine", namespace, name)?.labels });
  const [best] = nodeWith(view, cluster, { kind: "Machine", name: partName(machine) })?.parts ?? [];
  const hasStarted = best?.kind === "Node" && best.startingUntil === undefined;
  return {
    kind: "Machine",
    name: partName(machine),
    uid: machine.uid,
    providerId: machine.providerId,
    refersTo: machine.nodeName ? [{ kind: "Node", name: machine.nodeName }] : [],
    shape: group ? overlay(own, group.declared) : own,
    siblings: hasStarted ? undefined : siblingsOf(group?.sample, pinned ?? false),
    lineage: nearest && lineageOf(nearest),
    sized: false,
    reservation: machine.reservation,
    inGroup: owners.length > 0,
    terminating: machine.deleting,
    problems: [],
  };
}
