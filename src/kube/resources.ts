import type { Kind, Observed } from "../quota/observed.js";
import { projectQuota } from "./capacity-quota.js";
import type { JsonObject } from "./fields.js";
import { projectNode, projectNodeClaim } from "./machine.js";

/** A kind of Kubernetes object that we read. */
export interface Resource {
  readonly kind: Kind;
  /** Empty for the core group. */
  readonly group: string;
  /** Those that we understand, best first. */
  readonly versions: readonly string[];
  readonly plural: string;
  /** Never throws. What is odd about the object shows in the result. */
  readonly project: (object: JsonObject) => Observed;
}

export const RESOURCES: readonly Resource[] = [
  {
    kind: "CapacityQuota",
    group: "autoscaling.x-k8s.io",
    versions: ["v1beta1", "v1alpha1"],
    plural: "capacityquotas",
    project: projectQuota,
  },
  {
    kind: "NodeClaim",
    group: "karpenter.sh",
    versions: ["v1"],
    plural: "nodeclaims",
    project: projectNodeClaim,
  },
  { kind: "Node", group: "", versions: ["v1"], plural: "nodes", project: projectNode },
];
