// Which namespace in a member is an assignment's, and what proves it.
import type { Labels } from "../../model/names.js";
import type { Pair } from "./asking.js";

const LONGEST_NAME = 63;

/** What we write on a member's namespace. It lives there, out of reach of whoever may edit the hub's objects. */
export interface Marks extends Pair {
  readonly hubUid: string;
  /** The uid of the one object that may take the namespace with it. No later object can have that uid. */
  readonly objectUid: string;
}

export interface MemberNamespace {
  readonly name: string;
  readonly uid: string;
  readonly deleting: boolean;
  /** Only those that are copied. */
  readonly labels: Labels;
  readonly marks: Marks;
  /** Its own uid, which we write on it once we know it. A copy carries the original's. Empty before that. */
  readonly seal: string;
  /** By the API server's own account, its marks came from us in the call that created it. */
  readonly bornMarked: boolean;
}

/** Whether we made this very object, under this name of the cluster. */
export function isMadeFor({ uid, seal, bornMarked, marks }: MemberNamespace, pair: Pair): boolean {
  const isOriginal = seal === "" ? bornMarked : seal === uid;
  return isOriginal && marks.namespace === pair.namespace && marks.cluster === pair.cluster;
}

/** The names that the member's namespace may have, best first. Both are always looked at, so none is made twice. */
export function namesFor({ namespace, cluster }: Pair, hubUid: string): string[] {
  const suffix = `-${digest(`${cluster} ${hubUid}`)}`;
  return [namespace, namespace.slice(0, LONGEST_NAME - suffix.length) + suffix];
}

/** FNV-1a. It must never change, or namespaces that have a suffix would not be found again. */
function digest(text: string): string {
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return (hash >>> 0).toString(16).padStart(8, "0");
}
