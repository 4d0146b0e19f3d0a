// Cluster Autoscaler's two providers, as its loop sees them. Each group lists the provider ids of its `machines`.
import { fromBinary } from "@bufbuild/protobuf";
import { NodeSchema } from "../../../src/gen/autoscaler/node_pb.js";
import { aTemplate } from "./provider.js";

const CAPACITY = "capacity.cluster-autoscaler.kubernetes.io/";

/** `autoscaler` is from `anAutoscaler`. */
export function externalGrpc({ look, provider }) {
  async function describe({ id, size, maxSize }) {
    const { node: template } = await provider.nodeGroupTemplateNodeInfo({ id });
    const { instances } = await provider.nodeGroupNodes({ id });
    const { metadata, status } = fromBinary(NodeSchema, template);
    const capacity = Object.fromEntries(
      Object.entries(status.capacity).map(([each, { text }]) => [each, text]),
    );
    const machines = instances.map(({ providerId }) => providerId);
    return { id, size, maxSize, template, labels: metadata.labels, capacity, machines };
  }
  return {
    groups: async () => Promise.all((await look()).map(describe)),
    increase: ({ id }, delta) => provider.nodeGroupIncreaseSize({ id, delta }),
    remove: ({ id }, { name, providerId }) =>
      provider.nodeGroupDeleteNodes({ id, nodes: [{ name, providerId }] }),
  };
}

/** The MachineDeployments in one namespace of the hub. It only scales up. */
export function clusterApi(kube, namespace) {
  const root = `/apis/cluster.x-k8s.io/v1beta2/namespaces/${namespace}`;
  function describe({ metadata: { name, annotations }, spec }, machines) {
    const shape = (key) => annotations[CAPACITY + key];
    const id = `MachineDeployment/${namespace}/${name}`;
    const labels = Object.fromEntries(
      shape("labels")
        .split(",")
        .map((pair) => pair.split("=")),
    );
    const gpus = shape("gpu-type") && { [shape("gpu-type")]: shape("gpu-count") };
    const capacity = { cpu: shape("cpu"), memory: shape("memory"), pods: "110", ...gpus };
    return {
      ...{
        id,
        name,
        labels,
        capacity,
        size: spec.replicas,
        template: aTemplate({ id: name, labels, capacity }),
      },
      maxSize: Number(annotations["cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size"]),
      machines: machines
        .filter(({ metadata }) => metadata.labels["cluster.x-k8s.io/deployment-name"] === name)
        .map((machine) => machine.spec.providerID),
    };
  }
  return {
    async groups() {
      const { items: machines } = await kube.call("GET", `${root}/machines`);
      const { items } = await kube.call("GET", `${root}/machinedeployments`);
      return items.map((each) => describe(each, machines));
    },
    increase: ({ name, size }, delta) =>
      kube.call("PATCH", `${root}/machinedeployments/${name}/scale`, { spec: { replicas: size + delta } }),
  };
}
