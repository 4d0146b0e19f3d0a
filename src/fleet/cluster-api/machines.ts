// Cluster API's Machines, each tied to its cluster and its groups.
import { fields } from "../../model/codec.js";
import {
  first,
  putOrRemove,
  type Draft,
  type Index,
  type Table,
  type Tally,
  type View,
} from "../../model/records.js";
import { belongingOf, type Belonging } from "./belonging.js";
import { dependants, hubObject, keyOf } from "../hub-objects.js";
import type { GroupKind, HubReference, ObservedMachine } from "../observed.js";

export interface Machine
  extends
    Belonging,
    Pick<
      ObservedMachine,
      "namespace" | "name" | "uid" | "phase" | "providerId" | "nodeName" | "reservation" | "deleting"
    > {
  /** Its owners, nearest first: its MachineSet, then that set's MachineDeployment. The last one held room for it. */
  readonly groups: readonly HubReference<GroupKind>[];
  /** It has no Machine object, only a provider id in a MachinePool's list. It counts, but the API does not list it. */
  readonly implied: boolean;
}

export const machines: Table<Machine> = {
  kind: "machine",
  codec: fields<Machine>({ countsIn: "optional" }),
  key: ({ namespace, name }) => [namespace, name],
};

export const machinesByCluster: Index<Machine> = { table: machines, keys: ({ cluster }) => [[cluster]] };

export const machinesByGroup: Index<Machine> = { table: machines, keys: ({ groups }) => groups.map(keyOf) };

export const impliedMachines: Index<Machine> = {
  table: machines,
  keys: ({ implied, groups }) => (implied ? groups.map(keyOf) : []),
};

/** Those that count towards a group's replicas. */
export const machineCounts: Tally<Machine, null> = {
  table: machines,
  counts: ({ groups, deleting }) =>
    deleting ? [] : groups.map((group) => ({ key: keyOf(group), item: null, count: 1 })),
};

export function deriveMachine(draft: Draft, namespace: string, name: string): void {
  const observed = hubObject(draft, "Machine", namespace, name);
  putOrRemove(draft, machines, [namespace, name], observed && machineOf(draft, observed));
}

function machineOf(view: View, observed: ObservedMachine): Machine {
  const { namespace, name, uid, phase, providerId, nodeName, reservation, deleting, owners } = observed;
  const set = hubObject(view, "MachineSet", namespace, owners.MachineSet);
  const chain: [GroupKind, string | undefined][] = owners.MachinePool
    ? [["MachinePool", owners.MachinePool]]
    : [
        ["MachineSet", owners.MachineSet],
        ["MachineDeployment", set?.owners.MachineDeployment ?? owners.MachineDeployment],
      ];
  const groups = chain.flatMap(([kind, group]) =>
    group === undefined ? [] : [{ kind, namespace, name: group }],
  );
  return {
    namespace,
    name,
    uid,
    phase,
    providerId,
    nodeName,
    reservation,
    deleting,
    groups,
    implied: false,
    ...belongingOf(view, observed),
  };
}

/** A MachinePool has Machine objects only if its provider opts in. Without them, its provider ids are its machines. */
export function deriveImpliedMachines(draft: Draft, namespace: string, name: string): void {
  const reference = { kind: "MachinePool", namespace, name } as const;
  const pool = hubObject(draft, "MachinePool", namespace, name);
  const hasObjects = first(draft.scan(dependants, keyOf(reference))) !== undefined;
  const ids = new Set(hasObjects ? [] : pool?.providerIds);
  for (const machine of draft.scan(impliedMachines, keyOf(reference))) {
    if (!ids.has(machine.providerId)) draft.remove(machines, machine);
  }
  if (!pool) return;
  const alike = {
    namespace,
    uid: "",
    phase: "",
    nodeName: "",
    reservation: "",
    deleting: false,
    implied: true,
  };
  const belonging = { ...belongingOf(draft, pool), groups: [reference], problems: [] };
  for (const providerId of ids)
    draft.put(machines, { ...alike, ...belonging, name: `${name}/${providerId}`, providerId });
}
