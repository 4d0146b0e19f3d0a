// Reads a CapacityQuota into the fields that we keep.
import { LIMITS } from "../model/limits.js";
import { OWN_CONDITION } from "../model/names.js";
import type { Requirement, WrittenSelector } from "../model/selector.js";
import { compareText, shorten } from "../model/text.js";
import type { Condition, ObservedQuota } from "../quota/observed.js";
import type { FleetSpec } from "../quota/validity/fleet-spec.js";
import type { QuotaSpec } from "../quota/validity/spec.js";
import { Field, type JsonObject } from "./fields.js";

const OBJECT_KEYS = ["apiVersion", "kind", "metadata", "spec", "status"];
const MOST_UNKNOWN_FIELDS = 20;

/** One that a person wrote in a file. Nothing has checked it, so a key that we do not know is a typo. */
export function projectWrittenQuota(object: JsonObject): ObservedQuota {
  return projectQuotaWith(object, "CapacityQuota", []);
}

/** One from an API server. Its CRD has pruned the typos, so a field that we do not know is one of a later version. */
export function projectQuota(object: JsonObject): ObservedQuota {
  const root = new Field(object);
  const spec = root.at("spec");
  const limits = spec.at("limits");
  const unknownFields = [
    ...root.pathsBut(...OBJECT_KEYS),
    ...spec.pathsBut("selector", "limits"),
    ...limits.pathsBut("resources"),
  ].slice(0, MOST_UNKNOWN_FIELDS);
  if (unknownFields.length === 0) return projectWrittenQuota(object);

  const understood = projectWrittenQuota({
    metadata: object.metadata,
    status: object.status,
    spec: { selector: spec.at("selector").value, limits: { resources: limits.at("resources").value ?? {} } },
  });
  return { ...understood, spec: { ...understood.spec, unknownFields } };
}

type ProjectFleet = (spec: Field) => FleetSpec;

/** What both kinds of quota have. `moreKeys` are the other keys that its spec may have. */
export function projectQuotaWith(
  object: JsonObject,
  kind: ObservedQuota["kind"],
  moreKeys: readonly string[],
  projectFleet?: ProjectFleet,
): ObservedQuota {
  // Errors outside the spec are ignored, since only the spec may affect a quota's validity.
  const root = new Field(object);
  const metadata = root.at("metadata");
  return {
    kind,
    name: metadata.at("name").text(),
    uid: metadata.at("uid").text(),
    generation: metadata.at("generation").wholeNumber(),
    labels: metadata.at("labels").textMap(),
    spec: projectSpec(object, moreKeys, projectFleet),
    changedBy: lastSpecManager(metadata),
    conditions: root.at("status").at("conditions").items().flatMap(projectCondition),
  };
}

/** Unknown keys are errors. Ignoring a misspelt `matchLabels` would silently make the quota select every node. */
function projectSpec(
  object: JsonObject,
  moreKeys: readonly string[],
  projectFleet?: ProjectFleet,
): QuotaSpec {
  const spec = new Field(object).only(...OBJECT_KEYS).at("spec");
  spec.only("selector", "limits", ...moreKeys);
  return {
    selector: projectSelector(spec.at("selector")),
    limits: projectAmounts(spec.at("limits"), "write {} for a quota that limits nothing"),
    fleet: projectFleet?.(spec),
    flaws: spec.complaints,
  };
}

export function projectSelector(selector: Field): WrittenSelector {
  selector.only("matchLabels", "matchExpressions");
  return {
    matchLabels: selector.at("matchLabels").textMap(),
    matchExpressions: selector.at("matchExpressions").items().map(projectRequirement),
  };
}

export function projectAmounts(amounts: Field, ifMissing: string): Map<string, string> {
  const resources = amounts.only("resources").at("resources");
  if (resources.missing) resources.complain(`is required; ${ifMissing}`);
  return new Map(resources.entries().map(([resource, limit]) => [resource, limit.text().trim()]));
}

export function projectRequirement(field: Field): Requirement<string> {
  field.only("key", "operator", "values");
  return {
    key: field.at("key").text(),
    operator: field.at("operator").text(),
    values: field.at("values").texts(),
  };
}

function projectCondition(field: Field): Condition[] {
  const type = field.at("type").text();
  const status = field.at("status").text().toLowerCase();
  if (type === OWN_CONDITION || (status !== "true" && status !== "false")) return [];
  return [
    {
      type,
      holds: status === "true",
      observedGeneration: field.at("observedGeneration").wholeNumber(),
      reason: shorten(field.at("reason").text(), LIMITS.nameLength),
      message: shorten(field.at("message").text(), LIMITS.messageLength),
    },
  ];
}

function lastSpecManager(metadata: Field): string {
  const managers = metadata
    .at("managedFields")
    .items()
    .filter((entry) => !entry.at("fieldsV1").at("f:spec").missing)
    .sort((a, b) => compareText(a.at("time").text(), b.at("time").text()));
  return managers.at(-1)?.at("manager").text() ?? "";
}
