// The short-lived CapacityQuotas that trim a scale-up of Cluster Autoscaler.
import { isTrimQuota, TRIM_LABEL, type TrimQuota } from "../quota/reservations/trims.js";
import type { ObservedQuota } from "../quota/observed.js";
import type { JsonObject } from "./fields.js";

/** The autoscaler enforces a quota only while its condition is True. Version 1.36 calls it "Valid". */
const VALID = ["cluster-autoscaler.kubernetes.io/valid", "Valid"];

export interface StoredTrim {
  readonly nodes: number;
  readonly isValid: boolean;
}

/** Undefined for a user's quota. */
export function storedTrimOf(quota: ObservedQuota): StoredTrim | undefined {
  if (!isTrimQuota(quota)) return undefined;
  const isValid = quota.conditions.some(({ type, holds }) => holds && VALID.includes(type));
  return { nodes: Number(quota.spec.limits.get("nodes")), isValid };
}

/** `collection` is the path of CapacityQuotas, at the version that the cluster serves. */
export function trimObject(
  collection: string,
  { name, reservation, selector, nodes }: TrimQuota,
): JsonObject {
  return {
    apiVersion: collection.split("/").slice(2, 4).join("/"),
    kind: "CapacityQuota",
    metadata: { name, labels: { [TRIM_LABEL]: reservation } },
    spec: { selector: { matchExpressions: selector }, limits: { resources: { nodes } } },
  };
}
