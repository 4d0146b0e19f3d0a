// The ways in which a story is told again. A story counts in machines, and its variant says what that means.
import { GPU } from "../support/builders.js";
import { GPU_TYPE, LARGE_GPU_TYPE } from "./harness/instance-types.js";
import { aGroup, aPool, CLUSTER_AUTOSCALER, KARPENTER } from "./harness/objects.js";

function aVariant(suffix, { gpuType, service = {} } = {}) {
  const type = gpuType?.name ?? "cpu-4";
  return {
    suffix,
    service,
    /** So many machines, as a limit or a total. */
    machines: (count) => (gpuType ? { [GPU]: count * gpuType.capacity[GPU] } : { nodes: count }),
    pool: (name = "default", more = {}) => aPool(name, { type, ...more }),
    group: (id = "workers", more = {}) => aGroup(id, { type, ...more }),
    /** Each of these pods needs a machine to itself, and asks for less than the machine has. */
    forKarpenter: { requests: { cpu: 3, ...(gpuType && { [GPU]: 1 }) }, on: KARPENTER },
    // Cluster Autoscaler would wait 30 seconds before it answered a pod that asks for a GPU.
    forAutoscaler: { requests: { cpu: 3 }, on: CLUSTER_AUTOSCALER },
  };
}

export const PLAIN = aVariant("");
export const SURGE = aVariant(", with --max-surge 1", { service: { maxSurge: 1 } });
export const GPUS = aVariant(", with a limit on GPUs", { gpuType: GPU_TYPE });
export const EIGHT_GPUS = aVariant("", { gpuType: LARGE_GPU_TYPE });
export const EVERY_WAY = [PLAIN, SURGE, GPUS];

/** One story for each variant. `play` gets a fresh world and the variant. Each of its `clusters` takes a lane. */
export function story(title, variants, play, { clusters = 1 } = {}) {
  return variants.map((variant) => ({
    title: title + variant.suffix,
    service: variant.service,
    clusters,
    play: (world) => play(world, variant),
  }));
}
