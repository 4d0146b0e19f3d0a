// What the hub's labels ask for, and what on the hub can stand in the way.
import { isDnsSubdomain } from "../../model/names.js";
import type { Problem } from "../../model/problem.js";
import { covers, inventoryOf } from "../../model/scope.js";
import { quote } from "../../model/text.js";
import type { Entry } from "../inventory/entries.js";
import type { HubReference, Namespace } from "../observed.js";

export const POLICY_LABEL = "quorate.dev/assignments";

/** What names an assignment: a namespace of the hub, and a member under one of its names. */
export interface Pair {
  readonly namespace: string;
  readonly cluster: string;
}

/** What the hub has that bears on one assignment. */
export interface Setting {
  readonly pair: Pair;
  readonly namespace: Namespace | undefined;
  readonly inventory: Namespace | undefined;
  readonly entry: Pick<Entry, "deleting" | "identity"> | undefined;
}

export function placeOfObject({ namespace, cluster }: Pair): Omit<HubReference, "kind"> {
  const inventory = inventoryOf(cluster);
  return { namespace: inventory, name: `${namespace}.${cluster.slice(inventory.length + 1)}` };
}

/** A namespace's name has no dot, so no two pairs share an object. */
export function pairOfObject({ namespace: inventory, name }: Omit<HubReference, "kind">): Pair {
  const [namespace = "", ...cluster] = name.split(".");
  return { namespace, cluster: `${inventory}/${cluster.join(".")}` };
}

/** The hub's namespace, if it asks for this cluster. */
export function askerIn({ pair, namespace }: Setting): Namespace | undefined {
  const asks = !namespace?.deleting && namespace?.asks.some((scope) => covers(scope, pair.cluster));
  return asks ? namespace : undefined;
}

/** While there is one, the pair has no object and nothing in the member is touched. */
export function obstacleIn({ pair, inventory, entry }: Setting): Problem | undefined {
  const name = quote(inventoryOf(pair.cluster));
  if (!inventory) return { reason: "InventoryNotFound", message: `the hub has no namespace ${name}` };
  if (inventory.deleting)
    return { reason: "InventoryDeleting", message: `the namespace ${name} is being deleted` };
  if (!inventory.policy) {
    const message = `the inventory ${name} takes no assignments; label its namespace ${POLICY_LABEL}=retain or ${POLICY_LABEL}=delete`;
    return { reason: "InventoryNotOptedIn", message };
  }
  if (!entry) {
    const message = `no ClusterProfile or Cluster lists ${quote(pair.cluster)}`;
    return { reason: "ClusterNotFound", message };
  }
  if (entry.deleting) return { reason: "ClusterDeleting", message: "the cluster is being deleted" };
  if (isDnsSubdomain(placeOfObject(pair).name)) return undefined;
  const message = "the names of the namespace and the cluster have over 252 characters together; shorten one";
  return { reason: "NameTooLong", message };
}
