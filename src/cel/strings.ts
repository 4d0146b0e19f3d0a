// Replaces the CEL library's `replace` and `split` with ones that behave as in Kubernetes.
import { celMethod, CelScalar, listType } from "@bufbuild/cel";

const { INT, STRING } = CelScalar;
const LIST = listType(STRING);

/**
 * The library's `replace` does nothing for a negative count, and can loop forever on an empty string. Its `split` drops
 * the text that is past the count.
 */
export const stringCorrections = [
  celMethod("replace", STRING, [STRING, STRING], STRING, replace),
  celMethod("replace", STRING, [STRING, STRING, INT], STRING, replace),
  celMethod("split", STRING, [STRING], LIST, split),
  celMethod("split", STRING, [STRING, INT], LIST, split),
];

function replace(this: string, old: string, replacement: string, count = -1n): string {
  // An empty string is also found at each end.
  const pieces = old === "" ? ["", ...cut(this, ""), ""] : cut(this, old);
  return (count < 0n ? pieces : rejoin(pieces, old, Number(count) + 1)).join(replacement);
}

function split(this: string, separator: string, count = -1n): string[] {
  if (count === 0n) return [];
  const pieces = cut(this, separator);
  return count < 0n ? pieces : rejoin(pieces, separator, Number(count));
}

function cut(text: string, separator: string): string[] {
  return separator === "" ? Array.from(text) : text.split(separator);
}

/** Leaves at most `count` pieces, by undoing the last cuts. */
function rejoin(pieces: string[], separator: string, count: number): string[] {
  if (pieces.length <= count) return pieces;
  return [...pieces.slice(0, count - 1), pieces.slice(count - 1).join(separator)];
}
