import { Field } from "../../kube/fields.js";
import type { KubeClient } from "../../apiserver/client.js";
import { KubeError } from "../../apiserver/kube-error.js";

/** Asks which real cluster the client leads to. */
export async function identityOf(client: KubeClient): Promise<string> {
  const uid = new Field(await client.get("/api/v1/namespaces/kube-system")).at("metadata").at("uid").text();
  // The uid becomes the cluster's id, so it must not look like our own ids, such as "hub" or "unknown/eu/a".
  if (/^[\w-]{8,64}$/.test(uid)) return uid;
  throw new KubeError("its kube-system namespace has no uid");
}
