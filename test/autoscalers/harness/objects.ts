// The pools, groups and workloads of the stories.
import { textValues, TYPE } from "../../support/builders.js";
import { CAPACITY_TYPE } from "../../support/stand-ins/karpenter.js";
import { CPU_TYPES, labelsOf, typeNamed, ZONES } from "./instance-types.js";

/** Pods select by this label, so that only one autoscaler answers each. */
const OWNER = "example.com/autoscaler";
export const KARPENTER = { [OWNER]: "karpenter" };
export const CLUSTER_AUTOSCALER = { [OWNER]: "cluster-autoscaler" };

export function aNodeClass(bootMs) {
  const ready = { type: "Ready", status: "True", reason: "Ready", message: "", observedGeneration: 1 };
  return {
    apiVersion: "karpenter.kwok.sh/v1alpha1",
    kind: "KWOKNodeClass",
    metadata: { name: "default" },
    spec: { nodeRegistrationDelay: `${bootMs}ms` },
    status: { conditions: [{ ...ready, lastTransitionTime: "2026-01-01T00:00:00Z" }] },
  };
}

/** Without a `type`, it may launch any of `among`. */
export function aPool(name, { type, among = CPU_TYPES, spot = false, weight, consolidate = false } = {}) {
  const types = type ? [type] : among.map((each) => each.name);
  return {
    apiVersion: "karpenter.sh/v1",
    kind: "NodePool",
    metadata: { name },
    spec: {
      weight,
      disruption: {
        consolidationPolicy: "WhenEmptyOrUnderutilized",
        consolidateAfter: consolidate ? "0s" : "Never",
        // Only a quota then keeps Karpenter from replacing every node at once.
        budgets: [{ nodes: "100%" }],
      },
      template: {
        metadata: { labels: KARPENTER },
        spec: {
          expireAfter: "Never",
          nodeClassRef: { group: "karpenter.kwok.sh", kind: "KWOKNodeClass", name: "default" },
          requirements: [
            { key: TYPE, operator: "In", values: types },
            { key: CAPACITY_TYPE, operator: "In", values: spot ? ["on-demand", "spot"] : ["on-demand"] },
          ],
        },
      },
    },
  };
}

/** A node group of Cluster Autoscaler. */
export function aGroup(id, { type, zone = ZONES[0] }) {
  return { id, type: typeNamed(type), labels: { ...labelsOf(typeNamed(type), zone), ...CLUSTER_AUTOSCALER } };
}

export function aDeployment(name, replicas, { requests, on }) {
  const resources = { requests: textValues(requests), limits: textValues(requests) };
  return {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { namespace: "default", name },
    spec: {
      replicas,
      selector: { matchLabels: { app: name } },
      template: {
        metadata: { labels: { app: name } },
        spec: { nodeSelector: on, containers: [{ name, image: "none", resources }] },
      },
    },
  };
}
