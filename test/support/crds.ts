// Upstream's definition of a kind when a copy lies beside the repository, and otherwise a stand-in with
// the same names, versions and subresources, and no validation.
import { existsSync, readFileSync } from "node:fs";
import { load } from "js-yaml";

const UPSTREAM = new URL("../../../shared/data/crds/", import.meta.url);

const SCALE = { scale: { specReplicasPath: ".spec.replicas", statusReplicasPath: ".status.replicas" } };
const CLUSTER_API = { group: "cluster.x-k8s.io", versions: ["v1beta1", "v1beta2"] };

const ANY = { type: "object", "x-kubernetes-preserve-unknown-fields": true };
/** Conditions are keyed by type, or server-side apply would replace them all. */
const STATUS = {
  ...ANY,
  properties: {
    conditions: {
      type: "array",
      "x-kubernetes-list-type": "map",
      "x-kubernetes-list-map-keys": ["type"],
      items: { ...ANY, required: ["type"], properties: { type: { type: "string" } } },
    },
  },
};

/** The last version is the stored one. */
const KINDS = {
  CapacityQuota: { group: "autoscaling.x-k8s.io", versions: ["v1alpha1", "v1beta1"], scope: "Cluster" },
  NodeClaim: { group: "karpenter.sh", versions: ["v1"], scope: "Cluster" },
  NodePool: { group: "karpenter.sh", versions: ["v1"], scope: "Cluster" },
  ClusterProfile: { group: "multicluster.x-k8s.io", versions: ["v1alpha1"] },
  Cluster: CLUSTER_API,
  MachineDeployment: { ...CLUSTER_API, more: SCALE },
  MachineSet: { ...CLUSTER_API, more: SCALE },
  MachinePool: { ...CLUSTER_API, more: SCALE },
  Machine: CLUSTER_API,
  TestMachineTemplate: { group: "infrastructure.cluster.x-k8s.io", versions: ["v1beta2"] },
};

export const ALL_CRDS = Object.keys(KINDS);

/** Kinds that only some tests need. */
const OTHER_KINDS = {
  Application: { group: "argoproj.io", versions: ["v1alpha1"] },
  ApplicationSet: { group: "argoproj.io", versions: ["v1alpha1"] },
  KWOKNodeClass: { group: "karpenter.kwok.sh", versions: ["v1alpha1"], scope: "Cluster" },
};

/** Right for every kind that the tests use. */
export function pluralOf(kind) {
  return kind.toLowerCase() + (kind.endsWith("s") ? "es" : "s");
}

const FLEET_QUOTA = new URL("../../deploy/crds/quorate.dev_fleetquotas.yaml", import.meta.url);

export function crdOf(kind) {
  if (kind === "FleetQuota") return load(readFileSync(FLEET_QUOTA, "utf8"));
  const { group, versions, scope = "Namespaced", more } = KINDS[kind] ?? OTHER_KINDS[kind];
  const plural = pluralOf(kind);
  const file = new URL(`${group}_${plural}.yaml`, UPSTREAM);
  if (existsSync(file)) return load(readFileSync(file, "utf8"));

  const version = (name) => ({
    name,
    served: true,
    storage: name === versions.at(-1),
    subresources: { status: {}, ...more },
    schema: {
      openAPIV3Schema: { ...ANY, properties: kind === "CapacityQuota" ? { status: STATUS } : undefined },
    },
  });
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.${group}` },
    spec: { group, scope, names: { kind, plural }, versions: versions.map(version) },
  };
}
