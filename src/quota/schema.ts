// Lists the tables, indexes and derivations of the quota rules, for the ledger.
import type { Schema } from "../model/records.js";
import { deriveBlockedReplacements } from "./nodeclaims/replacement.js";
import { clusters, clustersByName, confirmations } from "./clusters/clusters.js";
import { denials, denialsByTime } from "./decision/denials.js";
import { slotsByAutoscaler } from "../explain/holders.js";
import { pendingMachines } from "./counting/pending-machines.js";
import { instanceTypes } from "./counting/instance-types.js";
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
  tallies: [nodeShapes, poolMachines, slotSets, slotsByAutoscaler, openReservations],
  derivations: [deriveUsage, deriveBlockedReplacements, mentionNames],
};
