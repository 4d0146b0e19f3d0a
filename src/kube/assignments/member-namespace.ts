// A namespace in a member, with the annotations that say whose it is.
import type { Marks, MemberNamespace } from "../../fleet/assignments/ownership.js";
import { MINUTE } from "../../model/limits.js";
import { copiedLabelsOf } from "./labels.js";
import { FIELD_MANAGER } from "../field-manager.js";
import { Field, type JsonObject } from "../fields.js";
import { isDeleting } from "../hub.js";

export const SEAL = "quorate.dev/uid";
const CLUSTER = "quorate.dev/cluster";
const HUB_NAMESPACE = "quorate.dev/hub-namespace";
const HUB_UID = "quorate.dev/hub-namespace-uid";
const OBJECT_UID = "quorate.dev/assignment-uid";

/** The API server's default request timeout. */
const LONGEST_CALL = MINUTE;

export function projectMemberNamespace(object: JsonObject): MemberNamespace {
  const root = new Field(object);
  const metadata = root.at("metadata");
  const annotation = (key: string) => metadata.at("annotations").at(key).text();
  return {
    name: metadata.at("name").text(),
    uid: metadata.at("uid").text(),
    deleting: isDeleting(root),
    labels: copiedLabelsOf(metadata),
    marks: {
      namespace: annotation(HUB_NAMESPACE),
      cluster: annotation(CLUSTER),
      hubUid: annotation(HUB_UID),
      objectUid: annotation(OBJECT_UID),
    },
    seal: annotation(SEAL),
    bornMarked: isBornMarked(metadata),
  };
}

export function annotationsFor({ namespace, cluster, hubUid, objectUid }: Marks): Record<string, string> {
  return { [HUB_NAMESPACE]: namespace, [CLUSTER]: cluster, [HUB_UID]: hubUid, [OBJECT_UID]: objectUid };
}

/**
 * Whether `managedFields` show that we created the namespace. One created from a dump has its creator as manager. A
 * backup tool may patch the old managers back in, but their times are then well before the creation.
 */
function isBornMarked(metadata: Field): boolean {
  const created = Date.parse(metadata.at("creationTimestamp").text());
  const isOurCreation = (entry: Field) =>
    entry.at("manager").text() === FIELD_MANAGER &&
    Math.abs(created - Date.parse(entry.at("time").text())) <= LONGEST_CALL &&
    !entry.at("fieldsV1").at("f:metadata").at("f:annotations").at(`f:${OBJECT_UID}`).missing;
  return metadata.at("managedFields").items().some(isOurCreation);
}
