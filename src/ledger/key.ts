import type { Key } from "../model/records.js";

/**
 * A string that sorts as the key does, and that starts with the string of each of the key's
 * prefixes. NUL ends a part, so NUL and its escape are escaped inside one.
 */
export function encodeKey(key: Key): string {
  return [...key.map(encodePart), ""].join("\0");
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
