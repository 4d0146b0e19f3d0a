// The result of connecting to each member: which real cluster its name leads to, or the error that we got.
import { fields } from "../../model/codec.js";
import { HOUR } from "../../model/limits.js";
import type { Problem } from "../../model/problem.js";
import { first, type Command, type Draft, type Index, type Table, type View } from "../../model/records.js";
import { inventoryOf } from "../../model/scope.js";
import {
  clusters,
  clustersByName,
  recordSourceError,
  HUB,
  loadingSince,
  type ClusterId,
  type Sync,
} from "../../quota/clusters/clusters.js";
import { addName, removeName } from "../../quota/clusters/naming.js";
import { hubObject } from "../hub-objects.js";
import { LISTING_KINDS, type Listing } from "../observed.js";

const REPORT_CHANGE_FOR = 24 * HOUR;

export interface ContactError extends Problem {
  /** There are no credentials that could be tried, so the cluster is not watched. */
  readonly lasting: boolean;
}

export interface Contact {
  readonly name: string;
  /** The uid of the cluster's kube-system namespace. Empty until it has been read, and kept after later errors. */
  readonly identity: string;
  /** The error from the latest attempt. The name is stored, as is the kind "contact". */
  readonly trouble?: ContactError;
  readonly change?: { readonly from: string; readonly time: number };
}

export const contacts: Table<Contact> = {
  kind: "contact",
  codec: fields<Contact>({ trouble: "optional", change: "optional" }),
  key: ({ name }) => [name],
};

export const contactsByChange: Index<Contact> = {
  table: contacts,
  keys: ({ change }) => (change ? [[change.time]] : []),
};

/** Exists while the lease holder watches members, so that a new member starts as LOADING and not as NOT_WATCHED. */
export const watching: Table<{ readonly members: true }> = {
  kind: "watching",
  codec: fields<{ members: true }>({}),
  key: () => [],
};

export type Outcome = { readonly identity: string } | { readonly error: ContactError };

/** What lists this name, with its ClusterProfile last. Where they differ, callers let the later win. */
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

function contactAfter(view: View, name: string, outcome: Outcome, now: number): Contact {
  const { identity = "", change } = view.get(contacts, [name]) ?? {};
  if ("error" in outcome) return { name, identity, change, trouble: outcome.error };
  const hasChanged = identity !== "" && identity !== outcome.identity;
  return { name, identity: outcome.identity, change: hasChanged ? { from: identity, time: now } : change };
}

export function forgetOldChanges(draft: Draft, now: number): void {
  for (const contact of draft.scan(contactsByChange, [])) {
    if (now < (contact.change?.time ?? 0) + REPORT_CHANGE_FOR) return;
    draft.put(contacts, { ...contact, change: undefined });
  }
}

/** Returns false, and records nothing, if the hub no longer lists the name. */
export function noteContact(name: string, outcome: Outcome): Command<boolean> {
  return (draft, now) => {
    if (listingsOf(draft, name).length === 0) return false;
    const contact = contactAfter(draft, name, outcome, now);
    draft.put(contacts, contact);

    const cluster =
      contact.identity === "" ? undefined : draft.get(clusters, [clusterIdOf(draft, contact.identity)]);
    if (contact.trouble && cluster?.names.every((each) => draft.get(contacts, [each])?.trouble)) {
      // The error names one inventory. If the cluster is in several, readers of the others must not see that name.
      const message =
        cluster.names.length === 1 ? contact.trouble.message : "it cannot be reached; see its problems";
      recordSourceError(cluster.id, { message, permanent: false })(draft, now);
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
 * Attaches a member's name to the real cluster that it leads to. Until that is known, the name gets an empty
 * placeholder cluster, whose sync state says why.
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

function syncOfUnknown(view: View, error: ContactError | undefined, since: number): Sync {
  if (error) return { state: error.lasting ? "unwatched" : "loading", since, message: error.message };
  if (view.get(watching, [])) return loadingSince(since);
  const message =
    "its nodes and quotas are not read; have the service watch members, or give it manifests under members/";
  return { state: "unwatched", since, message };
}
