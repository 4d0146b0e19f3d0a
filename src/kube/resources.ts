// The kinds of Kubernetes object that we read, with their API paths and the functions that read them.
import { GROUP_KINDS, type HubObject } from "../fleet/observed.js";
import type { Observed } from "../quota/observed.js";
import { projectAssignment } from "./assignments/assignment.js";
import { projectQuota, projectWrittenQuota } from "./capacity-quota.js";
import { CLUSTER_API, projectCluster, projectGroup, projectMachine } from "./cluster-api.js";
import type { JsonObject } from "./fields.js";
import { projectFleetQuota } from "./fleet-quota.js";
import { projectClusterProfile, projectNamespace } from "./hub.js";
import { projectNode, projectNodeClaim } from "./machine.js";
import { projectSlice } from "./resource-slice.js";

/** A kind of Kubernetes object that we read. */
export interface Resource<O extends Observed | HubObject = Observed> {
  readonly kind: O["kind"];
  /** Empty for the core group. */
  readonly group: string;
  /** Those that we understand, best first. */
  readonly versions: readonly string[];
  readonly plural: string;
  /** Never throws. Malformed fields are reported in the result. */
  readonly project: (object: JsonObject) => O;
  /** For an object from a file, if that is read more strictly. */
  readonly projectWritten?: (object: JsonObject) => O;
}

export const CAPACITY_QUOTAS: Resource = {
  kind: "CapacityQuota",
  group: "autoscaling.x-k8s.io",
  versions: ["v1beta1", "v1alpha1"],
  plural: "capacityquotas",
  project: projectQuota,
  projectWritten: projectWrittenQuota,
};

/** Read only from the hub. */
export const FLEET_QUOTAS: Resource = {
  kind: "FleetQuota",
  group: "quorate.dev",
  versions: ["v1alpha1"],
  plural: "fleetquotas",
  project: projectFleetQuota,
};

export const NODE_CLAIMS: Resource = {
  kind: "NodeClaim",
  group: "karpenter.sh",
  versions: ["v1"],
  plural: "nodeclaims",
  project: projectNodeClaim,
};

/** What is read of every cluster. */
export const RESOURCES: readonly Resource[] = [
  CAPACITY_QUOTAS,
  NODE_CLAIMS,
  { kind: "Node", group: "", versions: ["v1"], plural: "nodes", project: projectNode },
  {
    kind: "ResourceSlice",
    group: "resource.k8s.io",
    versions: ["v1", "v1beta2", "v1beta1", "v1alpha3"],
    plural: "resourceslices",
    project: projectSlice,
  },
];

function ofClusterApi(
  kind: HubObject["kind"],
  project: (object: JsonObject) => HubObject,
): Resource<HubObject> {
  return {
    kind,
    group: CLUSTER_API,
    versions: ["v1beta2", "v1beta1"],
    plural: `${kind.toLowerCase()}s`,
    project,
  };
}

export const NAMESPACES: Resource<HubObject> = {
  kind: "Namespace",
  group: "",
  versions: ["v1"],
  plural: "namespaces",
  project: projectNamespace,
};

export const ASSIGNMENTS: Resource<HubObject> = {
  kind: "ServiceClusterAssignment",
  group: "quorate.dev",
  versions: ["v1alpha1"],
  plural: "serviceclusterassignments",
  project: projectAssignment,
};

/** The kinds that are read only from the hub. */
export const HUB_RESOURCES: readonly Resource<HubObject>[] = [
  NAMESPACES,
  {
    kind: "ClusterProfile",
    group: "multicluster.x-k8s.io",
    // Both show the same objects, but only the older has `credentialProviders`, which some managers still write.
    versions: ["v1alpha1", "v1alpha2"],
    plural: "clusterprofiles",
    project: projectClusterProfile,
  },
  ofClusterApi("Cluster", projectCluster),
  ...GROUP_KINDS.map((kind) => ofClusterApi(kind, (object) => projectGroup(kind, object))),
  ofClusterApi("Machine", projectMachine),
  ASSIGNMENTS,
];

/** Whether this is an infrastructure provider's template for machines. Each provider has kinds of its own. */
export function isTemplate(group: string, kind: string): boolean {
  return group === `infrastructure.${CLUSTER_API}` && /^[A-Za-z0-9]{1,48}Machine(Template|Pool)$/.test(kind);
}
