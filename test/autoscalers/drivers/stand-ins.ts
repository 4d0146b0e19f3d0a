// Stand-ins that plan as the real programs do, in quick loops.
import { aClusterAutoscaler, SCAN_INTERVAL } from "../../support/stand-ins/cluster-autoscaler-loop.js";
import { aKarpenter, PAUSE } from "../../support/stand-ins/karpenter-controller.js";
import { sizeOf, TYPES, ZONES } from "../harness/instance-types.js";

export const standIns = {
  storiesAtOnce: 6,
  slowBootMs: 1000,

  async karpenter(world, cluster) {
    const types = TYPES.map((type) => ({ ...type, ...sizeOf(type) }));
    cluster.keep("karpenter", await aKarpenter(cluster, { types, zones: ZONES }));
    return { retryMs: 4 * PAUSE };
  },

  async clusterAutoscaler(world, cluster, { hub, ...settings }) {
    const clusterApi = hub && { hub: hub.kube, namespace: cluster.name.split("/")[0] };
    cluster.keep("cluster-autoscaler", await aClusterAutoscaler(cluster, { ...settings, ...clusterApi }));
    return { retryMs: 6 * SCAN_INTERVAL };
  },
};
