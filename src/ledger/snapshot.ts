// A whole state, from a store and back to it.
import type { Schema } from "../model/records.js";
import { decodeValue, encodeValue } from "./commit.js";
import { requireUnderstood, tableOf, unknownRecords } from "./compatibility.js";
import { encodeKey } from "./key.js";
import { State } from "./state.js";
import type { Snapshot, StoredRecord } from "./store.js";

/** A draft lists its changes, which for a whole ledger would take much memory. */
const RECORDS_IN_A_DRAFT = 1000;

export function stateOf(schema: Schema, { head, time, records }: Snapshot): State {
  let draft = State.empty(schema, head).draft();
  let count = 0;
  for (const record of records) {
    if (++count % RECORDS_IN_A_DRAFT === 0) draft = draft.finish(head, time).draft();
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
