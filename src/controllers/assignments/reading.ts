// Reads straight from the API servers. A watch can lag, so it triggers a reconcile but never justifies a write.
import { placeOfObject, type Pair } from "../../fleet/assignments/asking.js";
import type { Facts, MemberFacts } from "../../fleet/assignments/steps.js";
import { listingsOf } from "../../fleet/inventory/contacts.js";
import { entries } from "../../fleet/inventory/entries.js";
import { assignmentsPath, NAMESPACES_PATH } from "../../kube/assignments/writes.js";
import { projectAssignment } from "../../kube/assignments/assignment.js";
import { argoSecretsIn } from "../../kube/argocd.js";
import { Field, isJsonObject, type JsonObject } from "../../kube/fields.js";
import { isDeleting, placeOf, projectNamespace } from "../../kube/hub.js";
import { projectMemberNamespace } from "../../kube/assignments/member-namespace.js";
import { HUB_RESOURCES } from "../../kube/resources.js";
import type { View } from "../../model/records.js";
import type { KubeClient } from "../../apiserver/client.js";
import { discover, type ApiResource } from "../../apiserver/discovery.js";
import { KubeError } from "../../apiserver/kube-error.js";
import { identityOf } from "../../sources/members/identity.js";

export interface HubReading {
  readonly facts: Facts;
  readonly stored: JsonObject | undefined;
}

export interface MemberReading {
  readonly facts: MemberFacts;
  /** By uid. */
  readonly stored: ReadonlyMap<string, JsonObject>;
}

export async function readHub(hub: KubeClient, view: View, pair: Pair): Promise<HubReading> {
  const place = placeOfObject(pair);
  // Read the object before the labels. Labels older than the object could make us delete a new assignment.
  const stored = await readOne(hub, assignmentsPath(place.namespace), place.name);
  const [namespace, inventory] = await Promise.all(
    [pair.namespace, place.namespace].map(async (name) => {
      const json = await readOne(hub, NAMESPACES_PATH, name);
      return json && projectNamespace(json);
    }),
  );
  const [entry, object] = [view.get(entries, [pair.cluster]), stored && projectAssignment(stored)];
  return { facts: { pair, namespace, inventory, entry, object }, stored };
}

/** Whether every object that we know to list this name still exists, and is not being deleted. */
export async function isStillListed(hub: KubeClient, view: View, cluster: string): Promise<boolean> {
  const listings = listingsOf(view, cluster);
  for (const { kind, namespace, name } of listings) {
    const resource: ApiResource | undefined =
      kind === "ArgoCluster" ? argoSecretsIn(namespace) : HUB_RESOURCES.find((each) => each.kind === kind);
    const path = resource && (await discover(hub, resource));
    const stored =
      path && (await readOne(hub, path, name, `,metadata.namespace=${namespace}`, resource.labelSelector));
    if (!stored || isDeleting(new Field(stored))) return false;
  }
  return listings.length > 0;
}

export async function readMember(
  member: KubeClient,
  names: readonly string[],
  hubIdentity: string,
): Promise<MemberReading> {
  const answers = await Promise.all(names.map((name) => readOne(member, NAMESPACES_PATH, name)));
  // Last, so that it is as fresh as can be when the write goes out.
  const identity = await identityOf(member);
  const found = answers.flatMap((json) => (json ? { json, namespace: projectMemberNamespace(json) } : []));
  return {
    facts: { identity, isHub: identity === hubIdentity, namespaces: found.map((each) => each.namespace) },
    stored: new Map(found.map(({ json, namespace }) => [namespace.uid, json])),
  };
}

/** Lists by name, because an empty list proves that the object is gone. A 404 could come from any proxy. */
async function readOne(
  client: KubeClient,
  path: string,
  name: string,
  narrower = "",
  labelSelector?: string,
): Promise<JsonObject | undefined> {
  const { items } = await client.get(path, {
    fieldSelector: `metadata.name=${name}${narrower}`,
    labelSelector,
  });
  if (!Array.isArray(items)) throw new KubeError("the answer is not a list");
  return items.filter(isJsonObject).find((item) => placeOf(new Field(item)).name === name);
}
