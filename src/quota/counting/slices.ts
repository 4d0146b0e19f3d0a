// Keeps the ResourceSlices of GPU drivers, and works out from them how many GPUs a Node has.
import { fields } from "../../model/codec.js";
import { groupBy } from "../../model/grouping.js";
import { larger, ONE } from "../../model/quantity.js";
import type { Index, Table } from "../../model/records.js";
import { amountOf } from "../../model/resources.js";
import type { ClusterId } from "../clusters/clusters.js";
import type { SliceOfGpus } from "../observed.js";
import type { Published } from "./devices.js";

/** It is a record of its own because it may be seen before its Node. */
export interface Slice extends SliceOfGpus {
  readonly cluster: ClusterId;
  readonly name: string;
}

export const slices: Table<Slice> = {
  kind: "resource-slice",
  codec: fields<Slice>({}),
  key: ({ cluster, name }) => [cluster, name],
};

export const slicesByNode: Index<Slice> = {
  table: slices,
  keys: ({ cluster, node }) => [[cluster, node]],
};

/**
 * What a Node has, given the slices that name it and what they showed `earlier`. Slices are deleted when their driver
 * restarts, and come back one by one. So only a whole pool that has GPUs can lower the count, and only if `mayLower`.
 */
export function publishedBy(
  named: readonly SliceOfGpus[],
  { uid, published: earlier }: { readonly uid: string; readonly published?: Published },
  mayLower = true,
): Published | undefined {
  // The slices of a deleted Node linger until they are collected, and a new Node may have its name by then.
  const own = named.filter(({ nodeUid }) => nodeUid === "" || uid === "" || nodeUid === uid);
  const capacity = new Map(earlier?.capacity);
  let partial = false;
  for (const [resource, ofDriver] of groupBy(own, (slice) => slice.resource)) {
    const pools = Array.from(groupBy(ofDriver, ({ pool }) => pool).values(), newestGeneration);
    const isWhole = pools.every((pool) => pool.every(({ sliceCount }) => pool.length >= sliceCount));
    const amount = BigInt(countDistinct(pools.flat().flatMap(({ gpus }) => gpus))) * ONE;
    if (amount > 0n)
      capacity.set(resource, isWhole && mayLower ? amount : larger(amount, amountOf(capacity, resource)));
    partial ||= !isWhole;
  }
  return capacity.size === 0 ? undefined : { capacity, partial: partial && earlier?.partial !== false };
}

function newestGeneration(pool: readonly SliceOfGpus[]): SliceOfGpus[] {
  const newest = Math.max(...pool.map(({ generation }) => generation));
  return pool.filter(({ generation }) => generation === newest);
}

/** Entries that have an id in common are one GPU. */
function countDistinct(gpus: SliceOfGpus["gpus"]): number {
  const seen = new Set<string>();
  let count = 0;
  for (const ids of gpus) {
    if (!ids.some((id) => seen.has(id))) count++;
    for (const id of ids) seen.add(id);
  }
  return count;
}
