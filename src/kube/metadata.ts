// Checks an object's top-level and metadata keys, and turns the errors from reading it into problems.
import type { Problem } from "../model/problem.js";
import type { Field } from "./fields.js";

const METADATA_KEYS = [
  "name",
  "labels",
  "annotations",
  "namespace",
  "generateName",
  "uid",
  "resourceVersion",
  "generation",
  "creationTimestamp",
  "deletionTimestamp",
  "deletionGracePeriodSeconds",
  "ownerReferences",
  "finalizers",
  "managedFields",
  "selfLink",
];

/** Unknown keys are errors, since labels that are misspelt or wrongly indented would otherwise be lost silently. */
export function metadataOf(root: Field): Field {
  return root
    .only("apiVersion", "kind", "metadata", "spec", "status")
    .at("metadata")
    .only(...METADATA_KEYS);
}

/** Call this after reading the object, when all its errors are known. */
export function complaintsOf(root: Field, subject: string): Problem[] {
  return root.complaints.map((complaint) => ({ reason: "Malformed", message: `${subject}: ${complaint}` }));
}
