// Lists the tables, indexes and derivations of the quota rules, for the ledger.
import type { Recomputation, Schema } from "../model/records.js";
import { deriveBlockedReplacements } from "./nodeclaims/replacement.js";
import { clusters, clustersByName, confirmations } from "./clusters/clusters.js";
import { denials, denialsByTime } from "./decision/denials.js";
import { pendingMachines } from "./counting/pending-machines.js";
import { instanceTypes } from "./counting/instance-types.js";
import { putNode } from "./counting/machines.js";
import { surges } from "./decision/surge-records.js";
import { mentionNames } from "./clusters/naming.js";
import { poolMachines } from "./nodepools/usage.js";
import {
  disruptedNodes,
  nodes,
  nodesByLink,
  nodesByStandInEnd,
  nodesByStandInSerial,
  nodeShapes,
  unsizedNodes,
} from "./counting/nodes.js";
import { inheritedQuotas, quotas, quotasByAwaited } from "./validity/quotas.js";
import {
  admittedByUid,
  endedByTime,
  openByExpiry,
  openByNodeGroup,
  openReservations,
  slotSetsByAge,
  slotSetsByExpiry,
  reservations,
  slotSets,
} from "./reservations/reservations.js";
import { trimming } from "./reservations/trims.js";
import { deriveUsage, usages } from "./counting/usage.js";
import { validators, validatorsByScope } from "./validity/validators.js";

export const quotaSchema: Schema = {
  tables: [
    clusters,
    confirmations,
    validators,
    quotas,
    instanceTypes,
    nodes,
    reservations,
    pendingMachines,
    surges,
    denials,
    usages,
  ],
  indexes: [
    clustersByName,
    validatorsByScope,
    inheritedQuotas,
    quotasByAwaited,
    nodesByLink,
    unsizedNodes,
    disruptedNodes,
    nodesByStandInEnd,
    nodesByStandInSerial,
    admittedByUid,
    openByExpiry,
    openByNodeGroup,
    trimming,
    endedByTime,
    slotSetsByAge,
    slotSetsByExpiry,
    denialsByTime,
  ],
  tallies: [nodeShapes, poolMachines, slotSets, openReservations],
  derivations: [deriveUsage, deriveBlockedReplacements, mentionNames],
};

/** In the order in which they run. Usage needs no entry of its own for this one, since it follows the nodes. */
export const RECOMPUTATIONS: readonly Recomputation<unknown>[] = [
  // Version 1: a launched NodeClaim counts at least at the size of its instance type.
  { name: "node-shapes", version: 1, table: nodes, recompute: putNode },
];
