// Reads the namespace labels that request assignments, that allow them, and that are copied to members.
import { POLICY_LABEL } from "../../fleet/assignments/asking.js";
import type { Policy } from "../../fleet/observed.js";
import { checkQualifiedName, type Labels } from "../../model/names.js";
import type { Scope } from "../../model/scope.js";
import type { Field } from "../fields.js";

const ASKING = "assignment.kubecarrier.io/";
/** This prefix does not overlap the one above, so a copied label never requests an assignment itself. */
const COPIED = "kubecarrier.io/";
const POLICIES: readonly Policy[] = ["retain", "delete"];

/** Any value but "false" is a request. A typo such as "ture" must not end an assignment and delete its namespace. */
export function asksOf(metadata: Field): Scope[] {
  return [...labelsUnder(ASKING, metadata)]
    .filter(([key, value]) => value !== "false" && checkQualifiedName(key) === undefined)
    .map(([key]) => key.slice(ASKING.length))
    .map((name) => (name.includes(".") ? name.replace(".", "/") : `${name}/*`))
    .sort();
}

export function policyOf(metadata: Field): Policy | undefined {
  const value = metadata.at("labels").at(POLICY_LABEL).text();
  return POLICIES.find((policy) => policy === value);
}

export function copiedLabelsOf(metadata: Field): Labels {
  return labelsUnder(COPIED, metadata);
}

/** The merge patch that turns one set of copied labels into another. */
export function labelPatch(from: Labels, to: Labels): Record<string, string | null> {
  return Object.fromEntries([...from.keys(), ...to.keys()].map((key) => [key, to.get(key) ?? null]));
}

function labelsUnder(prefix: string, metadata: Field): Labels {
  const labels = metadata.at("labels").entries();
  return new Map(labels.filter(([key]) => key.startsWith(prefix)).map(([key, value]) => [key, value.text()]));
}
