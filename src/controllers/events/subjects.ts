// Which objects get an Event for a denial.
import { groups, type Group } from "../../fleet/cluster-api/groups.js";
import { GROUP_KINDS, type GroupKind } from "../../fleet/observed.js";
import { equal } from "../../model/equal.js";
import { isDnsSubdomain, NODE_POOL } from "../../model/names.js";
import type { View } from "../../model/records.js";
import { inventoryOf } from "../../model/scope.js";
import { clusters, HUB, type ClusterId } from "../../quota/clusters/clusters.js";
import { limitsOver, type Usage } from "../../quota/counting/usage.js";
import type { Denial } from "../../quota/decision/denials.js";

export interface Subject {
  /** The cluster that has the object. A member's machine groups are on the hub. */
  readonly cluster: ClusterId;
  readonly kind: "CapacityQuota" | "FleetQuota" | "NodePool" | GroupKind;
  readonly namespace: string;
  readonly name: string;
}

export function fleetQuotaSubject(name: string): Subject {
  return { cluster: HUB, kind: "FleetQuota", namespace: "", name };
}

export function subjectsOf(view: View, denial: Denial): Subject[] {
  const { cluster, group, asks, shortfalls } = denial;
  const own = new Set(shortfalls.flatMap(({ quota, fleet }) => (fleet ? [] : [quota])));
  const ofFleet = [...shortfalls, ...blockingQuotas(view, denial)].filter(({ fleet }) => fleet);
  const subjects = [
    ...Array.from(own, (name): Subject => ({ cluster, kind: "CapacityQuota", namespace: "", name })),
    ...Array.from(new Set(ofFleet.map(({ quota }) => quota)), fleetQuotaSubject),
  ];
  // The name goes into a URL, and a caller chose it.
  if (isDnsSubdomain(group) && asks.some(({ shape }) => shape.label(NODE_POOL) === group))
    return [...subjects, { cluster, kind: "NodePool", namespace: "", name: group }];
  const found = machineGroupOf(view, denial);
  return found
    ? [...subjects, { cluster: HUB, kind: found.kind, namespace: found.namespace, name: found.name }]
    : subjects;
}

/** The FleetQuotas that denied it whatever room they have, and still would. */
export function blockingQuotas(view: View, { cluster, problems = [] }: Denial): Usage[] {
  return limitsOver(view, cluster).filter(({ blocked }) => problems.some((each) => equal(each, blocked)));
}

/** Only a group of the denial's own cluster will do, or a caller could write into another inventory's namespace. */
function machineGroupOf(view: View, { cluster, group, asks }: Denial): Group | undefined {
  const inventories = new Set(view.get(clusters, [cluster])?.names.map(inventoryOf));
  const id = group.split("/");
  const keys =
    id.length === 3
      ? [id]
      : [...inventories].flatMap((namespace) => GROUP_KINDS.map((kind) => [kind, namespace, group]));
  const named = keys
    .flatMap((key) => view.get(groups, key) ?? [])
    .filter(({ countsIn }) => countsIn === cluster);
  // Groups of two kinds, or in two inventories, can share a name. No Event is better than one on the wrong group.
  const likely = named.length > 1 ? named.filter(({ shape }) => shape.key === asks[0]?.shape.key) : named;
  return likely.length === 1 ? likely[0] : undefined;
}
