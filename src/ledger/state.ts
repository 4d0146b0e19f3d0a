import { equal } from "../model/equal.js";
import type { Change, Counted, Draft, Index, Key, Schema, Table, Tally, View } from "../model/records.js";
import type { RecordChange } from "./commit.js";
import { keepUnknownFields, unknownRecords } from "./compatibility.js";
import type { Cursor } from "./cursor.js";
import { encodeKey, pastKey } from "./key.js";
import { emptyTree, listUnder, valuesUnder, type Tree } from "./tree.js";

type Collection = Table<unknown> | Index<unknown> | Tally<unknown, unknown>;

/** One tree for each table, index and tally. */
abstract class Forest implements View {
  protected constructor(protected readonly trees: ReadonlyMap<Collection, Tree<unknown>>) {}

  get<V>(table: Table<V>, key: Key): V | undefined {
    return this.tree<V>(table).get(encodeKey(key));
  }

  scan<V>(from: Table<V> | Index<V>, prefix: Key, after?: Key): Iterable<V> {
    return valuesUnder(this.stillTree<V>(from), encodeKey(prefix), after ? pastKey(encodeKey(after)) : "");
  }

  list<V>(from: Table<V> | Index<V>, prefix: Key): V[] {
    const start = encodeKey(prefix);
    return listUnder(this.tree<V>(from), start, pastKey(start));
  }

  counts<V, Item>(tally: Tally<V, Item>, prefix: Key): Iterable<Counted<Item>> {
    return valuesUnder(this.stillTree<Counted<Item>>(tally), encodeKey(prefix), "");
  }

  protected tree<V>(collection: Collection): Tree<V> {
    const tree = this.trees.get(collection);
    if (!tree) throw new Error("a table, index or tally is missing from the schema");
    return tree as Tree<V>;
  }

  /** A tree that no later write changes. */
  protected stillTree<V>(collection: Collection): Tree<V> {
    return this.tree(collection);
  }
}

/** All records as of one commit. It never changes, so a reader may keep it for as long as it likes. */
export class State extends Forest {
  constructor(
    private readonly schema: Schema,
    trees: ReadonlyMap<Collection, Tree<unknown>>,
    readonly cursor: Cursor,
    readonly time: number,
  ) {
    super(trees);
  }

  static empty(schema: Schema, cursor: Cursor): State {
    const collections = [unknownRecords, ...schema.tables, ...schema.indexes, ...schema.tallies];
    return new State(schema, new Map(collections.map((each) => [each, emptyTree()])), cursor, 0);
  }

  draft(): StateDraft {
    return new StateDraft(this.schema, new Map(this.trees), this.cursor.number + 1);
  }

  /** A quick test that errs only towards "differs". */
  differsFrom(other: State, table: Table<unknown>): boolean {
    return this.trees.get(table) !== other.trees.get(table);
  }
}

export class StateDraft extends Forest implements Draft {
  readonly #copied = new Set<Collection>();
  readonly #changes = new Map<Table<unknown>, Map<string, Change<unknown>>>();
  readonly #mentions = new Map<Table<unknown>, Set<string>>();

  constructor(
    private readonly schema: Schema,
    protected override readonly trees: Map<Collection, Tree<unknown>>,
    readonly serial: number,
  ) {
    super(trees);
  }

  put<V>(table: Table<V>, value: V): void {
    const key = encodeKey(table.key(value));
    this.write(table, key, keepUnknownFields(table, this.tree<V>(table).get(key), value));
  }

  remove<V>(table: Table<V>, value: V): void {
    this.write(table, encodeKey(table.key(value)), undefined);
  }

  write(table: Table<unknown>, key: string, value: unknown): void {
    const old = this.tree(table).get(key);
    if (equal(old, value)) return;

    if (value === undefined) this.#writable(table).delete(key);
    else this.#writable(table).set(key, value);
    for (const index of this.schema.indexes) if (index.table === table) this.#reindex(index, key, old, value);
    for (const tally of this.schema.tallies) {
      if (tally.table !== table) continue;
      this.#count(tally, value, 1);
      this.#count(tally, old, -1);
    }

    const changes = this.#changes.get(table) ?? new Map<string, Change<unknown>>();
    this.#changes.set(table, changes);
    const earlier = changes.get(key);
    if (earlier && equal(earlier.before, value)) changes.delete(key);
    else changes.set(key, { before: earlier ? earlier.before : old, after: value });
  }

  mention<V>(table: Table<V>, value: V): void {
    this.#mentions.set(
      table,
      (this.#mentions.get(table) ?? new Set<string>()).add(encodeKey(table.key(value))),
    );
  }

  changes<V>(table: Table<V>): Change<V>[] {
    const changes = this.#changes.get(table);
    return changes ? ([...changes.values()] as Change<V>[]) : [];
  }

  /** In the schema's order of tables. */
  allChanges(): RecordChange[] {
    const tables = this.schema.tables.filter(
      (table) => this.#changes.has(table) || this.#mentions.has(table),
    );
    return tables.flatMap((table) => {
      const changes = this.#changes.get(table);
      const keys = new Set([...(changes?.keys() ?? []), ...(this.#mentions.get(table) ?? [])]);
      return Array.from(keys, (key) => {
        const value = this.tree(table).get(key);
        return { table, key, ...(changes?.get(key) ?? { before: value, after: value }) };
      });
    });
  }

  /** The draft must not be written afterwards. */
  finish(cursor: Cursor, time: number): State {
    return new State(this.schema, this.trees, cursor, time);
  }

  protected override stillTree<V>(collection: Collection): Tree<V> {
    // The next write makes a new copy, and leaves this one to the scan.
    this.#copied.delete(collection);
    return this.tree(collection);
  }

  #writable<V>(collection: Collection): Tree<V> {
    if (!this.#copied.has(collection)) {
      this.trees.set(collection, this.tree(collection).clone());
      this.#copied.add(collection);
    }
    return this.tree(collection);
  }

  #reindex(index: Index<unknown>, key: string, old: unknown, value: unknown): void {
    for (const each of old === undefined ? [] : index.keys(old))
      this.#writable(index).delete(encodeKey(each, key));
    for (const each of value === undefined ? [] : index.keys(value))
      this.#writable(index).set(encodeKey(each, key), value);
  }

  #count(tally: Tally<unknown, unknown>, value: unknown, sign: 1 | -1): void {
    for (const { key, item, count } of value === undefined ? [] : tally.counts(value)) {
      const tree = this.#writable<Counted<unknown>>(tally);
      const encoded = encodeKey(key);
      const total = (tree.get(encoded)?.count ?? 0) + sign * count;
      if (total === 0) tree.delete(encoded);
      else tree.set(encoded, { item, count: total });
    }
  }
}
