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

/** Complains of unknown keys: labels that are misspelt or wrongly indented would be lost in silence. */
export function metadataOf(root: Field): Field {
  return root
    .only("apiVersion", "kind", "metadata", "spec", "status")
    .at("metadata")
    .only(...METADATA_KEYS);
}

/** All that was odd about an object, once it has been read. */
export function complaintsOf(root: Field, subject: string): Problem[] {
  return root.complaints.map((complaint) => ({ reason: "Malformed", message: `${subject}: ${complaint}` }));
}
