// Karpenter's NodePools, and the keys of `spec.limits` that are ours.
import { BYPASS, NODE_POOL } from "../../model/names.js";
import { formatResources, type Resources } from "../../model/resources.js";
import type { PoolLimits } from "../../quota/nodepools/limits.js";
import type { NodePool } from "../../quota/nodepools/room.js";
import { FIELD_MANAGER } from "../field-manager.js";
import { Field, type JsonObject } from "../fields.js";
import { projectResources } from "../machine.js";
import { claimOf } from "./node-claim.js";

export const NODE_POOLS = { group: "karpenter.sh", versions: ["v1"], plural: "nodepools" };

export interface StoredPool extends NodePool, PoolLimits {
  readonly uid: string;
  readonly resourceVersion: string;
  /** Its claims are not sent to the webhooks. */
  readonly isBypassed: boolean;
  /** The keys of `spec.limits` that we have applied, including any that another manager owns too. */
  readonly applied: readonly string[];
}

export function projectNodePool(object: JsonObject): StoredPool {
  const root = new Field(object);
  const [metadata, spec] = [root.at("metadata"), root.at("spec")];
  const name = metadata.at("name").text();
  const ofClaims = spec.at("template").at("metadata");
  const template = claimOf({
    metadata: {
      labels: { ...Object.fromEntries(ofClaims.at("labels").textMap()), [NODE_POOL]: name },
      annotations: ofClaims.at("annotations").value,
    },
    spec: spec.at("template").at("spec").value,
  });

  const managers = metadata.at("managedFields").items();
  const applied = managers.filter(isOurs).flatMap(limitKeysOf);
  const ofOthers = managers.filter((entry) => !isOurs(entry)).flatMap(limitKeysOf);
  const isOnlyOurs = (key: string) => applied.includes(key) && !ofOthers.includes(key);
  const limits = [...projectResources(spec.at("limits"))];
  return {
    name,
    uid: metadata.at("uid").text(),
    resourceVersion: metadata.at("resourceVersion").text(),
    template,
    isStatic: !spec.at("replicas").missing,
    isBypassed: template.shape.labels.has(BYPASS) || template.shape.undecided.has(BYPASS),
    applied,
    ours: new Map(limits.filter(([key]) => isOnlyOurs(key))),
    theirs: new Map(limits.filter(([key]) => !isOnlyOurs(key))),
  };
}

function isOurs(entry: Field): boolean {
  return entry.at("manager").text() === FIELD_MANAGER && entry.at("operation").text() === "Apply";
}

function limitKeysOf(entry: Field): string[] {
  const keys = entry.at("fieldsV1").at("f:spec").at("f:limits").entries();
  return keys.flatMap(([key]) => (key.startsWith("f:") ? key.slice(2) : []));
}

/** For server-side apply, which removes any key of ours that is left out. The uid keeps it from recreating a pool. */
export function limitsPatch(
  { name, uid }: StoredPool,
  limits: Resources,
): { path: string; object: JsonObject } {
  return {
    path: `/apis/karpenter.sh/v1/nodepools/${name}`,
    object: {
      apiVersion: "karpenter.sh/v1",
      kind: "NodePool",
      metadata: { name, uid },
      ...(limits.size > 0 && { spec: { limits: formatResources(limits) } }),
    },
  };
}

/** A merge patch that removes our keys, unless the pool has changed since. */
export function limitsRemoval({ resourceVersion, ours }: StoredPool): JsonObject {
  const limits = Object.fromEntries(Array.from(ours.keys(), (resource) => [resource, null]));
  return { metadata: { resourceVersion }, spec: { limits } };
}
