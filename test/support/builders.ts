// Kubernetes objects and requests, with only what a story needs spelt out.

export const TYPE = "node.kubernetes.io/instance-type";
export const ZONE = "topology.kubernetes.io/zone";
export const GPU = "nvidia.com/gpu";

function metadataOf(name, { labels, reservation, deleting, uid, generation }) {
  return {
    name,
    labels,
    uid,
    generation,
    annotations: reservation && { "quorate.dev/reservation": reservation },
    deletionTimestamp: deleting ? "2026-01-01T00:00:00Z" : undefined,
  };
}

/** `select` is short for `selector.matchLabels`. */
export function aQuota(
  name,
  resources,
  { select, selector = { matchLabels: select }, conditions, ...rest } = {},
) {
  return {
    apiVersion: "autoscaling.x-k8s.io/v1beta1",
    kind: "CapacityQuota",
    metadata: metadataOf(name, rest),
    spec: { selector, limits: { resources } },
    status: { conditions },
  };
}

/** A share is `{ name, guaranteed, select, clusters }`, with `guaranteed` as plain amounts. */
export function aFleetQuota(name, resources, { clusters, shares, requireCurrent, ...rest } = {}) {
  const quota = aQuota(name, resources, rest);
  const written = shares?.map(({ guaranteed, select, ...share }) => ({
    ...share,
    selector: select && { matchLabels: select },
    guaranteed: { resources: guaranteed },
  }));
  const spec = { ...quota.spec, clusters, shares: written, requireCurrent };
  return { ...quota, apiVersion: "quorate.dev/v1alpha1", kind: "FleetQuota", spec };
}

export function aNode(name, { capacity = { cpu: 4 }, providerID, taints, owner, ...rest } = {}) {
  return {
    apiVersion: "v1",
    kind: "Node",
    metadata: { ...metadataOf(name, rest), ownerReferences: owner && [{ kind: "NodeClaim", name: owner }] },
    spec: { providerID, taints },
    status: { capacity },
  };
}

export function someNodes(count, options = {}, prefix = "node") {
  return Array.from({ length: count }, (_, index) => aNode(`${prefix}-${index}`, options));
}

/** Launched if it has a `capacity`. `oneOf` gives the values that each label may get. */
export function aClaim(name, { capacity, providerID, nodeName, requests, oneOf = {}, ...rest } = {}) {
  const requirements = Object.entries(oneOf).map(([key, values]) => ({ key, operator: "In", values }));
  return {
    apiVersion: "karpenter.sh/v1",
    kind: "NodeClaim",
    metadata: metadataOf(name, rest),
    spec: { requirements, resources: { requests } },
    status: { capacity, providerID, nodeName },
  };
}

export function textValues(amounts) {
  return Object.fromEntries(Object.entries(amounts).map(([resource, amount]) => [resource, String(amount)]));
}

export function anAsk(count, { labels, capacity = { cpu: 4 }, undecided = {}, ...rest } = {}) {
  const undecidedLabels = Object.entries(undecided).map(([key, values]) => ({ key, values }));
  return { count, node: { labels, capacity: textValues(capacity), undecidedLabels }, ...rest };
}

export function aPolicy(name, policy, more = {}) {
  return { cluster: "*", name, kind: { case: "policy", value: policy }, ...more };
}

export function aReporter(name, more = {}) {
  return { cluster: "*", name, kind: { case: "reporting", value: {} }, ...more };
}

export function aConditionReader(name, type, more = {}) {
  return { cluster: "*", name, kind: { case: "fromCondition", value: { type } }, ...more };
}

/** A ResourceSlice of NVIDIA's driver. `devices` is a number of whole GPUs, or each device's attributes. */
export function aSlice(name, nodeName, devices, { driver = "gpu.nvidia.com", generation = 1, of = 1 } = {}) {
  const all = Array.isArray(devices)
    ? devices
    : Array.from({ length: devices }, (_, at) => ({ type: "gpu", uuid: `GPU-${name}-${at}` }));
  const typed = (attributes) =>
    Object.fromEntries(Object.entries(attributes).map(([key, string]) => [key, { string }]));
  return {
    apiVersion: "resource.k8s.io/v1",
    kind: "ResourceSlice",
    metadata: { name },
    spec: {
      driver,
      nodeName,
      pool: { name: nodeName ?? "shared", generation, resourceSliceCount: of },
      devices: all.map((attributes, at) => ({ name: `${name}-${at}`, attributes: typed(attributes) })),
    },
  };
}
