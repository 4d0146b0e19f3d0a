// Each step of an assignment as one call to an API server. A change or a deletion carries the uid and the
// version that were read, so it fails on an object that has changed since.
import { placeOfObject, type Pair } from "../../fleet/assignments/asking.js";
import type { HubWrite, MemberWrite } from "../../fleet/assignments/steps.js";
import type { AssignmentStatus } from "../../fleet/observed.js";
import { labelPatch } from "./labels.js";
import { FINALIZER, finalizersOf, PHASES, projectAssignment } from "./assignment.js";
import { Field, type JsonObject } from "../fields.js";
import { annotationsFor, SEAL } from "./member-namespace.js";
import { ASSIGNMENTS } from "../resources.js";

export const NAMESPACES_PATH = "/api/v1/namespaces";
const API_VERSION = `${ASSIGNMENTS.group}/v1alpha1`;

export type Call = { readonly path: string } & (
  | { readonly verb: "create" | "patch"; readonly body: JsonObject }
  | { readonly verb: "delete"; readonly preconditions: Version }
);

interface Version {
  readonly uid: string;
  readonly resourceVersion: string;
}

export function assignmentsPath(inventory: string): string {
  return `/apis/${API_VERSION}/namespaces/${inventory}/${ASSIGNMENTS.plural}`;
}

/** `stored` is the object as it was read. */
export function hubCall(step: HubWrite, pair: Pair, stored: JsonObject = {}): Call {
  const { namespace: inventory, name } = placeOfObject(pair);
  const path = `${assignmentsPath(inventory)}/${name}`;
  const others = finalizersOf(stored).filter((each) => each !== FINALIZER);
  switch (step.do) {
    case "create object": {
      const metadata = { name, labels: Object.fromEntries(step.labels), finalizers: [FINALIZER] };
      const spec = {
        masterNamespace: { name: pair.namespace, uid: step.hubUid },
        serviceCluster: { name: pair.cluster.slice(inventory.length + 1) },
      };
      const body = { apiVersion: API_VERSION, kind: ASSIGNMENTS.kind, metadata, spec };
      return { verb: "create", path: assignmentsPath(inventory), body };
    }
    case "update object": {
      const labels = labelPatch(projectAssignment(stored).labels, step.labels);
      return patch(path, stored, { labels, finalizers: [...others, FINALIZER] });
    }
    case "report":
      return patch(`${path}/status`, stored, {}, statusPatch(step.status));
    case "delete object":
      return { verb: "delete", path, preconditions: versionOf(stored) };
    case "release object":
      return patch(path, stored, { finalizers: others });
  }
}

/** `stored` has the member's namespaces as they were read, by uid. */
export function memberCall(step: MemberWrite, stored: ReadonlyMap<string, JsonObject>): Call {
  if (step.do === "create namespace") {
    const [labels, annotations] = [Object.fromEntries(step.labels), annotationsFor(step.marks)];
    const body = { apiVersion: "v1", kind: "Namespace", metadata: { name: step.name, labels, annotations } };
    return { verb: "create", path: NAMESPACES_PATH, body };
  }
  const { name, uid, labels } = step.target;
  const [path, target] = [`${NAMESPACES_PATH}/${name}`, stored.get(uid) ?? {}];
  if (step.do === "delete namespace") return { verb: "delete", path, preconditions: versionOf(target) };
  const annotations = { ...annotationsFor(step.marks), [SEAL]: uid };
  return patch(path, target, { labels: labelPatch(labels, step.labels), annotations });
}

function patch(path: string, stored: JsonObject, metadata: JsonObject, status?: JsonObject): Call {
  return { verb: "patch", path, body: { metadata: { ...metadata, ...versionOf(stored) }, status } };
}

function statusPatch({ phase, identity, namespace, problem }: AssignmentStatus): JsonObject {
  return {
    phase: PHASES[phase],
    clusterIdentity: identity || null,
    memberNamespace: namespace ?? null,
    reason: problem?.reason ?? null,
    message: problem?.message ?? null,
  };
}

function versionOf(stored: JsonObject): Version {
  const metadata = new Field(stored).at("metadata");
  const [uid, resourceVersion] = [metadata.at("uid").text(), metadata.at("resourceVersion").text()];
  if (uid && resourceVersion) return { uid, resourceVersion };
  throw new Error("an object without a uid and a version cannot be written safely");
}
