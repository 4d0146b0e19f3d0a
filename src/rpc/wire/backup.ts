// The lines of a backup. Records are in their stored form, so a release reads every backup whose ledger it could open.
import * as z from "zod";
import {
  NotUnderstood,
  requireUnderstood,
  withFeatures,
  withoutFeatures,
} from "../../ledger/compatibility.js";
import { formatCursor, parseCursor, type Cursor } from "../../ledger/cursor.js";
import type { Table } from "../../model/records.js";
import { invalid, messageOf } from "../../model/refusal.js";
import { isScope } from "../../model/scope.js";
import type { Entry } from "../../quota/backup/contents.js";
import { FLEET } from "../../quota/counting/quota-ref.js";
import { reservations } from "../../quota/reservations/reservations.js";
import { quotaSchema } from "../../quota/schema.js";
import { quotas } from "../../quota/validity/quotas.js";
import { validators } from "../../quota/validity/validators.js";

/** Raise it when an older release would misread a backup, and keep reading the older versions. */
export const BACKUP_VERSION = 1;

const UPGRADE = "restore it with the release that wrote it, or a later one";

export interface Header {
  readonly cursor: Cursor;
  readonly time: number;
}

export function showHeader({ cursor, time }: Header): string {
  return lineOf({ quorateBackup: BACKUP_VERSION, time: new Date(time), cursor: formatCursor(cursor) });
}

export function showEntry(entry: Entry): string {
  if (entry.kind === "machines") return lineOf(entry);
  const table: Table<unknown> = TABLES[entry.kind];
  return lineOf({ ...entry, value: withFeatures(table, entry.value, table.codec.encode(entry.value)) });
}

/** In ASCII, so that no change of a file's encoding can alter it. */
function lineOf(json: object): string {
  return JSON.stringify(json).replace(
    /[^ -~]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

export function parseHeader(line: string): Header {
  const { quorateBackup: version } = parse("header", line, z.object({ quorateBackup: z.int().min(1) }));
  if (version > BACKUP_VERSION)
    throw invalid("header", `the backup has version ${version}, which this release cannot read; ${UPGRADE}`);
  const { cursor, time } = parse("header", line, z.object({ cursor: z.string(), time: z.iso.datetime() }));
  return { cursor: parseCursor(cursor, "header"), time: Date.parse(time) };
}

export function parseEntry(field: string, line: string): Entry {
  const entry = parse(field, line, SavedEntry);
  if (entry.kind === "machines") return entry;
  try {
    requireUnderstood({ ...quotaSchema, derivations: [] }, entry.kind, JSON.stringify(entry.value));
  } catch (error) {
    throw error instanceof NotUnderstood ? invalid(field, error.message) : error;
  }
  return { ...entry, value: TABLES[entry.kind].codec.decode(withoutFeatures(entry.value)) } as Entry;
}

function parse<T>(field: string, line: string, schema: z.ZodType<T>): T {
  try {
    return schema.parse(JSON.parse(line));
  } catch (error) {
    const [issue] = error instanceof z.ZodError ? error.issues : [];
    const cause = issue ? `${issue.path.join(".") || "the line"}: ${issue.message}` : messageOf(error);
    throw invalid(field, `is not a line of a backup that this release can read (${cause})`);
  }
}

const TABLES = { validator: validators, quota: quotas, reservation: reservations };

// The codecs trust their input, and a backup comes from outside. So what the rules rely on is checked here. The objects
// are loose, because a later release may add fields.
const text = z.string();
const texts = z.array(text);
const count = z.int().min(0);
const time = z.number().min(0).max(Date.UTC(9999, 0));
const quantity = text.regex(/^-?\d{1,64}$/);
const scope = text.refine(isScope);
const clusterId = text.min(1).refine((id) => id !== FLEET);
const mapOf = (value: z.ZodType) => z.array(z.tuple([text, value]));
const stored = <Fields extends z.ZodRawShape>(fields: Fields) =>
  z.looseObject({ ...fields, mustUnderstand: texts.optional() });

const problems = z.array(z.looseObject({ reason: text, message: text })).optional();
const selector = z.looseObject({
  matchLabels: mapOf(text),
  matchExpressions: z.array(z.looseObject({ key: text, operator: text, values: texts })),
});
const clusterChoice = z.looseObject({ inventories: texts, clusterSet: text, selector });
const shape = z.looseObject({ labels: mapOf(text), capacity: mapOf(quantity), undecided: mapOf(texts) });

const policy = z.looseObject({
  deniedLabelKeys: texts,
  allowedResources: texts,
  rules: z.array(z.looseObject({ expression: text, message: text })),
});

const validator = stored({
  scope,
  name: text,
  revision: z.number().min(0),
  owner: text,
  mayRevoke: z.boolean(),
  judge: z.discriminatedUnion("kind", [
    z.looseObject({ kind: z.literal("policy"), policy }),
    z.looseObject({ kind: z.literal("reporting") }),
    z.looseObject({ kind: z.literal("fromCondition"), type: text }),
  ]),
});

const spec = z.looseObject({
  selector,
  limits: mapOf(text),
  flaws: texts,
  unknownFields: texts.optional(),
  fleet: z
    .looseObject({
      clusters: clusterChoice,
      requireCurrent: z.boolean(),
      shares: z.array(
        z.looseObject({ name: text, clusters: clusterChoice, selector, guaranteed: mapOf(text) }),
      ),
    })
    .optional(),
});

const saying = { reason: text, message: text };
const generation = z.looseObject({
  number: z.number().min(1),
  spec,
  time,
  changedBy: text,
  verdicts: z.array(
    z.looseObject({
      validator: text,
      scope,
      validity: z.enum(["pending", "valid", "invalid"]),
      time,
      ...saying,
    }),
  ),
  conditions: z.array(z.looseObject({ type: text, holds: z.boolean(), ...saying })),
});

const quota = stored({
  cluster: text.min(1),
  name: text,
  uid: text,
  labels: mapOf(text),
  generations: z.array(generation).min(1),
  enforced: z.number().optional(),
  unknownResources: problems,
});

const shortfall = z.looseObject({
  quota: text,
  generation: z.number(),
  resource: text,
  limit: quantity,
  headroom: quantity,
  needed: quantity,
});

const reservation = stored({
  cluster: clusterId,
  id: text,
  owner: text,
  autoscaler: text,
  group: text,
  claimable: z.boolean(),
  admitted: z.looseObject({ name: text, uid: text }).optional(),
  nodeGroups: texts.optional(),
  trim: z.never().optional(),
  state: z.literal("open"),
  createTime: time,
  expireTime: time,
  slots: z.array(
    z.looseObject({
      ask: z.looseObject({ shape, asked: shape.optional(), count, minCount: count, replaces: texts }),
      granted: z.looseObject({ count, shortfalls: z.array(shortfall), problems }),
      open: count,
    }),
  ),
});

const part = z.object({ kind: z.enum(["Node", "NodeClaim", "Machine"]), name: text });

const SavedEntry = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("validator"), value: validator }),
  z.object({ kind: z.literal("quota"), value: quota, judges: z.array(validator) }),
  z.object({ kind: z.literal("machines"), cluster: clusterId, parts: z.array(part).max(1000) }),
  z.object({ kind: z.literal("reservation"), value: reservation }),
]);
