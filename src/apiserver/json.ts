import { isSafeNumber, parse } from "lossless-json";
import { isJsonObject, type JsonObject } from "../kube/fields.js";

/** No number with fewer digits is above 2^53. A match inside a string costs only time. */
const LONG_NUMBER = /[:,[]\s*-?\d{16}/;

/** Undefined unless `text` is a JSON object. A number that a double would round becomes a string of its digits. */
export function parseObject(text: string): JsonObject | undefined {
  try {
    // The exact parser is several times slower, and next to no object needs it.
    const value: unknown = LONG_NUMBER.test(text) ? parse(text, null, exactly) : JSON.parse(text);
    return isJsonObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

function exactly(digits: string): number | string {
  return isSafeNumber(digits) ? Number(digits) : digits;
}
