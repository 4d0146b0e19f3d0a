// A NodeClaim at admission, and the patch that narrows it.
import { LIMITS } from "../../model/limits.js";
import { RESERVATION } from "../../model/names.js";
import { invalid } from "../../model/refusal.js";
import type { Claim } from "../../quota/nodeclaims/claim.js";
import type { Restriction } from "../../quota/nodeclaims/admit.js";
import { Field, type JsonObject } from "../fields.js";
import { projectNodeClaim, requirementsOf } from "../machine.js";

/** One step of an RFC 6902 patch. On a map, "add" also replaces. */
export interface PatchStep {
  readonly op: "add" | "replace";
  readonly path: string;
  readonly value: unknown;
}

export function projectClaim(object: JsonObject): Claim {
  // A mutating webhook runs before the CRD's size limits are checked, and our work is quadratic in these sizes.
  const requirements = requirementsOf(new Field(object));
  if (
    requirements.length > LIMITS.shapeEntries ||
    requirements.some(({ values }) => values.length > LIMITS.choices)
  ) {
    throw invalid(
      "request.object.spec.requirements",
      `may have at most ${LIMITS.shapeEntries} items of ${LIMITS.choices} values each`,
    );
  }
  return claimOf(object, requirements);
}

export function claimOf(object: JsonObject, requirements = requirementsOf(new Field(object))): Claim {
  // The API server drops a new object's status, but only after the mutating webhooks have seen it.
  const { name, uid, shape } = projectNodeClaim({ ...object, status: undefined });
  const annotated = new Field(object).at("metadata").at("annotations").at(RESERVATION).text();
  return {
    name,
    uid,
    annotated,
    labelled: shape.label(RESERVATION) ?? "",
    shape,
    requirements,
  };
}

/** The patch that adds restrictions. An existing `In` list is cut down in place, to keep its `minValues` and order. */
export function restricting(object: JsonObject, restrictions: readonly Restriction[]): PatchStep[] {
  const root = new Field(object);
  const own = requirementsOf(root);
  const steps = restrictions.flatMap((restriction): PatchStep[] => {
    const at = own.findIndex(({ key, operator }) => key === restriction.key && operator === "In");
    const kept = new Set(restriction.values);
    const listed = own[at]?.values.filter((value) => kept.has(value));
    return listed
      ? [{ op: "replace", path: `/spec/requirements/${at}/values`, value: listed }]
      : [{ op: "add", path: "/spec/requirements/-", value: restriction }];
  });
  const needsList = steps.length > 0 && root.at("spec").at("requirements").missing;
  return needsList ? [{ op: "add", path: "/spec/requirements", value: [] }, ...steps] : steps;
}

export function annotating(object: JsonObject, reservation: string): PatchStep {
  if (new Field(object).at("metadata").at("annotations").missing) {
    return { op: "add", path: "/metadata/annotations", value: { [RESERVATION]: reservation } };
  }
  return { op: "add", path: `/metadata/annotations/${RESERVATION.replace("/", "~1")}`, value: reservation };
}
