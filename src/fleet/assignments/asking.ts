// Whether a hub namespace's labels request an assignment, and what on the hub can prevent it.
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

/** The hub's objects that affect one assignment. */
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

/** Splits at the first dot. That is unambiguous, because a namespace's name cannot have one. */
export function pairOfObject({ namespace: inventory, name }: Omit<HubReference, "kind">): Pair {
  const [namespace = "", ...cluster] = name.split(".");
  return { namespace, cluster: `${inventory}/${cluster.join(".")}` };
}

/** The hub namespace, if its labels request this cluster and it is not being deleted. */
export function askerIn({ pair, namespace }: Setting): Namespace | undefined {
  const asks = !namespace?.deleting && namespace?.asks.some((scope) => covers(scope, pair.cluster));
  return asks ? namespace : undefined;
}

/** Why the assignment cannot be made, if there is a reason. While there is, nothing is written to the member. */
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
