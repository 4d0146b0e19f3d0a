// After each command, works out again whatever its changes may bear on. Nothing else writes these records.
import { equal } from "../model/equal.js";
import { touched, type Change, type Draft } from "../model/records.js";
import { inventoryOf, LOCAL } from "../model/scope.js";
import { clusters } from "../quota/clusters.js";
import { nodes } from "../quota/nodes.js";
import { contacts, keepNaming, watching } from "./contacts.js";
import { countMachine, machineOfPart, uncountMachine } from "./counting.js";
import { entries, entriesByInventory, keepEntry } from "./entries.js";
import { groups, keepGroup } from "./groups.js";
import { dependants, hubObjects, hubObjectsOf, keyOf } from "./hub-objects.js";
import { keepInventory } from "./inventories.js";
import { keepImpliedMachines, keepMachine, machines, machinesByGroup } from "./machines.js";
import {
  GROUP_KINDS,
  isOfKind,
  LISTING_KINDS,
  type GroupKind,
  type HubObject,
  type HubReference,
} from "./observed.js";

export function keepFleet(draft: Draft, now: number): void {
  keepEntries(draft, now);
  keepClusterApi(draft, now);
}

function keepEntries(draft: Draft, now: number): void {
  const objects = touched(draft, hubObjects);
  const namespaces = new Set(objects.filter(({ kind }) => kind === "Namespace").map(({ name }) => name));
  const isAllInDoubt = namespaces.has("kube-system") || draft.changes(watching).length > 0;
  const named = new Set([
    ...objects
      .filter((each) => isOfKind(each, ...LISTING_KINDS))
      .map(({ namespace, name }) => `${namespace}/${name}`),
    ...touched(draft, contacts).map(({ name }) => name),
    ...Array.from(isAllInDoubt ? draft.scan(entries, []) : [], ({ name }) => name),
  ]);
  for (const name of named) if (name !== LOCAL) keepNaming(draft, name, now);

  // An entry's problems depend on the sets of its cluster's other names.
  const relabelled = [...namespaces].flatMap((namespace) =>
    [...draft.scan(entriesByInventory, [namespace])].flatMap(
      ({ cluster }) => draft.get(clusters, [cluster]) ?? [],
    ),
  );
  const shown = [...touched(draft, clusters), ...relabelled].flatMap(({ names }) => names);
  for (const name of new Set([...named, ...shown])) keepEntry(draft, name);

  const filled = draft
    .changes(entries)
    .flatMap((change) => (change.before && change.after ? [] : [either(change).name]));
  for (const name of new Set([...namespaces, ...filled.map(inventoryOf)]))
    if (name !== "") keepInventory(draft, name);
}

function keepClusterApi(draft: Draft, now: number): void {
  const objects = inDoubt(draft);
  for (const { kind, namespace, name } of objects)
    if (kind === "Machine") keepMachine(draft, namespace, name);

  const groupsInDoubt = () =>
    distinct<HubReference<GroupKind>>([
      ...objects.filter((each) => isOfKind(each, ...GROUP_KINDS)),
      ...touched(draft, machines).flatMap((machine) => machine.groups),
    ]).map(({ kind, namespace, name }) => ({ kind, namespace, name }));
  for (const group of groupsInDoubt()) if (group.kind === "MachinePool") keepImpliedMachines(draft, group);

  // A Node that joins or changes shows what its group's machines are like.
  const joined = touched(draft, nodes).flatMap(({ parts }) =>
    parts.flatMap((part) => machineOfPart(draft, part) ?? []),
  );
  for (const group of distinct([...groupsInDoubt(), ...joined.flatMap((machine) => machine.groups)]))
    keepGroup(draft, group);

  const reshaped = draft
    .changes(groups)
    .filter(({ before, after }) => !equal([before?.shape, before?.declared], [after?.shape, after?.declared]))
    .flatMap((change) => [...draft.scan(machinesByGroup, keyOf(either(change)))]);
  const changes = draft.changes(machines);
  for (const { before, after } of changes)
    if (before && before.countsIn !== after?.countsIn) uncountMachine(draft, before, now);
  for (const machine of new Set([...changes.flatMap(({ after }) => after ?? []), ...joined, ...reshaped])) {
    countMachine(draft, machine, now);
  }
}

/** The Machines and groups that have changed, and those whose cluster, groups or shape may have with them. */
function inDoubt(draft: Draft): HubObject[] {
  const rearranged = draft
    .changes(entries)
    .filter(
      ({ before, after }) => !equal([before?.cluster, before?.identity], [after?.cluster, after?.identity]),
    )
    .map((change) => inventoryOf(either(change).name));
  const neighbours = [...new Set(rearranged)].flatMap((namespace) =>
    [...GROUP_KINDS, "Machine" as const].flatMap((kind) => [...hubObjectsOf(draft, kind, namespace)]),
  );

  const under = (object: HubObject): HubObject[] =>
    [...draft.scan(dependants, keyOf(object))].flatMap((each) => [each, ...under(each)]);
  // A group's replicas change all the time, and are nothing to its machines.
  const structure = (object: HubObject | undefined) => object && { ...object, replicas: 0, readyReplicas: 0 };
  const below = draft
    .changes(hubObjects)
    .filter((change) => isOfKind(either(change), ...GROUP_KINDS, "Template"))
    .filter(({ before, after }) => !equal(structure(before), structure(after)))
    .flatMap((change) => under(either(change)));

  const all = [...touched(draft, hubObjects), ...neighbours, ...below];
  // Which of a deployment's machines are of its present template goes by their sets.
  const parents = all.flatMap((each) =>
    each.kind === "MachineSet"
      ? (draft.get(hubObjects, ["MachineDeployment", each.namespace, each.owners.MachineDeployment ?? ""]) ??
        [])
      : [],
  );
  return distinct([...all, ...parents]);
}

function distinct<R extends HubReference<string>>(references: readonly R[]): R[] {
  return [...new Map(references.map((each) => [keyOf(each).join("/"), each])).values()];
}

function either<V>({ before, after }: Change<V>): V {
  return (after ?? before) as V;
}
