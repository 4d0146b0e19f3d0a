// Which namespace in a member is an assignment's, and what proves it.
import type { Labels } from "../../model/names.js";
import type { Pair } from "./asking.js";

const LONGEST_NAME = 63;

/** The annotations that we put on a member's namespace. Someone who may only edit the hub cannot forge them. */
export interface Marks extends Pair {
  readonly hubUid: string;
  /** The uid of the ServiceClusterAssignment whose end may delete this namespace. A recreated one has another uid. */
  readonly objectUid: string;
}

export interface MemberNamespace {
  readonly name: string;
  readonly uid: string;
  readonly deleting: boolean;
  /** Only the `kubecarrier.io/` labels, which are copied from the hub namespace. */
  readonly labels: Labels;
  readonly marks: Marks;
  /** An annotation with the namespace's own uid, added after creation. In a restored copy, the two uids differ. */
  readonly seal: string;
  /** Its `managedFields` show that we set the marks when we created it. This is the proof until it has a seal. */
  readonly bornMarked: boolean;
}

/** Whether we created this namespace for this pair. False for a copy, even one with our annotations. */
export function isMadeFor({ uid, seal, bornMarked, marks }: MemberNamespace, pair: Pair): boolean {
  const isOriginal = seal === "" ? bornMarked : seal === uid;
  return isOriginal && marks.namespace === pair.namespace && marks.cluster === pair.cluster;
}

/** The hub namespace's name, then a fallback with a suffix. Callers look for both, so as not to create a second. */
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
