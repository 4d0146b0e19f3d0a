// Commits and records as Redis stores them. JSON has no line breaks, so lines need no escaping.
import type { Cursor } from "../cursor.js";
import type { StoredChange, StoredCommit, StoredRecord } from "../store.js";

type Name = Pick<StoredRecord, "kind" | "key">;

export function fieldOf({ kind, key }: Name): string {
  return `${kind} ${JSON.stringify(key)}`;
}

/** Beside the records, the hash has the ledger's own fields. */
export function isRecordField(field: string): boolean {
  return !field.startsWith("#");
}

export function parseField(field: string): Name {
  const space = field.indexOf(" ");
  return { kind: field.slice(0, space), key: JSON.parse(field.slice(space + 1)) as string };
}

/** A heading, and then three lines for each change: the record's field, its value before and its value after. */
export function formatCommit({ time, actor, changes }: StoredCommit): string {
  const lines = changes.flatMap((change) => [fieldOf(change), change.before ?? "", change.after ?? ""]);
  return [JSON.stringify({ time, actor }), ...lines].join("\n");
}

export function parseCommit(cursor: Cursor, text: string): StoredCommit {
  const [heading = "", ...lines] = text.split("\n");
  const changes: StoredChange[] = [];
  for (let at = 0; at < lines.length; at += 3) {
    const [field = "", before, after] = lines.slice(at, at + 3);
    changes.push({ before: before || undefined, after: after || undefined, ...parseField(field) });
  }
  return { cursor, ...(JSON.parse(heading) as Pick<StoredCommit, "time" | "actor">), changes };
}
