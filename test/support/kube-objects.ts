// Objects that a real API server accepts, with upstream's CRDs or ours.

export const NODES = "/api/v1/nodes";
export const QUOTAS = "/apis/autoscaling.x-k8s.io/v1beta1/capacityquotas";
export const NODE_CLAIMS = "/apis/karpenter.sh/v1/nodeclaims";

export const CAPACITY = { cpu: "2", memory: "4Gi" };

export function nodeObject(name, labels = {}, spec = {}) {
  return { apiVersion: "v1", kind: "Node", metadata: { name, labels }, spec, status: { capacity: CAPACITY } };
}

/** `count` nodes called `prefix-0`, `prefix-1` and so on. */
export function nodeObjects(prefix, count, labels = {}) {
  return Array.from({ length: count }, (_, index) => nodeObject(`${prefix}-${index}`, labels));
}

export function quotaObject(name, resources, matchLabels = {}) {
  return {
    apiVersion: "autoscaling.x-k8s.io/v1beta1",
    kind: "CapacityQuota",
    metadata: { name },
    spec: { selector: { matchLabels }, limits: { resources } },
  };
}

export function nodeClaimObject(name, labels = {}) {
  return {
    apiVersion: "karpenter.sh/v1",
    kind: "NodeClaim",
    metadata: { name, labels },
    spec: { nodeClassRef: { group: "example.com", kind: "NodeClass", name: "default" }, requirements: [] },
  };
}
