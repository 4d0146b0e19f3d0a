// Nodes as a cloud's kubelets report them, in 50 pools and three zones, and quotas over those pools.
import { randomUUID } from "node:crypto";
import { anAsk, TYPE, ZONE } from "../../test/support/builders.js";
import { quotaObject } from "../../test/support/kube-objects.js";
import { range } from "./rig.js";

const POOL = "karpenter.sh/nodepool";
const TIME = "2026-01-01T00:00:00Z";
const CAPACITY = {
  cpu: "8",
  memory: "32386400Ki",
  "ephemeral-storage": "104845292Ki",
  pods: "58",
  "hugepages-1Gi": "0",
  "hugepages-2Mi": "0",
};

const poolLabels = (index) => ({
  [POOL]: `pool-${index % 50}`,
  [TYPE]: `m${index % 50}.2xlarge`,
  [ZONE]: `eu-west-1${"abc"[index % 3]}`,
});

export const someQuotas = () =>
  range(100, (index) =>
    quotaObject(`quota-${index}`, { cpu: 1e7, nodes: 1e6 }, { [POOL]: `pool-${index % 50}` }),
  );

/** Two of those quotas select it. */
export const ASK = anAsk(1, { labels: poolLabels(1), capacity: { cpu: 8, memory: "32Gi" } });

/** With only what the service reads. */
export function aLeanNode(index) {
  const name = `ip-10-${index >> 16}-${(index >> 8) & 255}-${index & 255}.eu-west-1.compute.internal`;
  const described = range(14, (each) => [`karpenter.k8s.aws/instance-fact-${each}`, `value-${index % 50}`]);
  const labels = {
    ...poolLabels(index),
    ...Object.fromEntries(described),
    "kubernetes.io/hostname": name,
    "kubernetes.io/arch": "amd64",
    "kubernetes.io/os": "linux",
  };
  const providerID = `aws:///${labels[ZONE]}/i-${index.toString(16).padStart(17, "0")}`;
  return {
    apiVersion: "v1",
    kind: "Node",
    metadata: { name, uid: randomUUID(), labels },
    spec: { providerID },
    status: { capacity: CAPACITY },
  };
}

/** About 8 KB of JSON. */
export function aFullNode(index) {
  const node = aLeanNode(index);
  const { name, labels } = node.metadata;
  const condition = (type) => ({
    type,
    status: "False",
    reason: `KubeletHasNo${type}`,
    message: `kubelet has no ${type}`,
    lastHeartbeatTime: TIME,
    lastTransitionTime: TIME,
  });
  const image = (each) => ({
    names: [
      `example.com/team/image-${each}@sha256:${String(each).padEnd(64, "a")}`,
      `example.com/team/image-${each}:v1.2.3`,
    ],
    sizeBytes: 123456789,
  });
  const owned = (keys) => Object.fromEntries(keys.map((key) => [`f:${key}`, {}]));
  const managed = (manager, fieldsV1) => ({
    manager,
    operation: "Update",
    apiVersion: "v1",
    time: TIME,
    fieldsType: "FieldsV1",
    fieldsV1,
  });
  return {
    ...node,
    metadata: {
      ...node.metadata,
      resourceVersion: String(1e6 + index),
      creationTimestamp: TIME,
      annotations: {
        "node.alpha.kubernetes.io/ttl": "0",
        "volumes.kubernetes.io/controller-managed-attach-detach": "true",
      },
      managedFields: [
        managed("kubelet", { "f:metadata": { "f:labels": owned(Object.keys(labels)) } }),
        managed("kubelet", { "f:status": { "f:capacity": owned(Object.keys(CAPACITY)), "f:images": {} } }),
      ],
    },
    status: {
      capacity: CAPACITY,
      allocatable: CAPACITY,
      conditions: ["MemoryPressure", "DiskPressure", "PIDPressure", "Ready"].map(condition),
      addresses: ["InternalIP", "InternalDNS", "Hostname"].map((type) => ({ type, address: name })),
      nodeInfo: {
        machineID: randomUUID(),
        systemUUID: randomUUID(),
        bootID: randomUUID(),
        kernelVersion: "6.1.0",
        osImage: "Linux",
        containerRuntimeVersion: "containerd://2.0.0",
        kubeletVersion: "v1.34.0",
        kubeProxyVersion: "",
        operatingSystem: "linux",
        architecture: "amd64",
      },
      images: range(20, image),
    },
  };
}
