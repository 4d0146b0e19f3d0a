// Server-side dry runs, which find what the hub would refuse before anything is made.
import { isJsonObject, type JsonObject } from "../../kube/fields.js";
import { quote } from "../../model/text.js";
import { formatPlace } from "../../files/file-error.js";
import type { KubeClient } from "../../apiserver/client.js";
import { hasStatus, StatusError } from "../../apiserver/kube-error.js";
import { reasonOf } from "./hub.js";
import { send, titleOf, type Placed } from "./placement.js";

/** A dry run needs a namespace that exists, and this one always does. */
const STAND_IN = "default";

/** One line for each object that the hub refuses. `missing` are the namespaces that are yet to be made. */
export async function dryRunAll(
  client: KubeClient,
  objects: readonly Placed[],
  missing: ReadonlySet<string> = new Set(),
): Promise<string[]> {
  const refusals: string[] = [];
  for (const object of objects) {
    const reason = await (missing.has(object.namespace) ? refusalElsewhere : refusalHere)(client, object);
    if (reason) refusals.push(`${formatPlace(object.place)}: ${titleOf(object)}: ${reason}`);
  }
  return refusals;
}

async function refusalHere(client: KubeClient, object: Placed): Promise<string | undefined> {
  const refusal = await dryRun(client, object);
  return refusal && reasonOf(refusal);
}

async function refusalElsewhere(client: KubeClient, object: Placed): Promise<string | undefined> {
  const body = moved(object.body, object.namespace) as JsonObject;
  const refusal = await dryRun(client, { ...object, body, namespace: STAND_IN });
  // A 409 means that all other checks passed, and the name will be free in the new namespace.
  if (!refusal || hasStatus(refusal, 409)) return undefined;
  const remedy = `make the namespace ${quote(object.namespace)} first to have it tried there`;
  return `${reasonOf(refusal)} (tried in ${quote(STAND_IN)}; ${remedy})`;
}

async function dryRun(client: KubeClient, object: Placed): Promise<StatusError | undefined> {
  try {
    await send(client, object, "All");
    return undefined;
  } catch (error) {
    if (error instanceof StatusError) return error;
    throw error;
  }
}

/** References move with the object, since Cluster API's webhooks refuse those that cross namespaces. */
function moved(value: unknown, from: string): unknown {
  if (Array.isArray(value)) return value.map((item) => moved(item, from));
  if (!isJsonObject(value)) return value;
  const entries = Object.entries(value).map(([key, each]) => [
    key,
    key === "namespace" && each === from ? STAND_IN : moved(each, from),
  ]);
  return Object.fromEntries(entries);
}
