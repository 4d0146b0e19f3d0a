// Reads members' endpoints and kubeconfigs from the hub's objects. None of this may enter the ledger or a log.
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { Field, type JsonObject } from "./fields.js";
import { placeOf } from "./hub.js";

export const SECRET_ANNOTATION = "quorate.dev/kubeconfig-secret";

export const SECRETS = { group: "", versions: ["v1"], plural: "secrets" };

/** Each tool gives its kubeconfigs another type, or none. These types never have one, and are most of a hub's bytes. */
const OTHER_TYPES = [
  "helm.sh/release.v1",
  "kubernetes.io/service-account-token",
  "kubernetes.io/tls",
  "kubernetes.io/dockerconfigjson",
  "kubernetes.io/dockercfg",
];

/** In every namespace, unless one is given. */
export function kubeconfigSecretsIn(namespace?: string) {
  return { ...SECRETS, namespace, fieldSelector: OTHER_TYPES.map((type) => `type!=${type}`).join(",") };
}

/** A value that was read from the object with this "namespace/name". */
export interface Named<V> {
  readonly name: string;
  readonly value: V;
}

export interface ProfileAccess {
  /** The name of a Secret in the profile's own namespace, or empty. */
  readonly secret: string;
  /** Each provider's kubeconfig-style `cluster`, by the provider's name. */
  readonly endpoints: ReadonlyMap<string, unknown>;
}

export function projectProfileAccess(profile: JsonObject): Named<ProfileAccess> {
  const root = new Field(profile);
  const { namespace, name } = placeOf(root);
  // `credentialProviders` is the older field. It comes first, so that `accessProviders` wins for the same name.
  const providers = ["credentialProviders", "accessProviders"].flatMap((key) =>
    root.at("status").at(key).items(),
  );
  const endpoints = new Map(providers.map((each) => [each.at("name").text(), each.at("cluster").value]));
  const secret = root.at("metadata").at("annotations").at(SECRET_ANNOTATION).text().trim();
  return { name: `${namespace}/${name}`, value: { secret, endpoints } };
}

/** Empty if the Secret has no kubeconfig, so that other programs' passwords are not kept in memory. */
export function projectKubeconfig(secret: JsonObject): Named<string> {
  const root = new Field(secret);
  const { namespace, name } = placeOf(root);
  const texts = ["value", "kubeconfig"].map((key) => dataOf(root, key));
  return { name: `${namespace}/${name}`, value: texts.find((text) => text.includes("clusters")) ?? "" };
}

export function dataOf(secret: Field, key: string): string {
  return legacyHookDecode(Buffer.from(secret.at("data").at(key).text(), "base64"));
}
