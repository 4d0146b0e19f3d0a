import { merge } from "../model/merge.js";
import type { Change, ChangesOf, Schema, Table } from "../model/records.js";
import { tableOf, unknownRecords, withFeatures, withoutFeatures } from "./compatibility.js";
import type { Cursor } from "./cursor.js";
import { encodeKey } from "./key.js";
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

/** Without the records that were only mentioned. */
export function changesIn({ changes }: Commit): ChangesOf {
  return <V>(table: Table<V>) =>
    changes.filter((change) => change.table === table && change.before !== change.after) as Change<V>[];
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
    const decode = (value: string | undefined) =>
      value && (table ? decodeValue(table, value) : { kind, key, value });
    const place = table ? { table, key } : { table: unknownRecords, key: encodeKey([kind, key]) };
    return { before: decode(before), after: decode(after), ...place };
  });
  return merge(stored, { changes, bytes: sizeOf(stored) });
}

export function encodeValue(table: Table<unknown>, value: unknown): string {
  return JSON.stringify(withFeatures(table, value, table.codec.encode(value)));
}

export function decodeValue(table: Table<unknown>, text: string): unknown {
  return table.codec.decode(withoutFeatures(JSON.parse(text) as object));
}
