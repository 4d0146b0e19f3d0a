// A whole state, from a store and back to it.
import type { Schema } from "../model/records.js";
import { decodeValue, encodeValue } from "./commit.js";
import { requireUnderstood, tableOf, unknownRecords } from "./compatibility.js";
import { encodeKey } from "./key.js";
import { State } from "./state.js";
import type { Snapshot, StoredRecord } from "./store.js";

export function stateOf(schema: Schema, { head, time, records }: Snapshot): State {
  const draft = State.empty(schema, head).draft();
  for (const record of records) {
    requireUnderstood(schema, record.kind, record.value);
    const table = tableOf(schema, record.kind);
    if (table) draft.put(table, decodeValue(table, record.value));
    else draft.put(unknownRecords, record);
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
    yield* state.scan(unknownRecords, []);
  }
  return { head: state.cursor, time: state.time, records: records() };
}
