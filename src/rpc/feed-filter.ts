import { create, equals } from "@bufbuild/protobuf";
import { ChangeSchema, ChangeType, Kind, type Change, type WatchRequest } from "../gen/quorate/v1/feed_pb.js";
import type { Commit } from "../ledger/commit.js";
import { isDnsLabel } from "../model/names.js";
import type { View } from "../model/records.js";
import { invalid } from "../model/refusal.js";
import { overlap, type Scope } from "../model/scope.js";
import { selects, type Selector } from "../model/selector.js";
import { quote } from "../model/text.js";
import { FEED_KINDS, type FeedKind } from "./feed-kinds.js";
import { parseClusterName, parseFilter, showTime } from "./wire/fields.js";

/** Turns records into the changes that one reader asked for. It remembers nothing, so any replica can resume it. */
export class FeedFilter {
  readonly #kinds: readonly FeedKind<unknown>[];
  readonly #scopes: Scope[] = [];
  readonly #selector: Selector;

  constructor({ kinds, inventory, cluster, selector }: WatchRequest) {
    if (kinds.includes(Kind.UNSPECIFIED))
      throw invalid("kinds", "must not be KIND_UNSPECIFIED; leave it empty for all");
    if (inventory !== "" && !isDnsLabel(inventory)) {
      throw invalid("inventory", `${quote(inventory)} is not a namespace's name`);
    }
    this.#kinds = FEED_KINDS.filter(({ kind }) => kinds.length === 0 || kinds.includes(kind));
    if (inventory !== "") this.#scopes.push(`${inventory}/*`);
    if (cluster !== "") this.#scopes.push(parseClusterName(cluster));
    this.#selector = parseFilter(selector);
  }

  *present(view: View, now: number): Iterable<Change> {
    const time = showTime(now);
    for (const kind of this.#kinds) {
      for (const record of view.scan(kind.table, [])) {
        for (const scope of this.#scopesOf(kind, record, view)) {
          yield create(ChangeSchema, { type: ChangeType.ADDED, time, object: kind.show(record, scope) });
        }
      }
    }
  }

  *changes(commit: Commit, view: View): Iterable<Change> {
    for (const { table, before, after } of commit.changes) {
      const kind = this.#kinds.find((each) => each.table === table);
      if (!kind) continue;
      const change = (type: ChangeType, record: unknown, scope: Scope) =>
        create(ChangeSchema, {
          type,
          time: showTime(commit.time),
          actor: commit.actor,
          object: kind.show(record, scope),
        });

      const [was, is] = [this.#scopesOf(kind, before, view), this.#scopesOf(kind, after, view)];
      for (const scope of was) if (!is.includes(scope)) yield change(ChangeType.DELETED, before, scope);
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

  #scopesOf(kind: FeedKind<unknown>, record: unknown, view: View): Scope[] {
    if (record === undefined || (kind.labels && !selects(this.#selector, kind.labels(record)))) return [];
    return kind
      .scopes(record, view)
      .filter((scope) => this.#scopes.every((wanted) => overlap(wanted, scope)));
  }
}
