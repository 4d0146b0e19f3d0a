// What can be told of JSON without parsing it.
import { LIMITS, tooManyParts } from "../model/limits.js";

const [QUOTE, BACKSLASH, COMMA] = Array.from('"\\,', (character) => character.charCodeAt(0));
const opens = (code: number) => code === 0x7b || code === 0x5b;
const closes = (code: number) => code === 0x7d || code === 0x5d;

/** An empty object takes three bytes in a list, and a hundred in memory. */
export function requireFewParts(json: string): void {
  let parts = 0;
  for (let at = 0; at < json.length; at++) {
    const code = json.charCodeAt(at);
    if (code === QUOTE) at = endOfString(json, at);
    else if (opens(code) && ++parts > LIMITS.requestParts) throw tooManyParts();
  }
}

/** The text of each member of an object, or each item of an array. `inner` is what lies between its brackets. */
export function* splitAtCommas(inner: string): Iterable<string> {
  let [depth, start] = [0, 0];
  for (let at = 0; at < inner.length; at++) {
    const code = inner.charCodeAt(at);
    if (code === QUOTE) at = endOfString(inner, at);
    else if (opens(code)) depth++;
    else if (closes(code) && --depth < 0) throw new Error("the JSON's brackets do not match");
    else if (code === COMMA && depth === 0) {
      yield inner.slice(start, at);
      start = at + 1;
    }
  }
  yield inner.slice(start);
}

function endOfString(json: string, start: number): number {
  let at = start + 1;
  while (at < json.length && json.charCodeAt(at) !== QUOTE) at += json.charCodeAt(at) === BACKSLASH ? 2 : 1;
  return at;
}
