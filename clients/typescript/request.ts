import { inspect } from "node:util";
import type { DescMessage, MessageInitShape } from "@bufbuild/protobuf";
import { durationFromMs, DurationSchema, type Duration } from "@bufbuild/protobuf/wkt";
import { millisecondsIn } from "./duration.js";
import { checkFields } from "./names.js";

/** A request as a caller writes it. A duration may be text, such as "5m". */
export type Request<Schema extends DescMessage> = WithText<MessageInitShape<Schema>>;

type WithText<Message> = {
  [Name in keyof Message]: Duration extends Message[Name] ? Message[Name] | string : Message[Name];
};

/** Throws a TypeError for a misspelt field, or for a duration that it cannot read. */
export function parseRequest<Schema extends DescMessage>(
  schema: Schema,
  request: Request<Schema>,
): MessageInitShape<Schema> {
  checkFields(schema, request);
  let parsed = request as Record<string, unknown>;
  for (const { localName: name, message } of schema.fields) {
    const value = message?.typeName === DurationSchema.typeName ? parsed[name] : undefined;
    if (value !== undefined && typeof value !== "object")
      parsed = { ...parsed, [name]: parseDuration(name, value) };
  }
  return parsed as MessageInitShape<Schema>;
}

function parseDuration(field: string, value: unknown): Duration {
  const milliseconds = typeof value === "string" ? millisecondsIn(value) : undefined;
  if (milliseconds !== undefined) return durationFromMs(milliseconds);
  throw new TypeError(`${field}: ${inspect(value)} is not a duration; write one like "30s", "5m" or "1h30m"`);
}
