// Reads members' endpoints and kubeconfigs from the hub's objects. None of this may enter the ledger or a log.
import { Field, type JsonObject } from "./fields.js";
import { placeOf } from "./hub.js";

const SECRET_SUFFIX = "-kubeconfig";

export const KUBECONFIG_SECRETS = {
  group: "",
  versions: ["v1"],
  plural: "secrets",
  fieldSelector: "type=cluster.x-k8s.io/secret",
};

/** A value that was read for the member with this name. */
export interface Named<V> {
  readonly name: string;
  readonly value: V;
}

/** Each provider's kubeconfig-style `cluster`, by the provider's name. */
export type Endpoints = ReadonlyMap<string, unknown>;

export function projectEndpoints(profile: JsonObject): Named<Endpoints> {
  const root = new Field(profile);
  const { namespace, name } = placeOf(root);
  // `credentialProviders` is the older field. It comes first, so that `accessProviders` wins for the same name.
  const providers = ["credentialProviders", "accessProviders"].flatMap((key) =>
    root.at("status").at(key).items(),
  );
  const value = new Map(providers.map((each) => [each.at("name").text(), each.at("cluster").value]));
  return { name: `${namespace}/${name}`, value };
}

/** Undefined for a cluster's other Secrets, such as its CA's key, which have the same type. */
export function projectKubeconfig(secret: JsonObject): Named<string> | undefined {
  const root = new Field(secret);
  const { namespace, name } = placeOf(root);
  if (!name.endsWith(SECRET_SUFFIX)) return undefined;
  const value = Buffer.from(root.at("data").at("value").text(), "base64").toString();
  return { name: `${namespace}/${name.slice(0, -SECRET_SUFFIX.length)}`, value };
}
