// After each command, recomputes the inventories, entries, groups and machines that its changes may affect.
import { equal } from "../model/equal.js";
import { touched, type Change, type Draft } from "../model/records.js";
import { inventoryOf, LOCAL } from "../model/scope.js";
import { clusters, confirmations } from "../quota/clusters/clusters.js";
import { nodes } from "../quota/counting/nodes.js";
import { contacts, forgetOldChanges, deriveNaming, watching } from "./inventory/contacts.js";
import { countMachine, machineOfPart, uncountMachine } from "./cluster-api/counting.js";
import { entries, entriesByInventory, deriveEntry } from "./inventory/entries.js";
import { groups, deriveGroup } from "./cluster-api/groups.js";
import { dependants, hubObjects, keyOf } from "./hub-objects.js";
import { deriveInventory } from "./inventory/inventories.js";
import {
  impliedMachines,
  deriveImpliedMachines,
  deriveMachine,
  machines,
  machinesByGroup,
} from "./cluster-api/machines.js";
import { GROUP_KINDS, isOfKind, LISTING_KINDS, type HubObject, type HubReference } from "./observed.js";
import { deriveScaleUps } from "./cluster-api/scale-ups.js";

export function deriveFleet(draft: Draft, now: number): void {
  // A cluster is confirmed every few seconds, so that serves as the timer that clears old IdentityChanged problems.
  if (draft.changes(confirmations).length > 0) forgetOldChanges(draft, now);
  deriveEntries(draft, now);
  deriveClusterApi(draft, now);
}

function deriveEntries(draft: Draft, now: number): void {
  const objects = touched(draft, hubObjects);
  const namespaces = new Set(objects.filter(({ kind }) => kind === "Namespace").map(({ name }) => name));
  const affectsAll = namespaces.has("kube-system") || draft.changes(watching).length > 0;
  const named = new Set([
    ...objects
      .filter((each) => isOfKind(each, ...LISTING_KINDS))
      .map(({ namespace, name }) => `${namespace}/${name}`),
    ...touched(draft, contacts).map(({ name }) => name),
    ...Array.from(affectsAll ? draft.scan(entries, []) : [], ({ name }) => name),
  ]);
  for (const name of named) if (name !== LOCAL) deriveNaming(draft, name, now);

  // A namespace's ClusterSet label, or a profile's property, can cause a conflict for the cluster's other entries too.
  const relabelled = [
    ...[...namespaces].flatMap((namespace) => [...draft.scan(entriesByInventory, [namespace])]),
    ...[...named].flatMap((name) => draft.get(entries, [name]) ?? []),
  ].flatMap(({ cluster }) => draft.get(clusters, [cluster]) ?? []);
  const shown = [...touched(draft, clusters), ...relabelled].flatMap(({ names }) => names);
  for (const name of new Set([...named, ...shown])) deriveEntry(draft, name);

  const filled = draft
    .changes(entries)
    .flatMap((change) => (change.before && change.after ? [] : [either(change).name]));
  for (const name of new Set([...namespaces, ...filled.map(inventoryOf)]))
    if (name !== "") deriveInventory(draft, name);
}

function deriveClusterApi(draft: Draft, now: number): void {
  const objects = affectedObjects(draft);
  const machineObjects = objects.filter(({ kind }) => kind === "Machine");
  for (const { namespace, name } of machineObjects) deriveMachine(draft, namespace, name);

  const affectedGroups = distinct([
    ...objects.filter((each) => isOfKind(each, ...GROUP_KINDS)),
    ...touched(draft, machines).flatMap((machine) => machine.groups),
  ]);
  const pools = affectedGroups.filter(({ kind }) => kind === "MachinePool");
  for (const { namespace, name } of pools) deriveImpliedMachines(draft, namespace, name);

  const affectedMachines = new Set([
    ...machineObjects.flatMap(({ namespace, name }) => draft.get(machines, [namespace, name]) ?? []),
    ...pools.flatMap((pool) => [...draft.scan(impliedMachines, keyOf(pool))]),
    // A Node that joins or changes shows what its group's machines are like.
    ...touched(draft, nodes).flatMap(({ parts }) =>
      parts.flatMap((part) => machineOfPart(draft, part) ?? []),
    ),
  ]);
  // Machines are joined with their Nodes first, since a group's shape depends on those.
  for (const { before, after } of draft.changes(machines))
    if (before && before.countsIn !== after?.countsIn) uncountMachine(draft, before, now);
  for (const machine of affectedMachines) countMachine(draft, machine, now);

  const resized = distinct([...affectedGroups, ...[...affectedMachines].flatMap((each) => each.groups)]);
  for (const group of resized) deriveGroup(draft, group);
  deriveScaleUps(draft, resized, now);

  const reshaped = draft
    .changes(groups)
    .filter(
      ({ before, after }) =>
        !equal(
          [before?.shape, before?.declared, before?.sample],
          [after?.shape, after?.declared, after?.sample],
        ),
    )
    .flatMap((change) => [...draft.scan(machinesByGroup, keyOf(either(change)))]);
  for (const machine of new Set(reshaped)) countMachine(draft, machine, now);
}

/** The hub objects that changed, plus the Machines and groups whose cluster, owner or template did. */
function affectedObjects(draft: Draft): HubObject[] {
  const rearranged = draft
    .changes(entries)
    .filter(
      ({ before, after }) => !equal([before?.cluster, before?.identity], [after?.cluster, after?.identity]),
    )
    .flatMap((change) => {
      const [namespace = "", name = ""] = either(change).name.split("/");
      return [name, ""].map((each) => ({ kind: "Cluster", namespace, name: each }));
    });
  const paused = draft
    .changes(hubObjects)
    .filter(({ before, after }) => isPaused(before) !== isPaused(after))
    .flatMap((change) => [either(change), { ...either(change), name: "" }]);
  const members = distinct([...rearranged, ...paused]).flatMap((cluster) => [
    ...draft.scan(dependants, keyOf(cluster)),
  ]);

  const under = (object: HubObject): HubObject[] =>
    [...draft.scan(dependants, keyOf(object))].flatMap((each) => [each, ...under(each)]);
  // Ignore changes of replicas alone. They are frequent, and do not affect the group's existing machines.
  const structure = (object: HubObject | undefined) => object && { ...object, replicas: 0, readyReplicas: 0 };
  const below = draft
    .changes(hubObjects)
    .filter((change) => isOfKind(either(change), ...GROUP_KINDS, "Template"))
    .filter(({ before, after }) => !equal(structure(before), structure(after)))
    .flatMap((change) => under(either(change)));

  return distinct([...touched(draft, hubObjects), ...members, ...below]);
}

function isPaused(object: HubObject | undefined): boolean {
  return object?.kind === "Cluster" && object.paused === true;
}

function idOf(reference: HubReference<string>): string {
  return keyOf(reference).join("/");
}

function distinct<R extends HubReference<string>>(references: readonly R[]): R[] {
  return [...new Map(references.map((each) => [idOf(each), each])).values()];
}

function either<V>({ before, after }: Change<V>): V {
  return (after ?? before) as V;
}
