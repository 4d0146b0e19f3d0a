// Which cluster a file speaks of.
import { relative, sep } from "node:path";
import { FileError } from "../../files/file-error.js";
import { LOCAL } from "../../model/scope.js";
import type { Manifest } from "./objects.js";

export interface Placed extends Manifest {
  readonly member: string;
}

/** Throws FileError for a FleetQuota among a member's files, where it would limit nothing. */
export function placeIn(member: string, manifest: Manifest): Placed {
  const { kind, name } = manifest.object;
  if (kind !== "FleetQuota" || member === LOCAL) return { ...manifest, member };
  throw new FileError(manifest, `FleetQuota "${name}" is read only from the hub; move it out of members/`);
}

/** "NAMESPACE/NAME" for a file under members/NAMESPACE/NAME/, and "local" for any other. */
export function memberOf(root: string, file: string): string {
  const [top, namespace, name, ...rest] = relative(root, file).split(sep);
  return top === "members" && rest.length > 0 ? [namespace, name].join("/") : LOCAL;
}
