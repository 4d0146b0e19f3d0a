// Output for programs: the API's own JSON form.
import { toJson, type DescMessage, type JsonValue, type MessageShape } from "@bufbuild/protobuf";
import { DEFAULT_SCALAR_STYLE_RULES, dump, SCALAR_STYLE, type ScalarLayout } from "js-yaml";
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

function serialise(format: "json" | "yaml", data: JsonValue): string {
  if (format === "json") return JSON.stringify(data, undefined, 2);
  const scalarStyleRules = [quoteUnprintable, ...Object.values(DEFAULT_SCALAR_STYLE_RULES)];
  return dump(data, { lineWidth: -1, scalarStyleRules });
}

/**
 * `print` spells control characters as \uXXXX and trims the ends of lines. Only on one line and in
 * double quotes, as in JSON, does a text mean the same after that.
 */
function quoteUnprintable(layout: ScalarLayout): void {
  const { value } = layout.node;
  if (printable(value).trim() !== value) layout.style = SCALAR_STYLE.DOUBLE_QUOTED;
}
