// Output for programs: the API's own JSON form.
import { toJson, type DescMessage, type JsonValue, type MessageShape } from "@bufbuild/protobuf";
import { dump } from "js-yaml";
import { printable } from "../../model/text.js";
import { print, type Line } from "./terminal.js";

export const FORMATS = ["table", "json", "yaml"] as const;
export type Format = (typeof FORMATS)[number];

export function jsonOf<D extends DescMessage>(schema: D, message: MessageShape<D>): JsonValue {
  return toJson(schema, message, { alwaysEmitImplicit: true });
}

/** Prints the data, or for a table what `forPeople` gives. */
export async function answer(
  format: Format,
  data: JsonValue,
  forPeople: () => Line[] | Promise<Line[]>,
): Promise<void> {
  await print(format === "table" ? await forPeople() : serialise(format, data).trimEnd().split("\n"));
}

/** `print` spells control characters as \uXXXX, which inside double quotes still means the same in both. */
function serialise(format: "json" | "yaml", data: JsonValue): string {
  if (format === "json") return JSON.stringify(data, undefined, 2);
  const plain = dump(data, { lineWidth: -1 });
  const isSafe = plain.split("\n").every((line) => printable(line) === line);
  return isSafe ? plain : dump(data, { lineWidth: -1, forceQuotes: true, quoteStyle: "double" });
}
