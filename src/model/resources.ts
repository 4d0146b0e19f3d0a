import { formatQuantity, type Quantity } from "./quantity.js";

/** Amounts by resource name. A resource that is missing is zero. */
export type Resources = ReadonlyMap<string, Quantity>;

/** The resource that every node has one of. */
export const NODES = "nodes";

export function amountOf(resources: Resources, resource: string): Quantity {
  return resources.get(resource) ?? 0n;
}

/** The most that any of them has of each resource. */
export function largestOf(all: Iterable<Resources>): Resources {
  const largest = new Map<string, Quantity>();
  for (const resources of all) {
    for (const [resource, amount] of resources) {
      if (amount > (largest.get(resource) ?? -1n)) largest.set(resource, amount);
    }
  }
  return largest;
}

/** As Kubernetes writes them, such as `{ cpu: "4", memory: "16Gi" }`. */
export function formatResources(resources: Iterable<readonly [string, Quantity]>): Record<string, string> {
  return Object.fromEntries(Array.from(resources, ([name, amount]) => [name, formatQuantity(amount, name)]));
}
