// The ServiceClusterAssignment, as deploy/crds defines it.
import { pairOfObject } from "../../fleet/assignments/asking.js";
import type { AssignmentObject, AssignmentPhase, AssignmentStatus } from "../../fleet/observed.js";
import { copiedLabelsOf } from "./labels.js";
import { Field, type JsonObject } from "../fields.js";
import { isDeleting, namespaced, placeOf } from "../hub.js";

export const FINALIZER = "quorate.dev/assignment";

export const PHASES = { pending: "Pending", ready: "Ready", terminating: "Terminating" } as const;

export function projectAssignment(object: JsonObject): AssignmentObject {
  const root = new Field(object);
  const [metadata, spec] = [root.at("metadata"), root.at("spec")];
  const [master, cluster] = [spec.at("masterNamespace"), spec.at("serviceCluster")];
  const place = placeOf(root);
  const { namespace, cluster: named } = pairOfObject(place);
  if (master.at("name").text() !== namespace || `${place.namespace}/${cluster.at("name").text()}` !== named)
    spec.complain("differs from the object's name, which is NAMESPACE.CLUSTER and is what counts");
  return namespaced(root, "ServiceClusterAssignment", {
    uid: metadata.at("uid").text(),
    hubUid: master.at("uid").text(),
    labels: copiedLabelsOf(metadata),
    held: finalizersOf(object).includes(FINALIZER),
    deleting: isDeleting(root),
    status: statusOf(root.at("status")),
  });
}

export function finalizersOf(object: JsonObject): string[] {
  return new Field(object).at("metadata").at("finalizers").texts();
}

function statusOf(status: Field): AssignmentStatus {
  const member = status.at("memberNamespace");
  const [name, reason] = [member.at("name").text(), status.at("reason").text()];
  const phases = Object.keys(PHASES) as AssignmentPhase[];
  return {
    phase: phases.find((each) => PHASES[each] === status.at("phase").text()) ?? "pending",
    identity: status.at("clusterIdentity").text(),
    namespace: name ? { name, uid: member.at("uid").text() } : undefined,
    problem: reason ? { reason, message: status.at("message").text() } : undefined,
  };
}
