// Decodes a protobuf message from somebody else: its size is checked first, and a large one is taken in pieces.
import {
  create,
  mergeFromBinary,
  ScalarType,
  type DescField,
  type DescMessage,
  type MessageShape,
} from "@bufbuild/protobuf";
import { reflect, type ReflectMessage } from "@bufbuild/protobuf/reflect";
import { BinaryReader, WireType } from "@bufbuild/protobuf/wire";
import { LIMITS, tooManyParts } from "../model/limits.js";
import type { Work } from "../model/work.js";

/** This much is decoded in a few milliseconds. */
export const PIECE_BYTES = 32 * 1024;

const SKIP_UNKNOWN = { readUnknownFields: false };

export function* decodeBinary<D extends DescMessage>(schema: D, bytes: Uint8Array): Work<MessageShape<D>> {
  const message = create(schema);
  if (bytes.length <= PIECE_BYTES) return mergeFromBinary(schema, message, bytes, SKIP_UNKNOWN);
  partsLeft(schema, new BinaryReader(bytes), bytes.length, LIMITS.requestParts);
  yield* mergeInPieces(reflect(schema, message), bytes);
  return message;
}

/** An empty message takes two bytes on the wire and a hundred in memory, and so does an empty `bytes`. */
function partsLeft(schema: DescMessage, reader: BinaryReader, end: number, most: number): number {
  let left = most;
  while (reader.pos < end) {
    const { field, length } = nextField(schema, reader);
    const after = reader.pos + length;
    if (field?.message || field?.scalar === ScalarType.BYTES) left--;
    if (left < 0) throw tooManyParts();
    if (field?.message && field.fieldKind !== "map") left = partsLeft(field.message, reader, after, left);
    reader.pos = after;
  }
  return left;
}

/** Any run of a message's fields is such a message too, and merging the runs gives the whole. */
function* mergeInPieces(target: ReflectMessage, bytes: Uint8Array): Work<void> {
  const reader = new BinaryReader(bytes);
  let start = 0;
  const mergeUpTo = (end: number) =>
    mergeFromBinary(target.desc, target.message, bytes.subarray(start, end), SKIP_UNKNOWN);
  while (reader.pos < bytes.length) {
    const before = reader.pos;
    const { field, length } = nextField(target.desc, reader);
    reader.pos += length;
    const child = length > PIECE_BYTES && field?.message && field.fieldKind !== "map";
    if (!child && reader.pos - start < PIECE_BYTES) continue;
    mergeUpTo(child ? before : reader.pos);
    if (child) yield* mergeInPieces(childOf(target, field), bytes.subarray(reader.pos - length, reader.pos));
    start = reader.pos;
    yield;
  }
  mergeUpTo(bytes.length);
}

/** Stops before the field's content if that has a length, and otherwise after it. */
function nextField(schema: DescMessage, reader: BinaryReader): { field?: DescField; length: number } {
  const [number, type] = reader.tag();
  const field = schema.fields.find((each) => each.number === number);
  if (type !== WireType.LengthDelimited) {
    // The library would read it as a message all the same, and its content would not have been counted.
    if (field?.message) throw new Error(`the field ${field.name} has the wrong wire type`);
    reader.skip(type, number);
    return { length: 0 };
  }
  const length = reader.uint32();
  if (reader.pos + length > reader.len) throw new Error("premature EOF");
  return { field, length };
}

/** The message in this field, or a new last one if the field is a list. */
export function childOf(parent: ReflectMessage, field: DescField): ReflectMessage {
  if (field.fieldKind === "message") {
    const child = parent.get(field);
    parent.set(field, child);
    return child;
  }
  if (field.fieldKind !== "list" || !field.message) throw new Error(`${field.name} takes no message`);
  const child = reflect(field.message);
  parent.get(field).add(child);
  return child;
}
