// Finds limits that limit nothing, because no machine has a resource of that name.
import { distance } from "fastest-levenshtein";
import { equal } from "../../model/equal.js";
import { HOURLY_COST } from "../../model/names.js";
import type { Problem } from "../../model/problem.js";
import { first, type Draft, type Tally, type View } from "../../model/records.js";
import { NODES, type Resources } from "../../model/resources.js";
import { quote } from "../../model/text.js";
import type { ClusterId } from "../clusters/clusters.js";
import { isDevice } from "../counting/devices.js";
import { CATALOGUE, instanceTypes, type StoredType } from "../counting/instance-types.js";
import { nodes, type Node } from "../counting/nodes.js";
import { ACCELERATORS } from "../counting/providers.js";
import { FLEET } from "../counting/quota-ref.js";
import { coverages, coveragesByQuota } from "../counting/usage.js";
import { enforcedOf, findQuota, quotas, type Quota } from "./quotas.js";
import { parseSpec } from "./spec.js";

/** These names are right even where no machine has them, as in a cluster whose GPU pool is scaled to zero. */
const WELL_KNOWN = [NODES, HOURLY_COST, "cpu", "memory", "ephemeral-storage", "pods", ...ACCELERATORS];

/** The other resources that Kubernetes allows without a prefix such as "example.com/". */
const NATIVE = /^(?:hugepages|attachable-volumes)-/;

/** What a ResourceQuota puts before a resource's name. */
const RESOURCE_QUOTA_PREFIX = /^(?:requests\.|limits\.|count\/)/;

const MOST_TYPOS = 2;

/** A problem for each of these limits that no node or known type of the clusters can count towards. */
export function unknownResourcesIn(view: View, clusters: readonly ClusterId[], limits: Resources): Problem[] {
  if ([...limits.keys()].every((resource) => WELL_KNOWN.includes(resource))) return [];
  const lists = [
    ...clusters.flatMap((cluster) => [...view.counts(nodeResources, [cluster])]),
    ...[...clusters, CATALOGUE].flatMap((cluster) => [...view.counts(typeResources, [cluster])]),
  ];
  return unknownAmong(limits, [...new Set(lists.flatMap(({ item }) => item))].sort());
}

/** With nothing `present`, it finds only the names that are wrong in any cluster. */
export function unknownAmong(limits: Resources, present: readonly string[] = []): Problem[] {
  const known = [...present, ...WELL_KNOWN];
  return [...limits].flatMap(([resource, limit]) => {
    if (known.includes(resource)) return [];
    const likely = likelyName(resource, known);
    // A limit of zero is meant to keep a resource out, and a cluster without machines says nothing about it.
    const isPlausible = !likely && (isDevice(resource) || NATIVE.test(resource));
    if (isPlausible && (limit === 0n || present.length === 0)) return [];
    const message = `the limit on ${quote(resource)} limits nothing, because no node or known instance type has that resource`;
    return { reason: "UnknownResource", message: likely ? `${message}; use ${quote(likely)}` : message };
  });
}

function likelyName(written: string, known: readonly string[]): string | undefined {
  const bare = written.toLowerCase().replace(RESOURCE_QUOTA_PREFIX, "");
  const forms = [bare, bare.replace(/s$/, "")];
  // "gpu" stands for "nvidia.com/gpu", and "mem" for "memory".
  const isShortFor = (name: string) =>
    forms.some((form) => name.endsWith(`/${form}`) || (form.length >= 3 && name.startsWith(form)));
  // Names that differ in a number, such as two sizes of huge pages, are different resources.
  const digitsOf = (name: string) => name.replace(/\D/g, "");
  const isTypoOf = (name: string) =>
    digitsOf(name) === digitsOf(bare) &&
    distance(bare, name.toLowerCase()) <= Math.min(MOST_TYPOS, bare.length / 3);
  return (
    known.find((name) => forms.includes(name.toLowerCase())) ?? known.find(isShortFor) ?? known.find(isTypoOf)
  );
}

/** Machines are tallied by their list of resource names. A cluster has only a few such lists, whatever its size. */
function listed(cluster: ClusterId, capacity: Resources) {
  const item = [...capacity.keys()];
  return item.length === 0 ? [] : [{ key: [cluster, item.join()], item, count: 1 }];
}

export const nodeResources: Tally<Node, string[]> = {
  table: nodes,
  counts: ({ cluster, shape }) => listed(cluster, shape.capacity),
};

export const typeResources: Tally<StoredType, string[]> = {
  table: instanceTypes,
  counts: ({ cluster, capacity }) => listed(cluster, capacity),
};

/** The problems are stored with the quota, so that watchers hear when they come and go. */
export function deriveUnknownResources(draft: Draft): void {
  const clusters = new Set([
    ...withOtherLists(draft, nodeResources),
    ...withOtherLists(draft, typeResources),
  ]);
  const changed = draft.changes(quotas).flatMap(({ after }) => after ?? []);
  const covering = [
    ...[...clusters].flatMap((cluster) => draft.list(coverages, [cluster])),
    ...draft
      .changes(coverages)
      .flatMap(({ before, after }) => (before && after ? [] : (before ?? after ?? []))),
  ];
  const affected = new Set([
    ...changed,
    ...[...clusters].flatMap((cluster) => draft.list(quotas, cluster === CATALOGUE ? [] : [cluster])),
    ...covering.flatMap(({ quota }) => findQuota(draft, FLEET, quota) ?? []),
  ]);
  for (const quota of affected) checkResources(draft, quota);
}

export function checkResources(draft: Draft, quota: Quota): void {
  const enforced = enforcedOf(quota);
  const clusters =
    quota.cluster === FLEET
      ? draft.list(coveragesByQuota, [quota.name]).map(({ cluster }) => cluster)
      : [quota.cluster];
  const found = enforced ? unknownResourcesIn(draft, clusters, parseSpec(enforced.spec).limits) : [];
  if (!equal(found, quota.unknownResources ?? []))
    draft.put(quotas, { ...quota, unknownResources: found.length > 0 ? found : undefined });
}

/** The clusters in which this commit brings the first machine with some list of resources, or takes the last. */
function withOtherLists<V>(draft: Draft, tally: Tally<V, string[]>): ClusterId[] {
  const growth = new Map<string, { key: readonly (string | number)[]; by: number }>();
  const add = (value: V | undefined, sign: number) => {
    for (const { key } of value ? tally.counts(value) : [])
      growth.set(key.join(), { key, by: (growth.get(key.join())?.by ?? 0) + sign });
  };
  for (const { before, after } of draft.changes(tally.table)) {
    add(before, -1);
    add(after, 1);
  }
  return [...growth.values()].flatMap(({ key, by }) => {
    const count = by === 0 ? undefined : (first(draft.counts(tally, key))?.count ?? 0);
    return count === 0 || count === by ? String(key[0]) : [];
  });
}
