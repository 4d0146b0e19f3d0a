// The records that show in the feed. Each API object comes from one record; the rest is bookkeeping.
import { assignments } from "../fleet/assignments/records.js";
import { entries } from "../fleet/inventory/entries.js";
import { groups } from "../fleet/cluster-api/groups.js";
import { inventories } from "../fleet/inventory/inventories.js";
import { machines } from "../fleet/cluster-api/machines.js";
import { inventoriesNamedBy, redacted, type Sees } from "../fleet/quotas/visibility.js";
import { Kind, type ChangeSchema } from "../gen/quorate/v1/feed_pb.js";
import type { Table } from "../model/records.js";
import type { Scope } from "../model/scope.js";
import { labelsOf, type SelectableLabels } from "../model/selector.js";
import type { ClusterId } from "../quota/clusters/clusters.js";
import { denials } from "../quota/decision/denials.js";
import { nodes } from "../quota/counting/nodes.js";
import { quotas } from "../quota/validity/quotas.js";
import { reservations } from "../quota/reservations/reservations.js";
import { FLEET } from "../quota/counting/quota-ref.js";
import { coverages, fleetUsages, usages } from "../quota/counting/usage.js";
import { validators } from "../quota/validity/validators.js";
import type { NamesOf } from "./feed-names.js";
import { showAssignment } from "./wire/assignments.js";
import { showCluster, showInventory } from "./wire/clusters.js";
import type { Wire } from "./wire/fields.js";
import { showGroup, showMachine } from "./wire/machines.js";
import { showNode } from "./wire/nodes.js";
import { showQuota } from "./wire/quotas.js";
import { showDenial, showReservation } from "./wire/reservations.js";
import { showClusterUsage, showUsage } from "./wire/usage.js";
import { showValidator } from "./wire/validators.js";

export interface FeedKind<V> {
  readonly kind: Kind;
  readonly table: Table<V>;
  /** A record shows once for each: its cluster's names, or the clusters that it applies to. */
  scopes(record: NoInfer<V>, namesOf: NamesOf): readonly Scope[];
  /** For kinds that are in an inventory, and whose cluster there can change or be unknown. */
  cluster?(record: V): string;
  /** Left out for kinds that have no labels, and which selectors therefore let through. */
  labels?(record: V): SelectableLabels;
  /** It is about FleetQuotas, and is sent only to readers that name it. */
  readonly ofFleet?: true;
  /** For a record that only those may see who may read a cluster of this FleetQuota. */
  fleetQuota?(record: V): string;
  /** The other scopes that `show` asks `sees` about. */
  mentions?(record: V): readonly Scope[];
  show(record: V, scope: Scope, sees: Sees): Wire<typeof ChangeSchema>["object"];
}

function namesOfCluster(record: { readonly cluster: ClusterId }, namesOf: NamesOf): readonly Scope[] {
  return namesOf(record.cluster);
}

function kind<V>(feedKind: FeedKind<V>): FeedKind<unknown> {
  return feedKind;
}

/** A commit's changes are sent in this order: causes before what follows from them. */
export const FEED_KINDS: readonly FeedKind<unknown>[] = [
  kind({
    kind: Kind.INVENTORY,
    table: inventories,
    scopes: ({ name }) => [`${name}/*`],
    show: (inventory) => ({ case: "inventory", value: showInventory(inventory) }),
  }),
  kind({
    kind: Kind.CLUSTER,
    table: entries,
    scopes: ({ name }) => [name],
    labels: ({ labels }) => labels,
    show: (entry) => ({ case: "cluster", value: showCluster(entry) }),
  }),
  kind({
    kind: Kind.MACHINE_GROUP,
    table: groups,
    scopes: ({ namespace }) => [`${namespace}/*`],
    cluster: ({ cluster }) => cluster,
    show: (group) => ({ case: "machineGroup", value: showGroup(group) }),
  }),
  kind({
    kind: Kind.MACHINE,
    table: machines,
    scopes: ({ namespace, implied }) => (implied ? [] : [`${namespace}/*`]),
    cluster: ({ cluster }) => cluster,
    show: (machine) => ({ case: "machine", value: showMachine(machine) }),
  }),
  kind({
    kind: Kind.ASSIGNMENT,
    table: assignments,
    scopes: ({ cluster }) => [cluster],
    show: (assignment) => ({ case: "assignment", value: showAssignment(assignment) }),
  }),
  kind({
    kind: Kind.VALIDATOR,
    table: validators,
    scopes: (validator) => [validator.scope],
    show: (validator) => ({ case: "validator", value: showValidator(validator) }),
  }),
  kind({
    kind: Kind.QUOTA,
    table: quotas,
    scopes: namesOfCluster,
    labels: (quota) => quota.labels,
    show: (quota, name) => ({ case: "quota", value: showQuota(quota, name) }),
  }),
  kind({
    kind: Kind.FLEET_QUOTA,
    table: quotas,
    ofFleet: true,
    scopes: ({ cluster }) => (cluster === FLEET ? [FLEET] : []),
    fleetQuota: ({ name }) => name,
    mentions: inventoriesNamedBy,
    labels: (quota) => quota.labels,
    show: (quota, _, sees) => ({ case: "fleetQuota", value: showQuota(redacted(quota, sees), FLEET) }),
  }),
  kind({
    kind: Kind.NODE,
    table: nodes,
    scopes: namesOfCluster,
    labels: (node) => labelsOf(node.shape),
    show: (node, name) => ({ case: "node", value: showNode(node, name) }),
  }),
  kind({
    kind: Kind.RESERVATION,
    table: reservations,
    scopes: namesOfCluster,
    show: (reservation, name) => ({ case: "reservation", value: showReservation(reservation, name) }),
  }),
  kind({
    kind: Kind.DENIAL,
    table: denials,
    scopes: namesOfCluster,
    show: (denial, name) => ({ case: "denial", value: showDenial(denial, name) }),
  }),
  kind({
    kind: Kind.USAGE,
    table: usages,
    scopes: namesOfCluster,
    show: (usage, name) => ({ case: "usage", value: showUsage(usage, name) }),
  }),
  kind({
    kind: Kind.CLUSTER_USAGE,
    table: coverages,
    ofFleet: true,
    scopes: namesOfCluster,
    show: (coverage, name) => ({ case: "clusterUsage", value: showClusterUsage(coverage, name) }),
  }),
  kind({
    kind: Kind.FLEET_USAGE,
    table: fleetUsages,
    ofFleet: true,
    // A quota that only may have been in force has totals for decisions, but nothing is enforced.
    scopes: ({ blocked }) => (blocked?.reason === "QuotaPending" ? [] : [FLEET]),
    fleetQuota: ({ quota }) => quota,
    show: (usage) => ({ case: "fleetUsage", value: showUsage(usage, FLEET) }),
  }),
];
