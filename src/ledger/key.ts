import type { Key } from "../model/records.js";

/**
 * A string that sorts as the key does, and that starts with the string of each of the key's
 * prefixes. NUL ends a part, so NUL and its escape are escaped inside one. `rest` is a key that is encoded already.
 */
export function encodeKey(key: Key, rest = ""): string {
  const parts = key.map(encodePart);
  parts.push(rest);
  // Joined, because strings that are added up keep their pieces alive in the tree.
  return parts.join("\0");
}

function encodePart(part: string | number): string {
  if (typeof part === "number") return String(part).padStart(16, "0");
  if (!part.includes("\0") && !part.includes("\x01")) return part;
  return part.replaceAll("\x01", "\x01\x02").replaceAll("\0", "\x01\x01");
}

/** Sorts after every key that starts with this one, and before every other that follows it. */
export function pastKey(encoded: string): string {
  return `${encoded.slice(0, -1)}\x01`;
}
