// A whole state, from a store and back to it.
import type { Schema } from "../model/records.js";
import { decodeValue, encodeValue, tableOf } from "./commit.js";
import { encodeKey } from "./key.js";
import { State } from "./state.js";
import type { Snapshot, StoredRecord } from "./store.js";

export function stateOf(schema: Schema, { head, time, records }: Snapshot): State {
  const draft = State.empty(schema, head).draft();
  for (const { kind, value } of records) {
    const table = tableOf(schema, kind);
    draft.put(table, decodeValue(table, value));
  }
  return draft.finish(head, time);
}

/** Costs nothing until its records are read. */
export function snapshotOf(schema: Schema, state: State): Snapshot {
  function* records(): Iterable<StoredRecord> {
    for (const table of schema.tables) {
      for (const value of state.scan(table, [])) {
        yield { kind: table.kind, key: encodeKey(table.key(value)), value: encodeValue(table, value) };
      }
    }
  }
  return { head: state.cursor, time: state.time, records: records() };
}
