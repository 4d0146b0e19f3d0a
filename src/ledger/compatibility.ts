// How a replica shares a ledger with newer ones, as it does during a rolling upgrade. It keeps the kinds and
// fields that it does not know, and stops only at a record that says that it must be understood.
import { fields } from "../model/codec.js";
import type { Schema, Table } from "../model/records.js";
import type { StoredRecord } from "./store.js";

/** The stored format that this release writes. Its first commit to an older ledger raises that to this format. */
export const FORMAT = 2;

/** Records of kinds that the schema lacks, as text. No rule reads them, but a restore writes them back to Redis. */
export const unknownRecords: Table<StoredRecord> = {
  kind: "",
  codec: fields<StoredRecord>({}),
  key: ({ kind, key }) => [kind, key],
};

export class NotUnderstood extends Error {}

export function tableOf(schema: Schema, kind: string): Table<unknown> | undefined {
  return schema.tables.find((table) => table.kind === kind);
}

/** A record's JSON, with the names of the features that a replica needs in order to read it. */
export function withFeatures(table: Table<unknown>, value: unknown, json: unknown): unknown {
  const used = Object.entries(table.mustUnderstand ?? {}).filter(([, isUsedBy]) => isUsedBy(value));
  return used.length === 0 ? json : { ...(json as object), mustUnderstand: used.map(([name]) => name) };
}

export function withoutFeatures(json: { mustUnderstand?: unknown }): unknown {
  if (json.mustUnderstand) delete json.mustUnderstand;
  return json;
}

export function requireUnderstood(schema: Schema, kind: string, text: string | undefined): void {
  if (!text?.includes('"mustUnderstand"')) return;
  const { mustUnderstand = [] } = JSON.parse(text) as { mustUnderstand?: string[] };
  const known = Object.keys(tableOf(schema, kind)?.mustUnderstand ?? {});
  const missing = mustUnderstand.find((feature) => !known.includes(feature));
  if (missing === undefined) return;
  throw new NotUnderstood(
    `a "${kind}" record needs the feature "${missing}", which this release lacks; run the release that wrote it, or a later one`,
  );
}

/**
 * Rules often build a record from scratch, which would drop the fields that a newer release gave it. This copies
 * them from the stored record. A field that the codec names is known, so a rule that leaves it out has cleared it.
 * Only a record's own fields are copied, so a field that older replicas must keep cannot go in a nested object.
 */
export function keepUnknownFields<V>({ codec }: Table<V>, stored: V | undefined, value: V): V {
  let kept = value;
  for (const name in stored) {
    if (!(name in (value as object)) && !codec.names?.has(name)) kept = { ...kept, [name]: stored[name] };
  }
  return kept;
}
