// The entries of the inventory. There is one for each name of a cluster, so a cluster may have several.
import { fields, labelsCodec } from "../../model/codec.js";
import type { Labels } from "../../model/names.js";
import type { Problem } from "../../model/problem.js";
import {
  first,
  putOrRemove,
  type Draft,
  type Index,
  type Table,
  type Tally,
  type View,
} from "../../model/records.js";
import { inventoryOf, LOCAL } from "../../model/scope.js";
import { quote } from "../../model/text.js";
import {
  clustersByName,
  HUB,
  noSuchCluster,
  type Cluster,
  type ClusterId,
  type Sync,
} from "../../quota/clusters/clusters.js";
import { contacts, hubIdentity, listingsOf, type Contact } from "./contacts.js";
import { hubObject } from "../hub-objects.js";
import type { Health, Listing } from "../observed.js";

export const SET_CONFLICT = "ClusterSetConflict";
const CORDONED = "quorate.dev/cordoned";
const MANAGER = "x-k8s.io/cluster-manager";
const SET_PROPERTY = "clusterset.k8s.io";

/** All that lists a cluster under one namespace and name, or the hub as "local". */
export interface Entry {
  readonly name: string;
  readonly cluster: ClusterId;
  readonly identity: string;
  /** What its namespace's ClusterSet labels and its own property say. Several if they disagree. */
  readonly sets: readonly string[];
  readonly displayName: string;
  readonly manager: string;
  readonly labels: Labels;
  readonly properties: Labels;
  readonly version: string;
  readonly health: Health;
  readonly deleting: boolean;
  readonly cordoned: boolean;
  /** Its cluster's sync state, as last committed. */
  readonly sync: Sync;
  readonly problems: readonly Problem[];
}

export const entries: Table<Entry> = {
  kind: "entry",
  codec: fields<Entry>({ labels: labelsCodec, properties: labelsCodec }),
  key: ({ name }) => [name],
};

export const entriesByInventory: Index<Entry> = { table: entries, keys: ({ name }) => [[inventoryOf(name)]] };

/** Every entry, unless an inventory is given. By name. */
export function entriesIn(view: View, inventory: string): Entry[] {
  return inventory === "" ? view.list(entries, []) : view.list(entriesByInventory, [inventory]);
}

export function getEntry(view: View, name: string): Entry {
  const entry = view.get(entries, [name]);
  if (entry) return entry;
  throw noSuchCluster(view, name);
}

export const entryCounts: Tally<Entry, null> = {
  table: entries,
  counts: ({ name }) => [{ key: [inventoryOf(name)], item: null, count: 1 }],
};

export function setsOf(view: View, inventory: string): readonly string[] {
  return hubObject(view, "Namespace", "", inventory)?.sets ?? [];
}

/** The ClusterSet's name. Empty if there is none, or if the labels disagree. */
export function onlySet(sets: readonly string[]): string {
  return sets.length === 1 ? (sets[0] ?? "") : "";
}

export function labelConflict(namespace: string, sets: readonly string[]): Problem[] {
  if (sets.length < 2) return [];
  const message = `the ClusterSet labels of namespace ${quote(namespace)} say ${sets.map(quote).join(" and ")}; make them agree`;
  return [{ reason: SET_CONFLICT, message }];
}

export function deriveEntry(draft: Draft, name: string): void {
  const cluster = first(draft.scan(clustersByName, [name]));
  putOrRemove(draft, entries, [name], cluster && entryOf(draft, name, cluster));
}

function entryOf(view: View, name: string, cluster: Cluster): Entry {
  const listings = name === LOCAL ? [] : listingsOf(view, name);
  const contact = view.get(contacts, [name]);
  const [labelled, sets] = [setsOf(view, inventoryOf(name)), setsOfName(view, name)];
  const last = (field: "displayName" | "manager" | "version") =>
    listings.findLast((each) => each[field] !== "")?.[field] ?? "";
  return {
    name,
    cluster: cluster.id,
    identity: cluster.id === HUB ? hubIdentity(view) : (contact?.identity ?? ""),
    sets,
    displayName: last("displayName"),
    manager: last("manager"),
    labels: new Map(listings.flatMap(({ labels }) => [...labels])),
    properties: new Map(listings.flatMap(({ properties }) => [...properties])),
    version: last("version"),
    health: healthOf(listings, cluster.sync),
    deleting: listings.some(({ deleting }) => deleting),
    cordoned: listings.some(({ labels }) => labels.get(CORDONED)?.toLowerCase() === "true"),
    sync: cluster.sync,
    problems: [
      ...labelConflict(inventoryOf(name), labelled),
      ...propertyConflict(labelled, sets),
      ...(sets.length > 0 ? setConflict(view, cluster, sets) : []),
      ...(contact ? contactProblems(contact) : []),
      ...listings.flatMap((listing) => [...managerMismatch(listing), ...listing.problems]),
      ...cluster.problems,
    ],
  };
}

function healthOf(listings: readonly Listing[], sync: Sync): Health {
  const said = listings.flatMap(({ health }) => health);
  // The hub has no listing, and stays unknown so that schedulers are not offered it by default.
  if (said.length === 0) return listings.length > 0 && sync.state === "current" ? "healthy" : "unknown";
  if (said.includes("unhealthy")) return "unhealthy";
  return said.includes("unknown") ? "unknown" : "healthy";
}

function setsOfName(view: View, name: string): readonly string[] {
  const labelled = setsOf(view, inventoryOf(name));
  const own = listingsOf(view, name).flatMap(({ properties }) => properties.get(SET_PROPERTY) || []);
  return [...new Set([...labelled, ...own])];
}

function propertyConflict(labelled: readonly string[], sets: readonly string[]): Problem[] {
  const own = sets.find((set) => !labelled.includes(set));
  if (own === undefined || labelled.length === 0) return [];
  const message = `its property ${SET_PROPERTY} says ${quote(own)}, and its namespace's label ${labelled.map(quote).join(" and ")}; make them agree`;
  return [{ reason: SET_CONFLICT, message }];
}

/** The message does not name the other inventory or set, which the reader may have no access to. */
function setConflict(view: View, { names }: Cluster, ours: readonly string[]): Problem[] {
  const isElsewhere = names.some((name) => setsOfName(view, name).some((set) => !ours.includes(set)));
  const message = "the same cluster is also listed in another ClusterSet; a cluster may be in only one";
  return isElsewhere ? [{ reason: SET_CONFLICT, message }] : [];
}

function contactProblems({ trouble, change }: Contact): Problem[] {
  const problems = trouble ? [{ reason: trouble.reason, message: trouble.message }] : [];
  if (!change) return problems;
  const message = `this name led to the cluster ${quote(change.from)} before; the present one has inherited nothing from it`;
  return [{ reason: "IdentityChanged", message }, ...problems];
}

function managerMismatch({ kind, labels, manager }: Listing): Problem[] {
  const label = labels.get(MANAGER);
  if (kind !== "ClusterProfile" || label === undefined || label === manager) return [];
  const message = `the label ${MANAGER} says ${quote(label)}, and spec.clusterManager.name ${quote(manager)}`;
  return [{ reason: "ManagerMismatch", message }];
}
