import type { Schema } from "../model/records.js";
import { quotaSchema, SIZING, TOTALLING } from "../quota/schema.js";
import {
  askers,
  assignments,
  assignmentsByCluster,
  assignmentsByInventory,
  deriveAssignments,
} from "./assignments/records.js";
import { contacts, watching } from "./inventory/contacts.js";
import { entries, entriesByInventory, entryCounts } from "./inventory/entries.js";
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

/** The whole schema. The fleet's derivations come first, because they change the nodes that usage is derived from. */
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
  derivations: [deriveFleet, deriveAssignments, ...SIZING, deriveGroupsAgain, ...TOTALLING],
};
