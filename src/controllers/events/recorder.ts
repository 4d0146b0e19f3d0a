// The calls that put one Event on one object.
import {
  eventName,
  eventsPath,
  newEvent,
  repeatPatch,
  type InvolvedObject,
  type Occurrences,
} from "../../kube/event.js";
import { Field } from "../../kube/fields.js";
import { NODE_POOLS } from "../../kube/karpenter/node-pool.js";
import { HUB_RESOURCES } from "../../kube/resources.js";
import { first, type View } from "../../model/records.js";
import { FLEET } from "../../quota/counting/quota-ref.js";
import { findQuota } from "../../quota/validity/quotas.js";
import type { Connection } from "../../sources/connections.js";
import type { KubeClient } from "../../apiserver/client.js";
import { ignoreStatus } from "../../apiserver/kube-error.js";
import type { Subject } from "./subjects.js";

/** Undefined if there is no such object. */
export async function findObject(
  view: View,
  { client, quotas }: Connection,
  { cluster, kind, namespace, name }: Subject,
): Promise<InvolvedObject | undefined> {
  if (kind === "CapacityQuota") {
    // Early in a term the informer's cache is empty, while the ledger has the uid from the term before.
    const apiVersion = first(quotas.values())?.apiVersion ?? "autoscaling.x-k8s.io/v1beta1";
    const uid = findQuota(view, cluster, name)?.uid;
    return uid ? { apiVersion, kind, namespace, name, uid } : undefined;
  }
  if (kind === "FleetQuota") {
    const uid = findQuota(view, FLEET, name)?.uid;
    return uid ? { apiVersion: "quorate.dev/v1alpha1", kind, namespace, name, uid } : undefined;
  }
  const { group, versions, plural } = HUB_RESOURCES.find((each) => each.kind === kind) ?? NODE_POOLS;
  for (const apiVersion of versions.map((version) => `${group}/${version}`)) {
    const place = namespace ? `/namespaces/${namespace}` : "";
    const object = await client.get(`/apis/${apiVersion}${place}/${plural}/${name}`).catch(ignoreStatus(404));
    if (object)
      return { apiVersion, kind, namespace, name, uid: new Field(object).at("metadata").at("uid").text() };
  }
  return undefined;
}

/** The count is read from the stored Event each time, since that may be another replica's, or have expired. */
export async function recordEvent(
  client: KubeClient,
  object: InvolvedObject,
  occurrences: Occurrences,
): Promise<void> {
  const path = `${eventsPath(object)}/${eventName(object, occurrences.reason)}`;
  const stored = await client.get(path).catch(ignoreStatus(404));
  if (stored) await client.mergePatch(path, repeatPatch(stored, occurrences));
  else await client.create(eventsPath(object), newEvent(object, occurrences));
}
