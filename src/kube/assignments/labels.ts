// The labels by which a namespace asks for assignments, takes them, and passes facts on to them.
import { POLICY_LABEL } from "../../fleet/assignments/asking.js";
import type { Policy } from "../../fleet/observed.js";
import { checkQualifiedName, type Labels } from "../../model/names.js";
import type { Scope } from "../../model/scope.js";
import type { Field } from "../fields.js";

const ASKING = "assignment.kubecarrier.io/";
/** No label that asks starts with this, so a copy never asks for anything. */
const COPIED = "kubecarrier.io/";
const POLICIES: readonly Policy[] = ["retain", "delete"];

/** Any value but "false" asks, since a slip in it must not be taken for the label's removal. */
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
