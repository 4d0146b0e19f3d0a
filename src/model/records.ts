// What rules and the ledger share. The ledger knows no kind of record: rules declare theirs in these terms.
import type { Codec } from "./codec.js";

/** Keys sort part by part. A number must be whole and not negative. */
export type Key = readonly (string | number)[];

/** One kind of record. Values are never changed in place. */
export interface Table<V> {
  readonly kind: string;
  readonly codec: Codec<V>;
  key(value: V): Key;
  /**
   * The features that an older replica must not pass over, such as a new kind of limit, each with the test of
   * whether a record uses it. A replica that meets such a record, and lacks the name here, stops serving.
   */
  readonly mustUnderstand?: Readonly<Record<string, RecordTest<V>>>;
}

/** Declared as a method, so that a `Table<Node>` is still a `Table<unknown>`. */
type RecordTest<V> = { test(value: V): boolean }["test"];

/** A table's records under other keys, which need not be unique. Never stored. */
export interface Index<V> {
  readonly table: Table<V>;
  keys(value: V): readonly Key[];
}

export interface Counted<Item> {
  readonly item: Item;
  readonly count: number;
}

/** Running counts over a table, so that nobody walks it. Items under one key are interchangeable. Never stored. */
export interface Tally<V, Item> {
  readonly table: Table<V>;
  counts(value: V): readonly (Counted<Item> & { readonly key: Key })[];
}

export interface View {
  get<V>(table: Table<V>, key: Key): V | undefined;
  /** The records whose key starts with `prefix`, in order. Later writes do not disturb a scan. */
  scan<V>(from: Table<V> | Index<V>, prefix: Key, after?: Key): Iterable<V>;
  /** The same all at once, which is several times quicker when all will be read. */
  list<V>(from: Table<V> | Index<V>, prefix: Key): V[];
  /** The counts above zero whose key starts with `prefix`. */
  counts<V, Item>(tally: Tally<V, Item>, prefix: Key): Iterable<Counted<Item>>;
}

/** At least one of the two is there. They differ, unless the record was only mentioned. */
export interface Change<V> {
  readonly before: V | undefined;
  readonly after: V | undefined;
}

/** What one commit changed in a table. */
export type ChangesOf = <V>(table: Table<V>) => Change<V>[];

/** A private copy of the state that reads its own writes. */
export interface Draft extends View {
  /** The number that this draft's commit will have. Unlike times, serials never tie. */
  readonly serial: number;
  /** Nothing happens if the stored value is equal. */
  put<V>(table: Table<V>, value: V): void;
  remove<V>(table: Table<V>, value: V): void;
  /** Puts a record into the commit even if it does not change, for readers who have only the commit to go by. */
  mention<V>(table: Table<V>, value: V): void;
  changes<V>(table: Table<V>): Change<V>[];
}

/** Synchronous and safe to run again: no I/O, logs or metrics. Ids come in as arguments. */
export type Command<Answer> = (draft: Draft, now: number) => Answer;

export interface Schema {
  readonly tables: readonly Table<unknown>[];
  readonly indexes: readonly Index<unknown>[];
  readonly tallies: readonly Tally<unknown, unknown>[];
  /** Run after every command, so that what follows from a change is in the same commit. */
  readonly derivations: readonly Command<void>[];
}

/** Derives a table's stored records again. Raise `version` whenever a release changes what `recompute` gives. */
export interface Recomputation<V> {
  readonly name: string;
  readonly version: number;
  readonly table: Table<V>;
  /** Must be safe to repeat. The schema's derivations follow it in the same commit. */
  recompute(draft: Draft, value: V, now: number): void;
}

export function first<V>(values: Iterable<V>, where: (value: V) => boolean = () => true): V | undefined {
  for (const value of values) if (where(value)) return value;
  return undefined;
}

/** Every value that a table's changed records had, before or after. */
export function touched<V>(draft: Draft, table: Table<V>): V[] {
  return draft
    .changes(table)
    .flatMap(({ before, after }) => [before, after].filter((value) => value !== undefined));
}

/** Stores a record under this key, or with no value removes the one that is there. */
export function putOrRemove<V>(draft: Draft, table: Table<V>, key: Key, value: V | undefined): void {
  const old = draft.get(table, key);
  if (value !== undefined) draft.put(table, value);
  else if (old !== undefined) draft.remove(table, old);
}
