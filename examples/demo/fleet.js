// The demo's made-up fleet, as files for the service to follow.
import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

const GPU = "nvidia.com/gpu";

export const TYPES = {
  "standard-8": { hourly: 0.38, capacity: { cpu: "8", memory: "32Gi" } },
  "memory-16": { hourly: 1.06, capacity: { cpu: "16", memory: "128Gi" } },
  "gpu-8": { hourly: 24.5, capacity: { cpu: "96", memory: "1Ti", [GPU]: "8" } },
};

/** Each has its title, its Kubernetes version, and the CPUs that its own quota allows to nodes without GPUs. */
const CLUSTERS = {
  "eu/prod": ["Frankfurt", "v1.34.1", 304],
  "eu/staging": ["Paris", "v1.35.0", 64],
  "us/prod": ["Virginia", "v1.34.1", 384],
  "us/research": ["Oregon", "v1.33.4", 128],
};

/** Writes JSON in one step, so that the service never reads half of it. */
export function write(file, content) {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(`${file}.new`, JSON.stringify(content));
  renameSync(`${file}.new`, file);
}

function aFleetQuota(name, spec) {
  return { apiVersion: "quorate.dev/v1alpha1", kind: "FleetQuota", metadata: { name }, spec };
}

function aProfile([place, [displayName, kubernetes]]) {
  const [namespace, name] = place.split("/");
  return {
    apiVersion: "multicluster.x-k8s.io/v1alpha1",
    kind: "ClusterProfile",
    metadata: { namespace, name, labels: { "quorate.dev/simulated": "true" } },
    spec: { displayName, clusterManager: { name: "simulation" } },
    status: { version: { kubernetes }, conditions: [{ type: "ControlPlaneHealthy", status: "True" }] },
  };
}

/** Gives the service's flags. */
export function writeFleet(folder) {
  const path = (...names) => join(folder, ...names);
  const inference = {
    selector: { matchLabels: { team: "inference" } },
    guaranteed: { resources: { [GPU]: 24 } },
  };
  write(path("fleet", "hub.json"), [
    ...Object.entries(CLUSTERS).map(aProfile),
    aFleetQuota("gpus", {
      limits: { resources: { [GPU]: 64 } },
      shares: [{ name: "inference", ...inference }],
    }),
    aFleetQuota("budget", { limits: { resources: { "quorate.dev/hourly-cost": 400 } } }),
  ]);
  for (const [name, [, , cpu]] of Object.entries(CLUSTERS)) {
    write(path("fleet", "members", name, "quota.json"), {
      apiVersion: "autoscaling.x-k8s.io/v1beta1",
      kind: "CapacityQuota",
      metadata: { name: "general" },
      spec: {
        selector: {
          matchExpressions: [
            { key: "node.kubernetes.io/instance-type", operator: "NotIn", values: ["gpu-8"] },
          ],
        },
        limits: { resources: { cpu, memory: `${cpu * 6}Gi` } },
      },
    });
  }

  const types = Object.entries(TYPES);
  write(
    path("types.json"),
    types.map(([name, { capacity }]) => ({ name, capacity })),
  );
  write(path("prices.json"), {
    currency: "USD",
    prices: types.map(([instanceType, { hourly }]) => ({ instanceType, hourly })),
  });
  return [
    ...["--instance-types", path("types.json"), "--prices", path("prices.json")],
    ...["--report-label", "team"],
  ];
}
