// Refuses CEL calls whose result could differ from one replica to another.
import { isCelList, isCelMap, type CelValue } from "@bufbuild/cel";

const ASCII_PATTERN = /^(?:[^\\\x80-\uffff]|\\(?![pP]|x\{)[^\x80-\uffff]?)*$/;

export function requirePortable(name: string, operands: readonly CelValue[]): void {
  // What a Unicode class or a case-folded range covers depends on the version of Node.js, and one
  // takes tens of milliseconds to compile. Kubernetes names and labels are ASCII.
  if (name === "matches" && !ASCII_PATTERN.test(operands[1] as string)) {
    throw new Error("a pattern must be ASCII, without \\p or \\x{…}");
  }
  // The library would sort a map's keys by the host's locale.
  if (name === "format" && operands.some(containsMap)) throw new Error("a map cannot be formatted");
}

function containsMap(value: CelValue): boolean {
  return isCelMap(value) || (isCelList(value) && [...value].some(containsMap));
}
