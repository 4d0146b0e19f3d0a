// How a machine shows in its cluster. A new Node may lack three pieces: what the cloud's controller adds, the
// labels that other controllers add, and its devices.
import { GPU, quantities, REGION, RESERVATION, TYPE, ZONE } from "./cloud.js";

export const PIECES = { cloud: "provider id, type and zone", labels: "other labels", devices: "GPUs" };

const SHARES_OF_A_GPU = 4;

export const providerIdOf = ({ name }) => `cloud:///machines/${name}`;
export const deletionOf = ({ draining }) => (draining ? "2026-01-01T00:00:00Z" : undefined);

export function nodeObjects(machine, { devices, familyKey }) {
  const { name, node, size, namesIt, grant } = machine;
  if (!node) return [];
  const has = (piece) => !node.lacks.includes(piece);
  const gpus = has("devices") ? size[GPU] : 0;
  const isShared = gpus > 0 && devices === "time-slicing";
  const listed = devices === "slices" ? 0 : gpus * (isShared ? SHARES_OF_A_GPU : 1);

  const labels = { "kubernetes.io/hostname": name, ...(isShared && sharingLabels(gpus)) };
  for (const key in machine.labels) {
    // A provider hands the labels of a type to the kubelet, but Karpenter may copy them from the claim later.
    const isKubelets = key === familyKey && !machine.claim;
    if (isKubelets || has([TYPE, ZONE, REGION].includes(key) ? "cloud" : "labels"))
      labels[key] = machine.labels[key];
  }
  // Karpenter finds a claim's Node by its provider id, and then gives it the claim's annotations.
  const claim = has("cloud") && has("labels") ? machine.claim : undefined;
  const metadata = {
    name,
    uid: node.uid,
    labels,
    creationTimestamp: node.creationTimestamp,
    deletionTimestamp: machine.claim && deletionOf(machine),
    annotations:
      claim?.metadata.annotations ?? (namesIt ? { [RESERVATION]: grant.reservation.name } : undefined),
    ownerReferences: claim && [
      { apiVersion: claim.apiVersion, kind: "NodeClaim", name: claim.metadata.name },
    ],
  };
  const spec = {
    providerID: has("cloud") ? providerIdOf(machine) : undefined,
    taints: machine.claim && !claim ? [{ key: "karpenter.sh/unregistered", effect: "NoExecute" }] : undefined,
  };
  const capacity = machine.advertises ?? quantities({ cpu: size.cpu, memory: size.memory, [GPU]: listed });
  if (node.plugInIsDown && listed > 0) capacity[GPU] = "0";
  const object = { apiVersion: "v1", kind: "Node", metadata, spec, status: { capacity } };
  return gpus > 0 && ["slices", "both"].includes(devices) ? [object, sliceOf(machine)] : [object];
}

function sharingLabels(gpus) {
  return {
    [`${GPU}.count`]: String(gpus),
    [`${GPU}.replicas`]: String(SHARES_OF_A_GPU),
    [`${GPU}.sharing-strategy`]: "time-slicing",
  };
}

function sliceOf({ name, node, size }) {
  const gpu = (_, index) => ({ name: `gpu-${index}`, attributes: { type: { string: "gpu" } } });
  return {
    apiVersion: "resource.k8s.io/v1",
    kind: "ResourceSlice",
    metadata: { name: `${name}-gpus`, uid: `${node.uid}-gpus` },
    spec: {
      driver: "gpu.nvidia.com",
      nodeName: name,
      pool: { name, generation: 1, resourceSliceCount: 1 },
      devices: Array.from({ length: size[GPU] }, gpu),
    },
  };
}
