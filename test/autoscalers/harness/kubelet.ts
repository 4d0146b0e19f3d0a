// As much of every machine's kubelet as a scheduler and an autoscaler can see.
import { aLoop } from "../../support/kube-cache.js";
import { sizeOf } from "./instance-types.js";

const NOT_READY = "node.kubernetes.io/not-ready";

export function startKubelet({ kube, cloud, nodes, pods }) {
  async function tendNode({ metadata, spec, status }) {
    const path = `/api/v1/nodes/${metadata.name}`;
    const machine = cloud.machine(spec.providerID);
    if (!machine) return;
    if (status.phase !== "Running") {
      const running = { phase: "Running", ...sizeOf(machine.type), conditions: [ready()] };
      nodes.put(await kube.call("PATCH", `${path}/status`, { status: running }));
    } else if (spec.taints?.some(({ key }) => key === NOT_READY)) {
      const taints = spec.taints.filter(({ key }) => key !== NOT_READY);
      // The version keeps this from bringing back a taint that Karpenter has just removed.
      const { resourceVersion } = metadata;
      nodes.put(await kube.call("PATCH", path, { metadata: { resourceVersion }, spec: { taints } }));
    } else machine.booted = true;
  }

  async function tendPod({ metadata, spec, status }) {
    const path = `/api/v1/namespaces/${metadata.namespace}/pods/${metadata.name}`;
    if (metadata.deletionTimestamp) await kube.call("DELETE", `${path}?gracePeriodSeconds=0`);
    else if (spec.nodeName && status.phase === "Pending") {
      const running = { phase: "Running", conditions: [...(status.conditions ?? []), ready()] };
      pods.put(await kube.call("PATCH", `${path}/status`, { status: running }));
    }
  }

  return aLoop(200, async (log) => {
    const work = [...nodes.list().map(tendNode), ...pods.list().map(tendPod)];
    await Promise.all(work.map((each) => each.catch((error) => log(error.message))));
  });
}

function ready() {
  return { type: "Ready", status: "True", lastTransitionTime: new Date().toISOString() };
}
