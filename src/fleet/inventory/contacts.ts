// What the members' source has found out: which real cluster each name leads to, or why it cannot tell.
import { fields } from "../../model/codec.js";
import { HOUR } from "../../model/limits.js";
import type { Problem } from "../../model/problem.js";
import { first, type Command, type Draft, type Table, type View } from "../../model/records.js";
import { inventoryOf } from "../../model/scope.js";
import {
  clusters,
  clustersByName,
  doubtCluster,
  HUB,
  loadingSince,
  type ClusterId,
  type Sync,
} from "../../quota/clusters/clusters.js";
import { addName, removeName } from "../../quota/clusters/naming.js";
import { hubObject } from "../hub-objects.js";
import { LISTING_KINDS, type Listing } from "../observed.js";

const REPORT_CHANGE_FOR = 24 * HOUR;

export interface Trouble extends Problem {
  /** There are no credentials that could be tried, so the cluster is not watched. */
  readonly lasting: boolean;
}

export interface Contact {
  readonly name: string;
  /** The uid of the cluster's kube-system namespace. Empty until it has been read, and kept through trouble. */
  readonly identity: string;
  readonly trouble?: Trouble;
  readonly change?: { readonly from: string; readonly time: number };
}

export const contacts: Table<Contact> = {
  kind: "contact",
  codec: fields<Contact>({}),
  key: ({ name }) => [name],
};

/** There while the lease holder watches members, so that a new one starts as LOADING and not as NOT_WATCHED. */
export const watching: Table<{ readonly members: true }> = {
  kind: "watching",
  codec: fields<{ members: true }>({}),
  key: () => [],
};

export type News = { readonly identity: string } | { readonly trouble: Trouble };

/** The Cluster first and the profile last, so that the profile has the last word. */
export function listingsOf(view: View, name: string): Listing[] {
  const namespace = inventoryOf(name);
  return LISTING_KINDS.flatMap(
    (kind) => hubObject(view, kind, namespace, name.slice(namespace.length + 1)) ?? [],
  );
}

export function hubIdentity(view: View): string {
  return hubObject(view, "Namespace", "", "kube-system")?.uid ?? "";
}

export function clusterIdOf(view: View, identity: string): ClusterId {
  return identity === hubIdentity(view) ? HUB : identity;
}

function contactAfter(view: View, name: string, news: News, now: number): Contact {
  const { identity = "", change } = view.get(contacts, [name]) ?? {};
  if ("trouble" in news) return { name, identity, change, trouble: news.trouble };
  const hasChanged = identity !== "" && identity !== news.identity;
  return { name, identity: news.identity, change: hasChanged ? { from: identity, time: now } : change };
}

export function forgetOldChange(draft: Draft, name: string, now: number): void {
  const contact = draft.get(contacts, [name]);
  if (contact?.change && contact.change.time + REPORT_CHANGE_FOR <= now)
    draft.put(contacts, { ...contact, change: undefined });
}

/** Says whether the name is listed. If not, the news is dropped. */
export function noteContact(name: string, news: News): Command<boolean> {
  return (draft, now) => {
    if (listingsOf(draft, name).length === 0) return false;
    const contact = contactAfter(draft, name, news, now);
    draft.put(contacts, contact);

    const cluster =
      contact.identity === "" ? undefined : draft.get(clusters, [clusterIdOf(draft, contact.identity)]);
    if (contact.trouble && cluster?.names.every((each) => draft.get(contacts, [each])?.trouble)) {
      // The trouble names this inventory, and the readers of another see the cluster too.
      const message =
        cluster.names.length === 1 ? contact.trouble.message : "it cannot be reached; see its problems";
      doubtCluster(cluster.id, { message, blind: false })(draft, now);
    }
    return true;
  };
}

/** Says which members have a source: all that can be reached, or just these. */
export function watchMembers(which: "all" | ReadonlySet<string>): Command<void> {
  return (draft) => {
    if (which === "all") {
      draft.put(watching, { members: true });
      return;
    }
    draft.remove(watching, { members: true });
    for (const contact of draft.scan(contacts, []))
      if (!which.has(contact.name)) draft.remove(contacts, contact);
  };
}

/**
 * Gives a member's name to the cluster that it leads to. While that is not known, the name has a cluster
 * of its own with nothing in it, whose sync says why.
 */
export function deriveNaming(draft: Draft, name: string, now: number): void {
  const contact = draft.get(contacts, [name]);
  const isListed = listingsOf(draft, name).length > 0;
  const id = contact?.identity ? clusterIdOf(draft, contact.identity) : `unknown/${name}`;

  const had = first(draft.scan(clustersByName, [name]));
  if (had && (!isListed || had.id !== id)) removeName(draft, had, name, now);
  if (!isListed) {
    if (contact) draft.remove(contacts, contact);
    return;
  }
  if (had?.id !== id) addName(draft, id, name, now);

  const cluster = draft.get(clusters, [id]);
  if (!cluster || contact?.identity) return;
  const sync = syncOfUnknown(draft, contact?.trouble, now);
  draft.put(clusters, {
    ...cluster,
    sync: sync.state === cluster.sync.state ? { ...sync, since: cluster.sync.since } : sync,
  });
}

function syncOfUnknown(view: View, trouble: Trouble | undefined, since: number): Sync {
  if (trouble) return { state: trouble.lasting ? "unwatched" : "loading", since, message: trouble.message };
  if (view.get(watching, [])) return loadingSince(since);
  const message =
    "its nodes and quotas are not read; serve with --watch-members, or give it manifests under members/";
  return { state: "unwatched", since, message };
}
