// Where on the hub each of a manifest's objects goes.
import { Field, type JsonObject } from "../../kube/fields.js";
import { quote } from "../../model/text.js";
import { FileError, formatPlace } from "../../files/file-error.js";
import type { KubeClient } from "../../apiserver/client.js";
import { ignoreStatus } from "../../apiserver/kube-error.js";
import type { Written } from "./manifest.js";
import { legalNamespace } from "./target.js";

/** Its `namespace` is empty only if its kind has none. */
export interface Placed extends Written {
  readonly plural: string;
}

interface Served extends Placed {
  readonly namespaced: boolean;
}

/** `given` is what -n says. */
export async function place(
  client: KubeClient,
  objects: readonly Written[],
  given: string | undefined,
): Promise<Placed[]> {
  const served = await findKinds(client, objects);
  const named = new Set(served.flatMap((each) => (each.namespaced && each.namespace) || []));
  const placed = served.map(({ namespaced, ...object }) => ({
    ...object,
    namespace: namespaced ? legalNamespace(namespaceOf(object, given, [...named])) : "",
  }));
  refuseDuplicates(placed);
  return placed;
}

async function findKinds(client: KubeClient, objects: readonly Written[]): Promise<Served[]> {
  const versions = [...new Set(objects.map(({ apiVersion }) => apiVersion))];
  const resources = new Map(
    await Promise.all(versions.map(async (each) => [each, await resourcesOf(client, each)] as const)),
  );
  return objects.map((object) => {
    const { apiVersion, kind } = object;
    const resource = resources.get(apiVersion)?.find((each) => each.at("kind").text() === kind);
    if (!resource) {
      const complaint = `the hub serves no ${quote(kind)} in ${quote(apiVersion)}`;
      throw new FileError(object.place, `${complaint}; check the spelling, or install its CRD first`);
    }
    return {
      ...object,
      plural: resource.at("name").text(),
      namespaced: resource.at("namespaced").value === true,
    };
  });
}

/** Without subresources, which repeat their parents' kinds. */
async function resourcesOf(client: KubeClient, apiVersion: string): Promise<Field[]> {
  const version = new Field(await client.get(rootOf(apiVersion)).catch(ignoreStatus(404)));
  const resources = version.at("resources").items();
  return resources.filter((each) => !each.at("name").text().includes("/"));
}

/** `named` are the namespaces that the manifest's objects name. */
function namespaceOf(
  { namespace, kind, place }: Written,
  given: string | undefined,
  named: string[],
): string {
  if (given !== undefined) {
    if (namespace === "" || namespace === given) return given;
    throw new FileError(
      place,
      `this ${kind} is in the namespace ${quote(namespace)}, but -n says ${quote(given)}`,
    );
  }
  if (namespace !== "") return namespace;
  if (named.length <= 1) return named[0] ?? "default";
  const others = named.map(quote).join(" and ");
  throw new FileError(place, `this ${kind} has no namespace, and others have ${others}; give it one`);
}

/** A dry run stores nothing, so it would accept two objects with the same name. */
function refuseDuplicates(objects: readonly Placed[]): void {
  const seen = new Map<string, Placed>();
  for (const object of objects.filter(({ name }) => name !== "")) {
    const key = `${groupOf(object)} ${titleOf(object)}`;
    const duplicate = seen.get(key);
    if (duplicate)
      throw new FileError(
        object.place,
        `${titleOf(object)} is also at ${formatPlace(duplicate.place)}; keep one`,
      );
    seen.set(key, object);
  }
}

/** Gives the object as stored. Unknown fields are refused, as by kubectl. */
export function send(client: KubeClient, object: Placed, dryRun?: "All"): Promise<JsonObject> {
  const { namespace, body } = object;
  // An exported object has a resourceVersion, which a dry run passes and the real call refuses.
  const metadata = { ...(body.metadata as JsonObject), namespace, resourceVersion: undefined };
  return client.create(collectionOf(object), { ...body, metadata }, { fieldValidation: "Strict", dryRun });
}

export function collectionOf({ apiVersion, namespace, plural }: Placed): string {
  return `${rootOf(apiVersion)}${namespace && `/namespaces/${namespace}`}/${plural}`;
}

export function titleOf({ kind, namespace, name }: Pick<Written, "kind" | "namespace" | "name">): string {
  return `${kind} ${namespace && `${namespace}/`}${name || "(to be named)"}`;
}

export function groupOf({ apiVersion }: Written): string {
  return apiVersion.replace(/\/?[^/]*$/, "");
}

function rootOf(apiVersion: string): string {
  return apiVersion.includes("/") ? `/apis/${apiVersion}` : `/api/${apiVersion}`;
}
