// The hub's objects, valid under upstream's CRDs. Each takes its place as "namespace/name".

export const SET_LABEL = "clusterset.multicluster.x-k8s.io";
export const OTHER_SET_LABEL = "multicluster.x-k8s.io/clusterset";

const CLUSTER_API = "cluster.x-k8s.io";
const INFRASTRUCTURE = "infrastructure.cluster.x-k8s.io";
const CAPACITY = "capacity.cluster-autoscaler.kubernetes.io/";
const SOME_TIME = "2026-01-01T00:00:00Z";

/** `owners` gives the name of each owner by its kind. */
function metadataOf(place, { labels, annotations, uid, deleting, owners }) {
  const [namespace, name] = place.split("/");
  const ownerReferences =
    owners &&
    Object.entries(owners).map(([kind, owner]) => ({
      apiVersion: `${CLUSTER_API}/v1beta2`,
      kind,
      name: owner,
      uid: `${kind}-${owner}`,
    }));
  const deletionTimestamp = deleting ? SOME_TIME : undefined;
  return { namespace, name, labels, annotations, uid, ownerReferences, deletionTimestamp };
}

/** From such as `{ Ready: "True" }`. */
function conditionsOf(statuses) {
  return Object.entries(statuses).map(([type, status]) => ({
    type,
    status,
    reason: "Tested",
    message: "as the test says",
    lastTransitionTime: SOME_TIME,
  }));
}

export function aNamespace(name, { set, labels, uid } = {}) {
  const metadata = { name, uid, labels: { ...(set && { [SET_LABEL]: set }), ...labels } };
  return { apiVersion: "v1", kind: "Namespace", metadata };
}

/** Healthy, unless `conditions` say otherwise. */
export function aProfile(
  place,
  {
    displayName,
    manager = "test",
    version,
    properties = {},
    conditions = { ControlPlaneHealthy: "True" },
    accessProviders,
    ...rest
  } = {},
) {
  return {
    apiVersion: "multicluster.x-k8s.io/v1alpha1",
    kind: "ClusterProfile",
    metadata: metadataOf(place, rest),
    spec: { displayName, clusterManager: { name: manager } },
    status: {
      conditions: conditionsOf(conditions),
      version: version && { kubernetes: version },
      properties: Object.entries(properties).map(([name, value]) => ({ name, value: String(value) })),
      accessProviders,
    },
  };
}

const HEALTHY = {
  v1beta1: { Ready: "True" },
  v1beta2: { ControlPlaneAvailable: "True", RemoteConnectionProbe: "True" },
};

/** Healthy, unless `conditions` say otherwise. `version` is its topology's; `running`, its control plane's. */
export function aCapiCluster(
  place,
  { api = "v1beta2", conditions = HEALTHY[api], version, running, ...rest } = {},
) {
  const ofClass = api === "v1beta1" ? { class: "test" } : { classRef: { name: "test" } };
  return {
    apiVersion: `${CLUSTER_API}/${api}`,
    kind: "Cluster",
    metadata: metadataOf(place, rest),
    spec: { paused: false, topology: version && { ...ofClass, version } },
    status: {
      conditions: conditionsOf(conditions),
      controlPlane: running && { versions: running.map((each) => ({ version: each, replicas: 1 })) },
    },
  };
}

function machineSpecOf(api, clusterName, kind, name) {
  const group =
    api === "v1beta1" ? { apiVersion: `${INFRASTRUCTURE}/v1beta1` } : { apiGroup: INFRASTRUCTURE };
  return { clusterName, bootstrap: { dataSecretName: "test" }, infrastructureRef: { ...group, kind, name } };
}

/**
 * `cluster` is a name in the same namespace; an API server requires it. `shape` has the annotations for
 * scaling from zero without their prefix, such as `{ cpu: 4, labels: "pool=a" }`.
 */
function aGroup(
  kind,
  place,
  {
    api = "v1beta2",
    cluster,
    replicas,
    ready = 0,
    shape = {},
    template = "test",
    zone,
    providerIDs,
    ...rest
  },
) {
  const annotations = Object.fromEntries(
    Object.entries(shape).map(([key, value]) => [CAPACITY + key, String(value)]),
  );
  const metadata = metadataOf(place, { annotations, ...rest });
  const labels = { group: metadata.name };
  return {
    apiVersion: `${CLUSTER_API}/${api}`,
    kind,
    metadata,
    spec: {
      clusterName: cluster,
      replicas,
      ...(kind === "MachinePool" ? { providerIDList: providerIDs } : { selector: { matchLabels: labels } }),
      template: {
        metadata: { labels },
        spec: { ...machineSpecOf(api, cluster, "TestMachineTemplate", template), failureDomain: zone },
      },
    },
    status: { readyReplicas: ready },
  };
}

export const aMachineDeployment = (place, options = {}) => aGroup("MachineDeployment", place, options);
export const aMachineSet = (place, options = {}) => aGroup("MachineSet", place, options);
export const aMachinePool = (place, options = {}) => aGroup("MachinePool", place, options);

/** `cluster` is a name in the same namespace; an API server requires it. `node` is its Node's name. */
export function aMachine(place, { api = "v1beta2", cluster, providerID, node, phase, ...rest } = {}) {
  const metadata = metadataOf(place, rest);
  return {
    apiVersion: `${CLUSTER_API}/${api}`,
    kind: "Machine",
    metadata,
    spec: { ...machineSpecOf(api, cluster, "TestMachine", metadata.name), providerID },
    status: { phase: phase ?? (node ? "Running" : "Provisioning"), nodeRef: node && { name: node } },
  };
}

/** `count` Machines called `place-0`, `place-1` and so on. */
export function someMachines(count, place, options = {}) {
  return Array.from({ length: count }, (_, index) => aMachine(`${place}-${index}`, options));
}

/** What a group's `template` names. Upstream has no CRD for it: each provider brings its own. */
export function aTemplate(place, capacity, nodeInfo) {
  return {
    apiVersion: `${INFRASTRUCTURE}/v1beta2`,
    kind: "TestMachineTemplate",
    metadata: metadataOf(place, {}),
    status: { capacity, nodeInfo },
  };
}
