// Kubernetes' two ways to read a collection.
import { Field, isJsonObject, type JsonObject } from "../kube/fields.js";
import { SECOND } from "../model/limits.js";
import type { KubeClient } from "./client.js";
import { KubeError, StatusError } from "./kube-error.js";

const PAGE_SIZE = 500;
const METADATA_ONLY = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1";

export interface Collection {
  readonly path: string;
  readonly fieldSelector?: string;
  readonly labelSelector?: string;
  /** For a list of large objects. */
  readonly isMetadataOnly?: boolean;
}

/** A collection at one moment in its history. */
export interface Position extends Collection {
  readonly resourceVersion: string;
}

export interface WatchEvent {
  readonly type: "ADDED" | "MODIFIED" | "DELETED" | "BOOKMARK";
  readonly object: JsonObject;
}

/** Projects page by page, so that only one page of whole objects is in memory at a time. */
export async function list<Item>(
  client: KubeClient,
  collection: Collection,
  project: (object: JsonObject) => Item,
): Promise<{ items: Item[]; position: Position }> {
  const { path, isMetadataOnly, ...filter } = collection;
  const items: Item[] = [];
  for (let token = ""; ;) {
    const page = await client.get(
      path,
      {
        ...filter,
        limit: String(PAGE_SIZE),
        ...(token && { continue: token }),
      },
      isMetadataOnly ? METADATA_ONLY : undefined,
    );
    const position = positionAfter(collection, page);
    if (Array.isArray(page.items)) items.push(...page.items.filter(isJsonObject).map(project));
    token = new Field(page).at("metadata").at("continue").text();
    if (token === "") return { items, position };
  }
}

/** Resolves once the server has accepted the watch, which it ends after `duration` and `stretch` milliseconds. */
export async function watch(
  client: KubeClient,
  { path, isMetadataOnly, ...from }: Position,
  duration: number,
  stretch: number,
): Promise<AsyncIterable<WatchEvent[]>> {
  const timeoutSeconds = String(Math.ceil((duration + stretch) / SECOND));
  const query = { watch: "true", allowWatchBookmarks: "true", ...from, timeoutSeconds };
  return toEvents(await client.stream(path, query, stretch));
}

/** `object` is a page of a list, or the object of an event. */
export function positionAfter(collection: Collection, object: JsonObject): Position {
  const resourceVersion = new Field(object).at("metadata").at("resourceVersion").text();
  // Otherwise any JSON at all would pass for an empty list.
  if (resourceVersion === "") throw new KubeError("the answer has no resourceVersion");
  return { ...collection, resourceVersion };
}

async function* toEvents(batches: AsyncIterable<JsonObject[]>): AsyncIterable<WatchEvent[]> {
  for await (const batch of batches) {
    const odd = batch.find((line) => !isEvent(line));
    yield (odd ? batch.slice(0, batch.indexOf(odd)) : batch).filter(isEvent);
    if (odd?.type === "ERROR")
      throw new StatusError(new Field(odd.object).at("code").wholeNumber(), odd.object);
    if (odd) throw new KubeError("the answer is not a watch event");
  }
}

function isEvent(line: JsonObject): line is JsonObject & WatchEvent {
  const types: unknown[] = ["ADDED", "MODIFIED", "DELETED", "BOOKMARK"];
  return types.includes(line.type) && isJsonObject(line.object);
}
