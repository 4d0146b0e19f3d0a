// Counts devices as hardware, whatever a node makes of them for its pods.
import { divideUp, larger, ONE, smaller, type Quantity } from "../../model/quantity.js";
import { amountOf, largestOf, type Resources } from "../../model/resources.js";
import type { Shape } from "../../model/shape.js";
import { GKE_SHARING, GPU_COUNT_LABELS, NVIDIA } from "./providers.js";

/** The GPUs that a Node's ResourceSlices have shown. */
export interface Published {
  readonly capacity: Resources;
  /** Some of its slices are still to come, so it has at least these. */
  readonly partial: boolean;
}

/** An extended resource, such as a GPU. Unlike CPUs and memory, it is reported some time after the node registers. */
export function isDevice(resource: string): boolean {
  return resource.includes("/");
}

/** What a Node has reported. A device plug-in and a ResourceSlice may list the same GPUs, so they are not added up. */
export function reportOf(node: { readonly shape: Shape; readonly published?: Published }): Resources {
  const hardware = withGpus(node.shape, gpusByCount(node.shape) ?? gpusByShares(node.shape));
  return node.published?.partial === false ? largestOf([hardware, node.published.capacity]) : hardware;
}

/**
 * An ask's capacity with its physical GPUs. An ask may give either those or their shares, so unlike a Node's, its
 * figure is never divided.
 */
export function hardwareOf(ask: Shape): Resources {
  return withGpus(ask, gpusByCount(ask));
}

function withGpus(shape: Shape, gpus = offeredBy(shape)): Resources {
  const { capacity } = shape;
  return gpus === amountOf(capacity, NVIDIA.gpu) ? capacity : new Map(capacity).set(NVIDIA.gpu, gpus);
}

/** With time-slicing, MPS or MIG, a node offers each GPU several times. */
function offeredBy({ capacity }: Shape): Quantity {
  return larger(amountOf(capacity, NVIDIA.gpu), amountOf(capacity, NVIDIA.sharedGpu));
}

/** The physical GPUs, if a label counts them. */
function gpusByCount(shape: Shape): Quantity | undefined {
  const offered = offeredBy(shape);
  const hasMigResources = [...shape.capacity].some(
    ([resource, amount]) => amount > 0n && resource.startsWith(NVIDIA.migPrefix),
  );
  if (offered === 0n && !hasMigResources) return undefined;

  const ofType = GPU_COUNT_LABELS.map((key) => numberIn(shape, key)).find(Boolean);
  if (ofType) return hasMigResources ? ofType * ONE : smaller(offered, ofType * ONE);

  const count = numberIn(shape, NVIDIA.countLabel);
  if (!count) return undefined;
  // On a node with several models of GPU the label counts only one model, so the shares can show more.
  const replicas = hasMigResources ? undefined : numberIn(shape, NVIDIA.replicasLabel);
  return (replicas ? larger(count, divideUp(offered, replicas * ONE)) : count) * ONE;
}

/** The physical GPUs of a GKE node, whose labels say only into how many shares each is cut. */
function gpusByShares(shape: Shape): Quantity | undefined {
  const { strategyLabel, clientsLabel, partitionLabel, partitions } = GKE_SHARING;
  const clients = shape.labels.has(strategyLabel) ? numberIn(shape, clientsLabel) : undefined;
  const shares = (clients ?? 1n) * (partitions.get(shape.label(partitionLabel) ?? "") ?? 1n);
  const offered = offeredBy(shape);
  return offered % (shares * ONE) === 0n ? offered / shares : undefined;
}

/** Undefined unless the label is a number above zero. */
function numberIn(shape: Shape, key: string): bigint | undefined {
  const value = shape.label(key) ?? "";
  return /^[1-9]\d{0,3}$/.test(value) ? BigInt(value) : undefined;
}
