// Counts devices as hardware, whatever a node makes of them for its pods.
import { ONE, smaller } from "../../model/quantity.js";
import { amountOf, type Resources } from "../../model/resources.js";
import type { Shape } from "../../model/shape.js";

const NVIDIA_GPU = "nvidia.com/gpu";

/** An extended resource, such as a GPU. Unlike CPUs and memory, it is reported some time after the node registers. */
export function isDevice(resource: string): boolean {
  return resource.includes("/");
}

/** A node's capacity with its physical GPUs. With time-slicing or MPS it reports each of them several times. */
export function hardwareOf({ labels, capacity }: Shape): Resources {
  const count = labels.get("nvidia.com/gpu.count") ?? "";
  if (!/^[1-9]\d{0,3}$/.test(count) || amountOf(capacity, NVIDIA_GPU) === 0n) return capacity;
  return new Map(capacity).set(NVIDIA_GPU, smaller(amountOf(capacity, NVIDIA_GPU), BigInt(count) * ONE));
}
