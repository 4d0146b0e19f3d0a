import { checkLabelValue, checkQualifiedName } from "../../model/names.js";
import { parseSpec } from "../../quota/validity/spec.js";
import { isOfHub, type Manifest } from "./objects.js";

/** Warnings for the author of an object that is accepted despite its mistakes. */
export function complaintsAbout(object: Manifest["object"]): string[] {
  const subject = `${object.kind} ${object.name}`;
  if ("spec" in object) {
    return parseSpec(object.spec).complaints.map((complaint) => `${subject}: ${complaint}`);
  }
  const complaints = object.problems.map((problem) => problem.message);
  if (isOfHub(object) || object.kind === "ResourceSlice") return complaints;
  // An API server would refuse these, and no selector can name them.
  for (const [key, value] of object.shape.allLabels()) {
    const complaint = checkQualifiedName(key) ?? checkLabelValue(value);
    if (complaint) complaints.push(`${subject}: metadata.labels: ${complaint}`);
  }
  // Normal in a cluster while a node joins, but in a file it is more likely a slip of the indentation.
  if (object.kind === "Node" && !object.sized) {
    complaints.push(`${subject}: has no status.capacity, so its size is unknown`);
  }
  return complaints;
}
