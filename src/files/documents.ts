import { gunzipSync } from "node:zlib";
import { parseEvents, YAMLException } from "js-yaml";
import { LIMITS } from "../model/limits.js";
import { messageOf } from "../model/refusal.js";
import { Composer, type Document, type Typing } from "./composer.js";
import { decode } from "./encoding.js";
import { FileError } from "./file-error.js";
import { explain } from "./syntax-error.js";

const DEEPEST_NESTING = 100;

/** A quoted key or a comment comes first. Content decides, since standard input has no extension. */
const LOOKS_LIKE_JSON = /^[\s[{]*\/[/*]|^\s*[[{][\s[{]*"/;
/** Where one object follows another, as `jq` writes them. A JSON string has no line break to match. */
const BETWEEN_JSON_OBJECTS = /(\}\s*\n)(?=\{)/g;
/** `cat` leaves each file's byte-order mark at the start of a line, where it would become part of a key. */
const INNER_MARKS = /^\ufeff/gm;

/**
 * The documents of a YAML or JSON file, without the empty ones. Throws FileError.
 *
 * JSON goes through the YAML parser too, which keeps its digits, finds its duplicate keys and knows its lines.
 */
export function readDocuments(bytes: Uint8Array, file: string, typing: Typing = (text) => text): Document[] {
  const decoded = decode(file.endsWith(".gz") ? unzipped(bytes, file) : bytes, file).replace(INNER_MARKS, "");
  const json = LOOKS_LIKE_JSON.test(decoded);
  const text = json ? decoded.replace(BETWEEN_JSON_OBJECTS, "$1--- ") : decoded;
  try {
    const events = parseEvents(text, { maxDepth: DEEPEST_NESTING });
    return new Composer({ file, text, json, events, typing }).documents();
  } catch (error) {
    throw error instanceof YAMLException ? explain(error, file, json) : error;
  }
}

/** A ConfigMap holds 1 MiB, which is too little for a cloud's instance types or prices as text. */
function unzipped(bytes: Uint8Array, file: string): Uint8Array {
  try {
    return gunzipSync(bytes, { maxOutputLength: LIMITS.manifestBytes });
  } catch (error) {
    throw new FileError({ file }, `cannot be unzipped: ${messageOf(error)}`);
  }
}

/** The items of a file that is a list of `subject`, or has one to a document. Throws FileError. */
export function readItems(bytes: Uint8Array, file: string, subject: string): [item: unknown, line: number][] {
  const documents = readDocuments(bytes, file);
  // A failed export leaves an empty file. Reading that as "none" would remove every validator or instance type.
  if (documents.length === 0) throw new FileError({ file }, `is empty; write [] for no ${subject}`);
  return documents.flatMap(({ value, lineOf }) =>
    [value].flat().map((item): [unknown, number] => [item, lineOf(item)]),
  );
}
