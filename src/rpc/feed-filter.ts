import { hash } from "node:crypto";
import { create, equals } from "@bufbuild/protobuf";
import { ChangeSchema, ChangeType, Kind, type Change, type WatchRequest } from "../gen/quorate/v1/feed_pb.js";
import type { Commit } from "../ledger/commit.js";
import type { Cursor } from "../ledger/cursor.js";
import type { Replica } from "../ledger/replica.js";
import type { View } from "../model/records.js";
import { invalid } from "../model/refusal.js";
import { LOCAL, overlap, type Scope } from "../model/scope.js";
import { selects, type Selector } from "../model/selector.js";
import type { Visibility } from "./access/authorizer.js";
import { OwnCoverage } from "./feed-coverage.js";
import { FEED_KINDS, type FeedKind } from "./feed-kinds.js";
import { namesAt, namesIn, type NamesOf } from "./feed-names.js";
import { parseClusterName, parseFilter, parseInventory, showTime } from "./wire/fields.js";

/** What decides how a record shows, just before or just after a commit. */
interface Moment {
  readonly namesOf: NamesOf;
  readonly seesFleetQuota: (name: string) => boolean;
}

/** Turns records into the changes that one reader asked for. Any replica can resume it from a cursor. */
export class FeedFilter {
  /** The same for all filters that give the same changes. Empty for a reader who sees only some inventories. */
  readonly key: string;
  readonly #kinds: readonly FeedKind<unknown>[];
  readonly #scopes: Scope[] = [];
  readonly #cluster: string;
  readonly #selector: Selector;
  readonly #sees = (scope: Scope) => this.visibility.sees(scope);
  /** Only for a reader of FleetQuotas who sees only some inventories. */
  #own: OwnCoverage | undefined;

  constructor(
    { kinds, inventory, cluster, selector }: WatchRequest,
    private readonly visibility: Visibility,
  ) {
    if (kinds.includes(Kind.UNSPECIFIED))
      throw invalid("kinds", "must not be KIND_UNSPECIFIED; leave it empty for all");
    this.#kinds = FEED_KINDS.filter(({ kind, ofFleet }) =>
      kinds.length === 0 ? !ofFleet : kinds.includes(kind),
    );
    if (inventory !== "") this.#scopes.push(`${parseInventory(inventory)}/*`);
    if (cluster !== "") this.#scopes.push(parseClusterName(cluster));
    this.#cluster = cluster;
    this.#selector = parseFilter(selector);
    const all = JSON.stringify([kinds, inventory, cluster, this.#selector]);
    this.key = visibility.sees(LOCAL) ? hash("sha256", all, "base64") : "";
  }

  /** Call it first, with the cursor of the present state or the one to resume from. Then give it every commit. */
  async startAt(replica: Replica, cursor: Cursor): Promise<void> {
    if (this.key === "" && this.#kinds.some((kind) => "fleetQuota" in kind))
      this.#own = await OwnCoverage.at(replica, cursor, this.visibility);
  }

  /** The scopes that `present` could show. Pass them to `visibility.lookAt` before calling it. */
  *scopesOfPresent(view: View): Iterable<Scope> {
    for (const kind of this.#kinds)
      for (const record of view.scan(kind.table, [])) yield* this.#askedAbout(kind, record, namesAt(view));
  }

  /** The same for `changes`. */
  *scopesOfChanges(commit: Commit): Iterable<Scope> {
    yield* this.#own?.scopesOf(commit) ?? [];
    for (const side of ["before", "after"] as const) {
      const namesOf = namesIn(commit, side);
      for (const change of commit.changes) {
        for (const kind of this.#kinds)
          if (kind.table === change.table) yield* this.#askedAbout(kind, change[side], namesOf);
      }
    }
  }

  /** It gives undefined for each record that it passes over, so that its caller can pause. */
  *present(view: View, now: number): Iterable<Change | undefined> {
    const time = showTime(now);
    const moment = this.#moment(namesAt(view));
    for (const kind of this.#kinds) {
      for (const record of view.scan(kind.table, [])) {
        const scopes = this.#scopesOf(kind, record, moment);
        if (scopes.length === 0) yield;
        for (const scope of scopes) {
          yield create(ChangeSchema, {
            type: ChangeType.ADDED,
            time,
            object: kind.show(record, scope, this.#sees),
          });
        }
      }
    }
  }

  *changes(commit: Commit): Iterable<Change> {
    const earlier = this.#moment(namesIn(commit, "before"));
    this.#own?.follow(commit);
    const later = this.#moment(namesIn(commit, "after"));
    for (const kind of this.#kinds) {
      const records = commit.changes
        .filter(({ table }) => table === kind.table)
        .map(({ before, after }) => ({
          before,
          after,
          was: this.#scopesOf(kind, before, earlier),
          is: this.#scopesOf(kind, after, later),
        }));
      const change = (type: ChangeType, record: unknown, scope: Scope) =>
        create(ChangeSchema, {
          type,
          time: showTime(commit.time),
          // Whoever changes a FleetQuota's totals may be in another inventory.
          actor: kind.ofFleet && this.key === "" ? "" : commit.actor,
          object: kind.show(record, scope, this.#sees),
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

  #moment(namesOf: NamesOf): Moment {
    const own = this.#own?.quotas;
    return { namesOf, seesFleetQuota: (name) => this.key !== "" || own?.has(name) === true };
  }

  #scopesOf(kind: FeedKind<unknown>, record: unknown, { namesOf, seesFleetQuota }: Moment): Scope[] {
    const scopes = this.#wanted(kind, record, namesOf).filter(this.#sees);
    return scopes.length > 0 && kind.fleetQuota && !seesFleetQuota(kind.fleetQuota(record)) ? [] : scopes;
  }

  #askedAbout(kind: FeedKind<unknown>, record: unknown, namesOf: NamesOf): Scope[] {
    const scopes = this.#wanted(kind, record, namesOf);
    return scopes.length > 0 && kind.mentions ? [...scopes, ...kind.mentions(record)] : scopes;
  }

  #wanted(kind: FeedKind<unknown>, record: unknown, namesOf: NamesOf): Scope[] {
    if (record === undefined || (kind.labels && !selects(this.#selector, kind.labels(record)))) return [];
    if (kind.cluster && this.#cluster !== "" && kind.cluster(record) !== this.#cluster) return [];
    return kind
      .scopes(record, namesOf)
      .filter((scope) => this.#scopes.every((wanted) => overlap(wanted, scope)));
  }
}
