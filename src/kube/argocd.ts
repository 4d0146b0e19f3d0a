// Reads Argo CD's cluster Secrets. Only their metadata lists a member, since no Secret's data may enter the ledger.
import { CLUSTER_ANNOTATION } from "../fleet/eligibility/placement.js";
import type { Listing } from "../fleet/observed.js";
import { dataOf, SECRETS, type Named } from "./access.js";
import { Field, type JsonObject } from "./fields.js";
import { isDeleting, placeOf } from "./hub.js";

const TYPE_LABEL = "argocd.argoproj.io/secret-type";
const VERSION_LABEL = "argocd.argoproj.io/kubernetes-version";

/** The server by which Argo CD means the cluster that it runs in. */
export const IN_CLUSTER = "https://kubernetes.default.svc";

export function argoSecretsIn(namespace: string) {
  return { ...SECRETS, namespace, labelSelector: `${TYPE_LABEL}=cluster` };
}

/** The member has the Secret's own name. Argo CD's `name` need be neither unique nor a DNS name, and is often a URL. */
export function projectArgoCluster(secret: JsonObject): Listing {
  const root = new Field(secret);
  const labels = root.at("metadata").at("labels").textMap();
  labels.delete(TYPE_LABEL);
  return {
    kind: "ArgoCluster",
    ...placeOf(root),
    displayName: "",
    manager: "argocd",
    labels,
    properties: new Map(),
    version: labels.get(VERSION_LABEL) ?? "",
    health: [],
    deleting: isDeleting(root),
    problems: [],
  };
}

export interface ArgoConnection {
  readonly server: string;
  /** JSON, with the credentials. */
  readonly config: string;
}

export function projectArgoConnection(secret: JsonObject): Named<ArgoConnection> {
  const root = new Field(secret);
  const { namespace, name } = placeOf(root);
  const server = dataOf(root, "server").trim().replace(/\/+$/, "");
  return { name: `${namespace}/${name}`, value: { server, config: dataOf(root, "config") } };
}

export function projectDestination(secret: JsonObject): [cluster: string, { name: string; server: string }] {
  const root = new Field(secret);
  const { namespace, name } = placeOf(root);
  return [`${namespace}/${name}`, { name: dataOf(root, "name"), server: dataOf(root, "server") }];
}

/** `set` is the ApplicationSet that made it, if any did. */
export function projectApplication(object: JsonObject): { name: string; set: string; cluster: string } {
  const metadata = new Field(object).at("metadata");
  const [owner] = metadata.at("ownerReferences").where("kind", "ApplicationSet");
  return {
    name: metadata.at("name").text(),
    // One that is being deleted keeps no cluster in use.
    set: metadata.at("deletionTimestamp").missing ? (owner?.at("name").text() ?? "") : "",
    cluster: metadata.at("annotations").at(CLUSTER_ANNOTATION).text(),
  };
}
