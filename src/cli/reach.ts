// Which clusters a command that can cover several is about.
import type { Option } from "commander";
import { SyncState, type Cluster, type Quorate } from "../../clients/typescript/index.js";
import { LOCAL } from "../model/scope.js";
import { compareText } from "../model/text.js";
import { flag } from "./flags/parsers.js";
import { remark } from "./output/terminal.js";
import { atMost, word } from "../phrases/words.js";
import { all, type ClientFlags } from "./session.js";

/** Each is empty for "any". */
export interface Reach {
  readonly cluster: string;
  readonly inventory: string;
  readonly clusterSet: string;
}

export interface ReachFlags extends ClientFlags {
  readonly allNamespaces?: boolean;
  readonly clusterSet?: string;
}

export function allFlag(): Option {
  return flag("-A, --all-namespaces", "every cluster, whatever -n and --cluster say");
}

export function setFlag(): Option {
  return flag("--cluster-set <name>", "only the clusters in this ClusterSet");
}

/** `isOfFleet` says that the command is about all clusters unless told otherwise. `cluster` may be a bare name. */
export function reachOf(flags: ReachFlags, isOfFleet: boolean): Reach {
  const { cluster, namespace = "", clusterSet = "", allNamespaces } = flags;
  if (allNamespaces) return { cluster: "", inventory: "", clusterSet };
  if (cluster && clusterSet) throw new Error("give --cluster or --cluster-set, but not both");
  if (cluster) return { cluster, inventory: "", clusterSet };
  const isWide = isOfFleet || cluster === "" || namespace !== "" || clusterSet !== "";
  return { cluster: isWide ? "" : LOCAL, inventory: namespace, clusterSet };
}

/** Whether its nodes and quotas can be listed. */
export function isRead({ sync }: Cluster): boolean {
  return sync?.state === SyncState.CURRENT || sync?.state === SyncState.STALE;
}

/** What `list` gives for the clusters in reach. It says which it could not read, so that they do not pass for empty. */
export async function inClusters<Item extends { readonly cluster: string }>(
  client: Quorate,
  { cluster, inventory, clusterSet }: Reach,
  list: (request: { cluster: string }) => AsyncIterable<Item>,
): Promise<Item[]> {
  if (cluster !== "") return all(list({ cluster }));
  const { clusters } = await client.getInventory({ inventory, clusterSet });
  // A list of all has each cluster under its first name only, which may be out of reach.
  const names = inventory || clusterSet ? clusters.filter(isRead).map(({ name }) => name) : [""];
  const lists: Item[][] = [];
  for (const name of names) lists.push(await all(list({ cluster: name })));

  const unread = clusters
    .filter((each) => !isRead(each))
    .map(({ name, sync }) => `${name} (${word(SyncState, sync?.state ?? 0).toLowerCase()})`);
  if (unread.length > 0) await remark(`Not read: ${atMost(5, unread, "more cluster").join(", ")}.`);
  return lists.flat().sort((a, b) => compareText(a.cluster, b.cluster));
}
