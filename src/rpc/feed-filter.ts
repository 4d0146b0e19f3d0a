import { hash } from "node:crypto";
import { create, equals } from "@bufbuild/protobuf";
import { ChangeSchema, ChangeType, Kind, type Change, type WatchRequest } from "../gen/quorate/v1/feed_pb.js";
import type { Commit } from "../ledger/commit.js";
import type { View } from "../model/records.js";
import { invalid } from "../model/refusal.js";
import { LOCAL, overlap, type Scope } from "../model/scope.js";
import { selects, type Selector } from "../model/selector.js";
import { clusters, type Cluster } from "../quota/clusters/clusters.js";
import type { Visibility } from "./access/authorizer.js";
import { FEED_KINDS, type FeedKind, type NamesOf } from "./feed-kinds.js";
import { parseClusterName, parseFilter, parseInventory, showTime } from "./wire/fields.js";

/** Turns records into the changes that one reader asked for. It remembers nothing, so any replica can resume it. */
export class FeedFilter {
  /** The same for all filters that give the same changes. Empty for a reader who sees only some inventories. */
  readonly key: string;
  readonly #kinds: readonly FeedKind<unknown>[];
  readonly #scopes: Scope[] = [];
  readonly #cluster: string;
  readonly #selector: Selector;

  constructor(
    { kinds, inventory, cluster, selector }: WatchRequest,
    private readonly visibility: Visibility,
  ) {
    if (kinds.includes(Kind.UNSPECIFIED))
      throw invalid("kinds", "must not be KIND_UNSPECIFIED; leave it empty for all");
    this.#kinds = FEED_KINDS.filter(({ kind }) => kinds.length === 0 || kinds.includes(kind));
    if (inventory !== "") this.#scopes.push(`${parseInventory(inventory)}/*`);
    if (cluster !== "") this.#scopes.push(parseClusterName(cluster));
    this.#cluster = cluster;
    this.#selector = parseFilter(selector);
    const all = JSON.stringify([kinds, inventory, cluster, this.#selector]);
    this.key = visibility.sees(LOCAL) ? hash("sha256", all, "base64") : "";
  }

  /** The scopes that `present` could show. Pass them to `visibility.lookAt` before calling it. */
  *scopesOfPresent(view: View): Iterable<Scope> {
    for (const kind of this.#kinds)
      for (const record of view.scan(kind.table, [])) yield* this.#wanted(kind, record, namesAt(view));
  }

  /** The same for `changes`. */
  *scopesOfChanges(commit: Commit): Iterable<Scope> {
    for (const side of ["before", "after"] as const) {
      const namesOf = namesIn(commit, side);
      for (const change of commit.changes) {
        const kind = this.#kinds.find(({ table }) => table === change.table);
        if (kind) yield* this.#wanted(kind, change[side], namesOf);
      }
    }
  }

  *present(view: View, now: number): Iterable<Change> {
    const time = showTime(now);
    const namesOf = namesAt(view);
    for (const kind of this.#kinds) {
      for (const record of view.scan(kind.table, [])) {
        for (const scope of this.#scopesOf(kind, record, namesOf)) {
          yield create(ChangeSchema, { type: ChangeType.ADDED, time, object: kind.show(record, scope) });
        }
      }
    }
  }

  *changes(commit: Commit): Iterable<Change> {
    const [namesBefore, namesAfter] = [namesIn(commit, "before"), namesIn(commit, "after")];
    for (const kind of this.#kinds) {
      const records = commit.changes
        .filter(({ table }) => table === kind.table)
        .map(({ before, after }) => ({
          before,
          after,
          was: this.#scopesOf(kind, before, namesBefore),
          is: this.#scopesOf(kind, after, namesAfter),
        }));
      const change = (type: ChangeType, record: unknown, scope: Scope) =>
        create(ChangeSchema, {
          type,
          time: showTime(commit.time),
          actor: commit.actor,
          object: kind.show(record, scope),
        });

      // Deletions first, since one commit may give an object's name to another.
      for (const { before, was, is } of records)
        for (const scope of was) if (!is.includes(scope)) yield change(ChangeType.DELETED, before, scope);
      for (const { before, after, was, is } of records) {
        for (const scope of is) {
          if (!was.includes(scope)) {
            yield change(ChangeType.ADDED, after, scope);
            continue;
          }
          // A record can change in ways that its API object does not show.
          const modified = change(ChangeType.MODIFIED, after, scope);
          if (!equals(ChangeSchema, modified, change(ChangeType.MODIFIED, before, scope))) yield modified;
        }
      }
    }
  }

  #scopesOf(kind: FeedKind<unknown>, record: unknown, namesOf: NamesOf): Scope[] {
    return this.#wanted(kind, record, namesOf).filter((scope) => this.visibility.sees(scope));
  }

  #wanted(kind: FeedKind<unknown>, record: unknown, namesOf: NamesOf): Scope[] {
    if (record === undefined || (kind.labels && !selects(this.#selector, kind.labels(record)))) return [];
    if (kind.cluster && this.#cluster !== "" && kind.cluster(record) !== this.#cluster) return [];
    return kind
      .scopes(record, namesOf)
      .filter((scope) => this.#scopes.every((wanted) => overlap(wanted, scope)));
  }
}

function namesAt(view: View): NamesOf {
  return (id) => view.get(clusters, [id])?.names ?? [];
}

/** Reads clusters' names from the commit itself, so that an old change shows under the name it had then. */
function namesIn({ changes }: Commit, side: "before" | "after"): NamesOf {
  const found = changes.flatMap((change) =>
    change.table === clusters ? ((change[side] as Cluster | undefined) ?? []) : [],
  );
  const names = new Map(found.map((cluster) => [cluster.id, cluster.names]));
  return (id) => names.get(id) ?? [];
}
