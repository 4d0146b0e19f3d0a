// Replaces the CEL library's conversions from text to numbers with ones that are as strict as in Kubernetes.
import { celFunc, CelScalar, celUint, type CelValue } from "@bufbuild/cel";
import { quote } from "../model/text.js";

const { DOUBLE, INT, STRING, UINT } = CelScalar;

const DECIMAL = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;
const INFINITY = /^[+-]?inf(?:inity)?$/i;

/**
 * The library follows JavaScript, for which "" is 0, "0x10" is 16 and "512Gi" is NaN. No comparison with NaN is true,
 * so a rule such as `!(double(limit) > 1000.0)` would accept any limit that has a suffix.
 */
export const numberCorrections = [
  celFunc("int", [STRING], INT, toInt),
  celFunc("uint", [STRING], UINT, (text) => celUint(toUint(text))),
  celFunc("double", [STRING], DOUBLE, toDouble),
];

/** The library reads "" and "-" as no time at all, and does not export its parser for us to wrap. */
export function requireDuration(name: string, [text]: readonly CelValue[]): void {
  if (name === "duration" && typeof text === "string" && !/\d/.test(text))
    throw new Error(`${quote(text)} cannot be converted to a duration`);
}

function toInt(text: string): bigint {
  const value = /^[+-]?\d+$/.test(text) ? BigInt(text) : undefined;
  if (value === undefined || BigInt.asIntN(64, value) !== value) throw cannotConvert(text, "an int");
  return value;
}

function toUint(text: string): bigint {
  const value = /^\d+$/.test(text) ? BigInt(text) : undefined;
  if (value === undefined || BigInt.asUintN(64, value) !== value) throw cannotConvert(text, "a uint");
  return value;
}

function toDouble(text: string): number {
  if (INFINITY.test(text)) return text.startsWith("-") ? -Infinity : Infinity;
  if (text.toLowerCase() === "nan") return NaN;
  if (!DECIMAL.test(text) || !Number.isFinite(Number(text))) throw cannotConvert(text, "a double");
  return Number(text);
}

function cannotConvert(text: string, type: string): Error {
  return new Error(`${quote(text)} cannot be converted to ${type}; to read a limit, use quantity()`);
}
