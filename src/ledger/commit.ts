import type { Change, Schema, Table } from "../model/records.js";
import type { Cursor } from "./cursor.js";
import { sizeOf, type StoredCommit } from "./store.js";

export interface RecordChange extends Change<unknown> {
  readonly table: Table<unknown>;
  readonly key: string;
}

/** What one command changed. */
export interface Commit {
  readonly cursor: Cursor;
  readonly time: number;
  readonly actor: string;
  readonly changes: readonly RecordChange[];
  /** Its size in the store. */
  readonly bytes: number;
}

/** `texts` remembers what has been encoded, since one commit's `after` is often the next one's `before`. */
export function encodeCommit(
  commit: Omit<Commit, "bytes">,
  texts = new Map<unknown, string>(),
): StoredCommit {
  const changes = commit.changes.map(({ table, key, before, after }) => {
    const encode = (value: unknown) => {
      if (value !== undefined && !texts.has(value)) texts.set(value, encodeValue(table, value));
      return texts.get(value);
    };
    return { kind: table.kind, key, before: encode(before), after: encode(after) };
  });
  return { ...commit, changes };
}

export function decodeCommit(schema: Schema, stored: StoredCommit): Commit {
  const changes = stored.changes.map(({ kind, key, before, after }) => {
    const table = tableOf(schema, kind);
    const decode = (text: string | undefined) => (text === undefined ? text : decodeValue(table, text));
    return { table, key, before: decode(before), after: decode(after) };
  });
  return { ...stored, changes, bytes: sizeOf(stored) };
}

export function encodeValue(table: Table<unknown>, value: unknown): string {
  return JSON.stringify(table.codec.encode(value));
}

export function decodeValue(table: Table<unknown>, text: string): unknown {
  return table.codec.decode(JSON.parse(text));
}

export function tableOf(schema: Schema, kind: string): Table<unknown> {
  const table = schema.tables.find((each) => each.kind === kind);
  if (!table) throw new Error(`the store has a record of the unknown kind "${kind}"`);
  return table;
}
