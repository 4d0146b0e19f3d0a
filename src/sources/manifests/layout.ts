// Which cluster a file speaks of.
import { relative, sep } from "node:path";
import { LOCAL } from "../../model/scope.js";
import type { Manifest } from "./objects.js";

export interface Placed extends Manifest {
  readonly member: string;
}

/** "NAMESPACE/NAME" for a file under members/NAMESPACE/NAME/, and "local" for any other. */
export function memberOf(root: string, file: string): string {
  const [top, namespace, name, ...rest] = relative(root, file).split(sep);
  return top === "members" && rest.length > 0 ? [namespace, name].join("/") : LOCAL;
}
