// Lists the tables, indexes and derivations of the quota rules, for the ledger.
import type { Recomputation, Schema } from "../model/records.js";
import { earlierMachines, restoredReservations } from "./backup/earlier-machines.js";
import { restores } from "./backup/restore.js";
import { bypasses } from "./bypass/bypasses.js";
import { clusters, clustersByName, confirmations } from "./clusters/clusters.js";
import { denials, denialsByTime, denialSizes } from "./decision/denials.js";
import { pendingMachines } from "./counting/pending-machines.js";
import { instanceTypes, type StoredType } from "./counting/instance-types.js";
import {
  departed,
  departedByLink,
  departedBySlotsEnd,
  departedByTime,
  departedWithoutNode,
} from "./counting/departed.js";
import { learn, resizeSlots, typeSightings } from "./counting/learning.js";
import { rejoin } from "./counting/machines.js";
import { usagesByLabel } from "./counting/selecting.js";
import { slices, slicesByNode } from "./counting/slices.js";
import { checkResources, nodeResources, typeResources } from "./validity/unknown-resources.js";
import { fleetSurges, surges } from "./decision/surge-records.js";
import { priceLists } from "./prices/price-list.js";
import { poolMachines } from "./nodepools/usage.js";
import {
  disruptedNodes,
  nodes,
  nodesByLink,
  nodesBySlotsEnd,
  nodesByStartEnd,
  nodeShapes,
  unsettledNodes,
  awaitedNodes,
} from "./counting/nodes.js";
import { inheritedQuotas, quotas, quotasByAwaited } from "./validity/quotas.js";
import {
  admittedByUid,
  endedByTime,
  givenBackBySerial,
  openByExpiry,
  openByNodeGroup,
  openReservations,
  slotSetsByAge,
  slotSetsByExpiry,
  reservations,
  slotSets,
} from "./reservations/reservations.js";
import { trimming } from "./reservations/trims.js";
import { coverages, coveragesByQuota, coveragesNotCurrent, fleetUsages, usages } from "./counting/usage.js";
import { validatorChanges, validators, validatorsByScope } from "./validity/validators.js";

/** `fleetSchema` has the derivations, since the order of its own and these matters. */
export const quotaSchema: Omit<Schema, "derivations"> = {
  tables: [
    clusters,
    confirmations,
    validators,
    validatorChanges,
    quotas,
    instanceTypes,
    priceLists,
    nodes,
    departed,
    slices,
    reservations,
    pendingMachines,
    surges,
    denials,
    usages,
    fleetUsages,
    coverages,
    bypasses,
    restores,
    earlierMachines,
  ],
  indexes: [
    clustersByName,
    validatorsByScope,
    inheritedQuotas,
    quotasByAwaited,
    usagesByLabel,
    nodesByLink,
    unsettledNodes,
    disruptedNodes,
    nodesBySlotsEnd,
    nodesByStartEnd,
    slicesByNode,
    departedByLink,
    departedByTime,
    departedWithoutNode,
    departedBySlotsEnd,
    givenBackBySerial,
    admittedByUid,
    openByExpiry,
    openByNodeGroup,
    trimming,
    endedByTime,
    slotSetsByAge,
    slotSetsByExpiry,
    denialsByTime,
    coveragesByQuota,
    coveragesNotCurrent,
    fleetSurges,
    restoredReservations,
  ],
  tallies: [
    nodeShapes,
    awaitedNodes,
    typeSightings,
    nodeResources,
    typeResources,
    poolMachines,
    slotSets,
    openReservations,
    denialSizes,
  ],
};

/** In the order in which they run. Usage needs no entry, since it follows from these. */
export const RECOMPUTATIONS: readonly Recomputation<unknown>[] = [
  {
    name: "instance-types",
    version: 1,
    table: instanceTypes,
    recompute: (draft, { cluster, name }: StoredType) => learn(draft, cluster, name),
  },
  { name: "node-shapes", version: 1, table: nodes, recompute: rejoin },
  { name: "slot-shapes", version: 1, table: reservations, recompute: resizeSlots },
  { name: "unknown-resources", version: 1, table: quotas, recompute: checkResources },
];
