import type { Schema } from "../model/records.js";
import { deriveBlockedReplacements } from "./admission/replacement.js";
import { clusters, clustersByName, confirmations } from "./clusters.js";
import { denials, denialsByTime } from "./denials.js";
import { slotsByAutoscaler } from "./holders.js";
import { holds } from "./holds.js";
import { instanceTypes } from "./instance-types.js";
import { loans } from "./loans.js";
import { mentionNames } from "./naming.js";
import { poolMachines } from "./node-pools/usage.js";
import {
  disruptedNodes,
  nodes,
  nodesByLink,
  nodesByStandInEnd,
  nodesByStandInSerial,
  nodeShapes,
  unsizedNodes,
} from "./nodes.js";
import { inheritedQuotas, quotas, quotasByAwaited } from "./quotas.js";
import {
  admittedByUid,
  endedByTime,
  openByExpiry,
  openByNodeGroup,
  openReservations,
  poolsByAge,
  poolsByExpiry,
  reservations,
  slotPools,
} from "./reservations.js";
import { trimming } from "./trims.js";
import { keepUsage, usages } from "./usage.js";
import { validators, validatorsByScope } from "./validators.js";

export const quotaSchema: Schema = {
  tables: [
    clusters,
    confirmations,
    validators,
    quotas,
    instanceTypes,
    nodes,
    reservations,
    holds,
    loans,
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
    poolsByAge,
    poolsByExpiry,
    denialsByTime,
  ],
  tallies: [nodeShapes, poolMachines, slotPools, slotsByAutoscaler, openReservations],
  upkeep: [keepUsage, deriveBlockedReplacements, mentionNames],
};
