// A quota as an administrator writes it. One that has `clusters` is a FleetQuota, and any other is in its `cluster`.
import { meets, quantities } from "./cloud.js";
import { CLUSTER_SET } from "./cluster.js";

export function quotaObject({ name, generation = 1, terms, limits, clusters, shares, requireCurrent }) {
  const metadata = { name, uid: name, generation };
  const spec = { selector: { matchExpressions: terms }, limits: { resources: quantities(limits) } };
  if (!clusters) return { apiVersion: "autoscaling.x-k8s.io/v1beta1", kind: "CapacityQuota", metadata, spec };
  return {
    apiVersion: "quorate.dev/v1alpha1",
    kind: "FleetQuota",
    metadata,
    spec: { ...spec, clusters: choiceOf(clusters), shares: shares.map(shareObject), requireCurrent },
  };
}

function shareObject({ name, clusters, terms, guaranteed }) {
  return {
    name,
    clusters: choiceOf(clusters),
    selector: { matchExpressions: terms },
    guaranteed: { resources: quantities(guaranteed) },
  };
}

function choiceOf({ inventories, inSet, env }) {
  return {
    inventories,
    clusterSet: inSet ? CLUSTER_SET.name : undefined,
    selector: env && { matchLabels: { env } },
  };
}

export function selects(quota, { cluster, labels }) {
  return cluster.sharesUnder(quota) !== undefined && meets(labels, quota.terms);
}

/** The first that selects the machine, if any does. */
export function shareOf(quota, { cluster, labels }) {
  const names = cluster.sharesUnder(quota);
  return quota.shares?.find(({ name, terms }) => names.includes(name) && meets(labels, terms));
}
