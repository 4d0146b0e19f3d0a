// The one condition that we write in a quota's status.
import { equal } from "../model/equal.js";
import { LIMITS } from "../model/limits.js";
import { OWN_CONDITION } from "../model/names.js";
import { formatSelector } from "../model/selector-text.js";
import { shorten, sortedEntries } from "../model/text.js";
import type { ObservedQuota } from "../quota/observed.js";
import { enforcedOf, latestOf, whyNotValid, type Quota } from "../quota/validity/quotas.js";
import type { QuotaSpec } from "../quota/validity/spec.js";
import { combine, type Generation } from "../quota/validity/verdicts.js";
import { projectQuota } from "./capacity-quota.js";
import { timestampOf } from "./event.js";
import { Field, type JsonObject } from "./fields.js";
import { storedTrimOf, type StoredTrim } from "./trim-quota.js";

/** What the condition says. */
export interface Report {
  readonly status: string;
  readonly observedGeneration: number;
  readonly reason: string;
  readonly message: string;
}

export interface OwnCondition {
  readonly report: Report;
  readonly lastTransitionTime: string;
}

/** Enough of a quota to tell whether its status needs a write, and to make that write conditional. */
export interface StoredQuota {
  readonly apiVersion: string;
  readonly kind: ObservedQuota["kind"];
  readonly name: string;
  readonly uid: string;
  readonly resourceVersion: string;
  readonly generation: number;
  readonly spec: QuotaSpec;
  readonly condition: OwnCondition | undefined;
  /** Set if it is one of our own trim quotas. */
  readonly trim: StoredTrim | undefined;
}

/** Keeps a message within the 32,768 characters that the CRD allows. */
const MOST_PARTS = Math.floor(32_000 / LIMITS.messageLength);

const WORDS = {
  valid: { status: "True", reason: "Accepted" },
  invalid: { status: "False", reason: "Rejected" },
  pending: { status: "Unknown", reason: "Pending" },
};

export function projectStoredQuota(object: JsonObject, project = projectQuota): StoredQuota {
  const root = new Field(object);
  const quota = project(object);
  const { kind, name, uid, generation, spec } = quota;
  const [own] = root.at("status").at("conditions").where("type", OWN_CONDITION);
  return {
    apiVersion: root.at("apiVersion").text(),
    kind,
    name,
    uid,
    resourceVersion: root.at("metadata").at("resourceVersion").text(),
    generation,
    spec,
    condition: own && projectCondition(own),
    trim: storedTrimOf(quota),
  };
}

function projectCondition(field: Field): OwnCondition {
  return {
    report: {
      status: field.at("status").text(),
      observedGeneration: field.at("observedGeneration").wholeNumber(),
      reason: field.at("reason").text(),
      message: field.at("message").text(),
    },
    lastTransitionTime: field.at("lastTransitionTime").text(),
  };
}

/** The condition that the object should have. Undefined while the ledger and the object have different specs. */
export function reportOn(quota: Quota, stored: StoredQuota): Report | undefined {
  const latest = latestOf(quota);
  // Our generation number may be ahead of the object's, as after an etcd restore, so compare the specs.
  if (quota.uid !== stored.uid || stored.generation > latest.number || !equal(latest.spec, stored.spec))
    return undefined;
  return {
    ...WORDS[combine(latest.verdicts)],
    observedGeneration: stored.generation,
    message: messageOn(quota),
  };
}

function messageOn(quota: Quota): string {
  const latest = latestOf(quota);
  if (combine(latest.verdicts) === "valid") return "every validator accepts it, and it is enforced";
  const objections = latest.verdicts
    .filter(({ validity }) => validity === "invalid")
    .map(({ validator, reason, message }) => `${validator}: ${message || reason}`);
  return [whyNotValid(latest), whatIsEnforced(enforcedOf(quota)), ...objections]
    .map((part) => shorten(part, LIMITS.messageLength))
    .slice(0, MOST_PARTS)
    .join("; ");
}

function whatIsEnforced(enforced: Generation | undefined): string {
  if (!enforced) return "nothing is enforced";
  const { selector, limits } = enforced.spec;
  const amounts = sortedEntries(limits).map(([resource, limit]) => `${resource}=${limit}`);
  const nodes = formatSelector(selector) || "all nodes";
  return `generation ${enforced.number} stays enforced, with ${amounts.join(",") || "no limits"} on ${nodes}`;
}

/** Keeps the `lastTransitionTime` of the first of `earlier` that has the same status, or else uses `now`. */
export function conditionOf(
  report: Report,
  earlier: readonly (OwnCondition | undefined)[],
  now: number,
): OwnCondition {
  const unchanged = earlier.find((each) => each?.report.status === report.status);
  const lastTransitionTime = unchanged?.lastTransitionTime ?? timestampOf(now);
  return { report, lastTransitionTime };
}

/** For server-side apply. It is refused if the object has changed since, or has been made again. */
export function statusPatch(
  { apiVersion, kind, name, uid, resourceVersion }: StoredQuota,
  { report, lastTransitionTime }: OwnCondition,
  more: object = {},
): { path: string; object: JsonObject } {
  return {
    path: `/apis/${apiVersion}/${kind.toLowerCase()}s/${name}/status`,
    object: {
      apiVersion,
      kind,
      metadata: { name, uid, resourceVersion },
      status: { ...more, conditions: [{ type: OWN_CONDITION, ...report, lastTransitionTime }] },
    },
  };
}
