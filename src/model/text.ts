// Makes users' text safe to show, and sorts text the same way on every replica.
/** Characters that move a terminal's cursor, start an escape sequence or reorder a line. */
const UNPRINTABLE = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

/** Spells out the characters that a terminal would act on. */
export function printable(text: string): string {
  return text.replace(
    UNPRINTABLE,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

export function shorten(text: string, length: number): string {
  // Half of a surrogate pair could not be encoded.
  return text.length <= length ? text : `${text.slice(0, length).replace(/[\ud800-\udbff]$/, "")}…`;
}

/** Someone else's text as it goes into a message: in quotes, printable and of bounded length. */
export function quote(text: string): string {
  return `"${printable(shorten(text, 320))}"`;
}

/** Orders by code unit, which unlike `localeCompare` is the same on every replica. */
export function compareText(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

export function sortedEntries<V>(map: Iterable<readonly [string, V]>): (readonly [string, V])[] {
  return [...map].sort(([a], [b]) => compareText(a, b));
}
