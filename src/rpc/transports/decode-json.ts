// Decodes a request in JSON: its size is checked first, and a large one is taken in pieces.
import { create, mergeFromJsonString, type DescMessage, type MessageShape } from "@bufbuild/protobuf";
import { reflect, type ReflectMessage } from "@bufbuild/protobuf/reflect";
import type { Work } from "../../model/work.js";
import { childOf, PIECE_BYTES } from "../../runtime/decode-binary.js";
import { requireFewParts, splitAtCommas } from "../../runtime/json-text.js";

/** A member whose value is an object or an array. */
const NESTING = /^\s*"(?<name>\w+)"\s*:\s*(?<value>[[{].*)$/s;

export function* decodeJson<D extends DescMessage>(schema: D, bytes: Uint8Array): Work<MessageShape<D>> {
  const [message, json] = [create(schema), new TextDecoder().decode(bytes)];
  if (json.length <= PIECE_BYTES) return mergeFromJsonString(schema, message, json);
  requireFewParts(json);
  yield* mergeObject(reflect(schema, message), json);
  return message;
}

/** Merging appends to a list and adds to a map, so either can come a piece at a time. */
function* mergeObject(target: ReflectMessage, json: string): Work<void> {
  const merge = (members: string) => mergeFromJsonString(target.desc, target.message, `{${members}}`);
  for (const piece of piecesOf(json, "{}")) {
    const { name = "", value = "" } = (piece.length > PIECE_BYTES && NESTING.exec(piece)?.groups) || {};
    const field = target.fields.find((each) => each.name === name || each.jsonName === name);
    if (field?.fieldKind === "message") yield* mergeObject(childOf(target, field), value);
    else if (field?.fieldKind === "list" || field?.fieldKind === "map") {
      const brackets = field.fieldKind === "list" ? "[]" : "{}";
      for (const items of piecesOf(value, brackets)) {
        if (items.length > PIECE_BYTES && field.message && field.fieldKind === "list")
          yield* mergeObject(childOf(target, field), items);
        else merge(`"${name}":${brackets.charAt(0)}${items}${brackets.charAt(1)}`);
        yield;
      }
    } else merge(piece);
    yield;
  }
}

/** Runs of an object's members or an array's items. A run that is over `PIECE_BYTES` has only one. */
function* piecesOf(json: string, brackets: string): Iterable<string> {
  const whole = json.trim();
  if (whole.charAt(0) + whole.slice(-1) !== brackets)
    throw new Error(`expected a JSON ${brackets === "[]" ? "array" : "object"}`);
  const inner = whole.slice(1, -1);
  let [start, end] = [0, -1];
  for (const { length } of splitAtCommas(inner)) {
    if (end >= start && end + 1 + length - start > PIECE_BYTES) {
      yield inner.slice(start, end);
      start = end + 1;
    }
    end += 1 + length;
  }
  if (start > 0 || inner.trim() !== "") yield inner.slice(start);
}
