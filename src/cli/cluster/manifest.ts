// A manifest's objects, of any kind, as they are to be sent.
import { Field, isJsonObject, type JsonObject } from "../../kube/fields.js";
import { readDocuments } from "../../files/documents.js";
import { FileError, type Place } from "../../files/file-error.js";
import { readInputs } from "../flags/input.js";
import { asKubectl } from "./scalars.js";

/** It goes into a URL. */
const API_VERSION = /^([a-z\d][a-z\d.-]*\/)?[a-z\d][a-z\d-]*$/;

export interface Written {
  readonly place: Place;
  readonly apiVersion: string;
  readonly kind: string;
  /** Empty if the server is to generate it. */
  readonly name: string;
  /** Empty if it names none. */
  readonly namespace: string;
  readonly body: JsonObject;
}

export async function readManifest(paths: readonly string[]): Promise<Written[]> {
  const objects = (await readInputs(paths)).flatMap(({ bytes, file }) =>
    readDocuments(bytes, file, asKubectl).flatMap(({ value, lineOf }) =>
      objectsIn(value, (part) => ({ file, line: lineOf(part) })),
    ),
  );
  if (objects.length === 0) throw new Error("the manifest has no objects");
  return objects;
}

/** `implied` is what a typed list says of its items. */
function objectsIn(value: unknown, placeOf: (part: unknown) => Place, implied: JsonObject = {}): Written[] {
  if (Array.isArray(value)) return value.flatMap((item) => objectsIn(item, placeOf, implied));
  const place = placeOf(value);
  if (!isJsonObject(value)) throw new FileError(place, "expected a Kubernetes object");

  const body = { ...implied, ...value };
  const root = new Field(body);
  const [apiVersion, kind] = [root.at("apiVersion").text(), root.at("kind").text()];
  if (kind.endsWith("List") && "items" in body) {
    const ofItems = kind === "List" ? {} : { apiVersion, kind: kind.replace(/List$/, "") };
    return objectsIn(body.items ?? [], placeOf, ofItems);
  }
  if (kind === "") throw new FileError(place, 'this object has no "kind"');
  if (!API_VERSION.test(apiVersion))
    throw new FileError(place, `this ${kind} needs an apiVersion, like "v1" or "GROUP/v1"`);

  const metadata = root.at("metadata");
  const [name, namespace] = [textAt(metadata, "name"), textAt(metadata, "namespace")];
  const [complaint] = root.complaints;
  if (complaint) throw new FileError(place, complaint);
  return [{ place, apiVersion, kind, name, namespace, body }];
}

function textAt(metadata: Field, key: string): string {
  const field = metadata.at(key);
  if (!field.missing && typeof field.value !== "string") field.complain("must be text; put it in quotes");
  return field.text();
}
