import type { Recomputation, Schema } from "../model/records.js";
import { removeUnlistedQuotas } from "../quota/backup/restore.js";
import { mentionNames } from "../quota/clusters/naming.js";
import { deriveTypes } from "../quota/counting/learning.js";
import { deriveUsage, recountChangedQuotas } from "../quota/counting/totals.js";
import { deriveAdmittedSlots } from "../quota/nodeclaims/admitted-slots.js";
import { deriveBlockedReplacements } from "../quota/nodeclaims/replacement.js";
import { deriveFills } from "../quota/reservations/filling.js";
import { quotaSchema, RECOMPUTATIONS } from "../quota/schema.js";
import { deriveUnknownResources } from "../quota/validity/unknown-resources.js";
import {
  askers,
  assignments,
  assignmentsByCluster,
  assignmentsByInventory,
  deriveAssignments,
} from "./assignments/records.js";
import { contacts, contactsByChange, watching } from "./inventory/contacts.js";
import { deriveEntry, entries, entriesByInventory, entryCounts, type Entry } from "./inventory/entries.js";
import { deriveGroupsAgain, groups, groupsByCluster, groupsByCountsIn } from "./cluster-api/groups.js";
import { siblingSightings } from "./cluster-api/group-shape.js";
import { dependants, hubObjects } from "./hub-objects.js";
import { inventories } from "./inventory/inventories.js";
import {
  impliedMachines,
  machineCounts,
  machines,
  machinesByCluster,
  machinesByGroup,
} from "./cluster-api/machines.js";
import { scaleUps, scaleUpsByEnd } from "./cluster-api/scale-ups.js";
import { deriveFleet } from "./derive.js";
import { deriveCoverage } from "./quotas/coverage.js";
import { deriveFleetTotals } from "./quotas/totals.js";
import { mentionFleetQuotas } from "./quotas/visibility.js";

/** The whole schema. */
export const fleetSchema: Schema = {
  tables: [
    hubObjects,
    watching,
    contacts,
    inventories,
    entries,
    groups,
    scaleUps,
    machines,
    assignments,
    ...quotaSchema.tables,
  ],
  indexes: [
    dependants,
    contactsByChange,
    entriesByInventory,
    groupsByCluster,
    groupsByCountsIn,
    machinesByCluster,
    machinesByGroup,
    impliedMachines,
    scaleUpsByEnd,
    askers,
    assignmentsByCluster,
    assignmentsByInventory,
    ...quotaSchema.indexes,
  ],
  tallies: [entryCounts, machineCounts, siblingSightings, ...quotaSchema.tallies],
  derivations: [
    deriveFleet,
    deriveAssignments,
    removeUnlistedQuotas,
    // Which slot a node may fill depends on the limits, so a changed quota is counted once before that is decided.
    recountChangedQuotas,
    deriveCoverage,
    // What each machine and slot counts as.
    deriveAdmittedSlots,
    deriveFills,
    deriveTypes,
    deriveGroupsAgain,
    // The totals.
    deriveUsage,
    recountChangedQuotas,
    deriveCoverage,
    deriveFleetTotals,
    deriveUnknownResources,
    deriveBlockedReplacements,
    mentionNames,
    mentionFleetQuotas,
  ],
};

/** All of them, in the order in which they run. */
export const FLEET_RECOMPUTATIONS: readonly Recomputation<unknown>[] = [
  ...RECOMPUTATIONS,
  {
    name: "entries",
    version: 1,
    table: entries,
    recompute: (draft, { name }: Entry) => deriveEntry(draft, name),
  },
];
