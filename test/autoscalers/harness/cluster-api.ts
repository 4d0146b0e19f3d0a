// As much of Cluster API as a scale-up needs: a MachineDeployment's replicas become Machines, and then Nodes.
import { HOSTNAME } from "../../../src/model/names.js";
import { GPU } from "../../support/builders.js";
import { aMachine, aMachineDeployment, aMachineSet, aTemplate } from "../../support/fleet-objects.js";
import { aCache, aLoop } from "../../support/kube-cache.js";
import { pathOf } from "../../support/kube.js";
import { sizeOf } from "./instance-types.js";

const API = "cluster.x-k8s.io";
export const CLUSTER_API_CRDS = [
  "Cluster",
  "MachineDeployment",
  "MachineSet",
  "Machine",
  "TestMachineTemplate",
];

/** Gives `cluster`, a member of `hub`, one empty MachineDeployment for each group. */
export async function startClusterApi(hub, cluster, groups, bootMs) {
  const [namespace, clusterName] = cluster.name.split("/");
  const place = (name) => `${namespace}/${name}`;
  const sets = new Map();

  for (const { id, type, labels } of groups) {
    const { cpu, memory, [GPU]: gpus } = type.capacity;
    const shape = {
      ...{ cpu, memory, ...(gpus && { "gpu-type": GPU, "gpu-count": gpus }) },
      labels: Object.entries(labels)
        .map((pair) => pair.join("="))
        .join(","),
    };
    const common = { cluster: clusterName, replicas: 0, template: id };
    const wanted = aMachineDeployment(place(id), { ...common, shape });
    wanted.metadata.annotations[`${API}/cluster-api-autoscaler-node-group-min-size`] = "0";
    wanted.metadata.annotations[`${API}/cluster-api-autoscaler-node-group-max-size`] = "100";
    await hub.kube.apply(aTemplate(place(id), sizeOf(type).capacity));
    const [deployment] = await hub.kube.create(wanted);
    const [set] = await hub.kube.create(ownedBy(deployment, aMachineSet(place(id), common)));
    sets.set(id, { set, labels, size: 0 });
  }

  async function addMachine(id, name) {
    const { set, labels } = sets.get(id);
    const providerID = `pretend://${name}`;
    const booted = cluster.boot(name, providerID, { ...labels, [HOSTNAME]: name }, bootMs);
    const own = { group: id, [`${API}/deployment-name`]: id, [`${API}/set-name`]: id };
    const machine = ownedBy(set, aMachine(place(name), { cluster: clusterName, providerID, labels: own }));
    await hub.kube.apply(machine);
    await booted;
    const status = { phase: "Running", nodeRef: { name } };
    await hub.kube.call("PATCH", `${pathOf(machine)}/status`, { status });
  }

  const deployments = await aCache(
    hub.kube,
    `/apis/${API}/v1beta2/namespaces/${namespace}/machinedeployments`,
  );
  const loop = aLoop(100, async (log) => {
    for (const { metadata, spec } of deployments.list()) {
      const group = sets.get(metadata.name);
      if (!group || group.size >= spec.replicas) continue;
      await hub.kube.call("PATCH", pathOf(group.set), { spec: { replicas: spec.replicas } });
      while (group.size < spec.replicas)
        addMachine(metadata.name, `${metadata.name}-${group.size++}`).catch((error) => log(error.message));
    }
  });
  return { output: loop.output, stop: () => (deployments.stop(), loop.stop()) };
}

function ownedBy({ apiVersion, kind, metadata: { name, uid } }, object) {
  const ownerReferences = [{ apiVersion, kind, name, uid, controller: true }];
  return { ...object, metadata: { ...object.metadata, ownerReferences } };
}
