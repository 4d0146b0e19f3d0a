import { CLUSTER_API } from "../../kube/cluster-api.js";
import { Field } from "../../kube/fields.js";
import type { KubeClient } from "../../apiserver/client.js";
import { hasStatus, StatusError } from "../../apiserver/kube-error.js";
import { print, remark } from "../output/terminal.js";
import { counted } from "../../phrases/words.js";
import { reasonOf, withHub, type HubFlags } from "./hub.js";
import { readManifest } from "./manifest.js";
import { collectionOf, groupOf, place, send, titleOf, type Placed } from "./placement.js";
import { dryRunAll } from "./dry-run.js";

export interface CreateFlags extends HubFlags {
  readonly filename: readonly string[];
}

export async function createCluster(flags: CreateFlags): Promise<void> {
  const manifest = await readManifest(flags.filename);
  await withHub(flags, async ({ client }) => {
    const wanted = withNamespaces(await place(client, manifest, flags.namespace));
    const kept: Placed[] = [];
    for (const object of wanted)
      if (mayBeThere(object, wanted) && (await isThere(client, object))) kept.push(object);
    const objects = wanted.filter((each) => !kept.includes(each));

    const missing = new Set(objects.filter(isNamespace).map(({ name }) => name));
    const refusals = await dryRunAll(client, objects, missing);
    if (refusals.length > 0) {
      await remark(...refusals);
      throw new Error(`the hub refuses ${counted(refusals.length, "object")}, so nothing was created`);
    }
    const written = kept.filter(({ body }) => manifest.some((each) => each.body === body));
    await print(written.map((each) => `${titleOf(each)} is already there, and stays as it is`));
    await createAll(client, objects);
  });
}

function isNamespace({ apiVersion, kind }: Placed): boolean {
  return apiVersion === "v1" && kind === "Namespace";
}

/** Namespaces come first: the manifest's own, and a plain one for each other that it uses. */
function withNamespaces(objects: readonly Placed[]): Placed[] {
  const namespaces = objects.filter(isNamespace);
  for (const { namespace: name, place } of objects) {
    if (name === "" || namespaces.some((each) => each.name === name)) continue;
    const type = { apiVersion: "v1", kind: "Namespace" };
    namespaces.push({
      ...type,
      plural: "namespaces",
      namespace: "",
      name,
      place,
      body: { ...type, metadata: { name } },
    });
  }
  return [...namespaces, ...objects.filter((each) => !isNamespace(each))];
}

/** Two things may be there already and be no conflict: a namespace, and the profile of a Cluster to be made. */
function mayBeThere(object: Placed, all: readonly Placed[]): boolean {
  const isItsCluster = (each: Placed) =>
    groupOf(each) === CLUSTER_API && titleOf(each) === titleOf({ ...object, kind: "Cluster" });
  return isNamespace(object) || (object.kind === "ClusterProfile" && all.some(isItsCluster));
}

async function isThere(client: KubeClient, object: Placed): Promise<boolean> {
  if (object.name === "") return false;
  try {
    await client.get(`${collectionOf(object)}/${encodeURIComponent(object.name)}`);
    return true;
  } catch (error) {
    if (!hasStatus(error, 403, 404)) throw error;
    // Whoever has rights only within a namespace may not read it. If it is missing, the dry runs say so.
    return error.code === 403 && isNamespace(object);
  }
}

/** Prints each object as soon as it is created, so that the output is right even after Ctrl-C. */
async function createAll(client: KubeClient, objects: readonly Placed[]): Promise<void> {
  for (const [made, object] of objects.entries()) {
    try {
      const stored = new Field(await send(client, object));
      await print([`${titleOf({ ...object, name: stored.at("metadata").at("name").text() })} created`]);
    } catch (error) {
      const isRefused = error instanceof StatusError && error.code < 500;
      await remark(
        `${titleOf(object)} ${isRefused ? "was not created" : "may or may not be created"}: ${reasonOf(error)}`,
        ...objects.slice(made + 1).map((each) => `${titleOf(each)} was not tried`),
      );
      throw new Error(
        `stopped after creating ${made} of ${counted(objects.length, "object")}; none is removed`,
        { cause: error },
      );
    }
  }
}
