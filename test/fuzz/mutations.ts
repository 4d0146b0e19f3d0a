// Ways to spoil a sound input a little, which reach further into a parser than noise does.
import fc from "fast-check";

export const HOSTILE_TEXT = fc.oneof(
  fc.constantFrom(
    ...["", " ", "*", "/", "-", "!a", "a/", "/a", "a/b/c", "../a", "A", "%", "\0", "a\0b", "\x01", "\x1b[2J"],
    ...["__proto__", "constructor", "toString", "\u202e", "🙂", "null", "NaN", "-1", "-0", "1.5", "010"],
    ...["2147483648", "9007199254740993", "9223372036854775807", "1e999", "1e-999", "8Ei"],
    ...[64, 254, 5000].map((length) => "a".repeat(length)),
    "語".repeat(1000),
  ),
  fc.string({ unit: "binary" }),
);

const INSERTED = fc.oneof(
  fc.uint8Array({ maxLength: 3 }),
  fc
    .constantFrom(..."\"'{}[](),:#&*!|>-= \t\n", "\\ud800", "&a ", "*a", "<<: ", "---\n", "? ", "9999999999")
    .map((text) => Buffer.from(text)),
);

/** A function that cuts and inserts bytes, in up to three places. */
export const SPLICES = fc.array(fc.tuple(fc.noBias(fc.nat()), fc.nat(4), INSERTED), { maxLength: 3 }).map(
  (splices) => (input) =>
    splices.reduce((bytes, [place, cut, inserted]) => {
      const at = place % (bytes.length + 1);
      return Buffer.concat([bytes.subarray(0, at), inserted, bytes.subarray(at + cut)]);
    }, Buffer.from(input)),
);

const ANY_VALUE = fc.oneof(
  HOSTILE_TEXT,
  fc.constantFrom(undefined, null, true, -1, 0.5, 2 ** 31, 2 ** 53, 1e300, [], [null], [[]], {}),
  fc.jsonValue({ maxDepth: 2 }),
);

/** A function that puts any value in up to three places of a JSON value. */
export const SWAPS = fc
  .array(fc.tuple(fc.noBias(fc.nat()), ANY_VALUE), { minLength: 1, maxLength: 3 })
  .map((swaps) => (input) => {
    const copy = JSON.parse(JSON.stringify(input));
    const places = placesIn(copy);
    for (const [place, value] of places.length > 0 ? swaps : []) {
      const [parent, key] = places[place % places.length];
      parent[key] = value;
    }
    return copy;
  });

function placesIn(value) {
  if (typeof value !== "object" || value === null) return [];
  return Object.keys(value).flatMap((key) => [[value, key], ...placesIn(value[key])]);
}
