import type { Document } from "../../files/composer.js";
import type { HubObject } from "../../fleet/observed.js";
import { Field, isJsonObject, type JsonObject } from "../../kube/fields.js";
import { isDnsLabel, isDnsSubdomain } from "../../model/names.js";
import { quote } from "../../model/text.js";
import type { Observed } from "../../quota/observed.js";
import { readDocuments } from "../../files/documents.js";
import { FileError } from "../../files/file-error.js";
import { recognise, type TypeMeta } from "./kinds.js";

export interface Manifest {
  readonly object: Observed | HubObject;
  readonly file: string;
  readonly line: number;
}

interface Origin extends Document {
  readonly file: string;
}

/** Any of these marks a Kubernetes object, as opposed to Helm values or other settings kept beside it. */
const OBJECT_KEY = /^\s*(kind|metadata|spec|items)\s*$/i;

const NAME_RULE = 'at most 253 lower-case letters, digits, "-" and ".", with a letter or digit at each end';

/** The objects of the kinds that we read. Throws FileError rather than drop or misread one. */
export function readObjects(bytes: Uint8Array, file: string): Manifest[] {
  return readDocuments(bytes, file).flatMap((document) => {
    const { value, line } = document;
    if (typeof value === "string") {
      throw new FileError({ file, line }, `expected a Kubernetes object, but found the text ${quote(value)}`);
    }
    // A bare list is what `jq .items` leaves.
    return [value]
      .flat()
      .filter(isJsonObject)
      .flatMap((object) => objectsIn(object, { ...document, file }));
  });
}

/** `implied` is what a typed list says of its items. */
function objectsIn(value: JsonObject, origin: Origin, implied?: TypeMeta): Manifest[] {
  const place = { file: origin.file, line: origin.lineOf(value) };
  const root = new Field(value);
  const kind = root.at("kind").text() || implied?.kind;
  const apiVersion = root.at("apiVersion").text() || (implied?.apiVersion ?? "");
  if (!kind) {
    if (!Object.keys(value).some((key) => OBJECT_KEY.test(key))) return [];
    throw new FileError(place, 'this object has no "kind"; add one, spelt in lower case');
  }

  const recognised = recognise({ apiVersion, kind });
  switch (recognised.as) {
    case "other":
      return [];
    case "mistake":
      throw new FileError(place, recognised.complaint);
    case "list": {
      // Go writes an empty list as null.
      const items = value.items === null ? [] : value.items;
      if (!Array.isArray(items) || !items.every(isJsonObject)) {
        throw new FileError(place, `this ${kind} needs "items", a list of objects`);
      }
      return items.flatMap((item) => objectsIn(item, origin, recognised.of));
    }
    case "object": {
      const object = recognised.project({ ...value, apiVersion, kind });
      const complaint = nameComplaint(kind, root.at("metadata"), object);
      if (complaint) throw new FileError(place, complaint);
      refuseOctalQuantities(root, origin);
      return [{ object, ...place }];
    }
  }
}

function nameComplaint(kind: string, metadata: Field, object: Manifest["object"]): string | undefined {
  const name = metadata.at("name").text();
  if (name === "") return `this ${kind} has no metadata.name`;
  if (!isDnsSubdomain(name)) return `metadata.name: ${quote(name)} is not a legal name; use ${NAME_RULE}`;
  if (!isOfHub(object)) return undefined;
  const [field, namespace] = kind === "Namespace" ? ["name", name] : ["namespace", object.namespace];
  if (isDnsLabel(namespace)) return undefined;
  return `metadata.${field}: ${quote(namespace)} is not a legal namespace; use at most 63 lower-case letters, digits and "-"`;
}

export function isOfHub(object: Manifest["object"]): object is HubObject {
  return "namespace" in object;
}

function refuseOctalQuantities(root: Field, { file, octals }: Origin): void {
  if (octals.size === 0) return;
  const quantities = [
    root.at("spec").at("limits").at("resources"),
    ...root
      .at("spec")
      .at("shares")
      .items()
      .map((share) => share.at("guaranteed").at("resources")),
    root.at("spec").at("resources").at("requests"),
    root.at("status").at("capacity"),
  ].flatMap((resources) => [...resources.textMap()]);
  for (const [resource, text] of quantities) {
    const line = octals.get(text);
    if (line === undefined) continue;
    const [octal, decimal] = [parseInt(text, 8), parseInt(text, 10)];
    const complaint = `kubectl reads ${text} as octal, which is ${octal}; write ${decimal} or ${octal}`;
    throw new FileError({ file, line }, `${resource}: ${complaint}`);
  }
}
