import type { Labels } from "./names.js";
import type { Quantity } from "./quantity.js";
import type { Resources } from "./resources.js";
import { Shape, type ShapeFields } from "./shape.js";

/** Turns a value into what `JSON.stringify` keeps whole, and back. Only our own output is decoded. */
export interface Codec<V> {
  encode(value: V): unknown;
  decode(json: unknown): V;
  /** For an object, the fields that were given to `fields`. All of its optional ones are among them. */
  readonly names?: ReadonlySet<string>;
}

/** `true` alone if JSON keeps every part of `V`. */
type IsPlain<V> = V extends string | number | boolean | undefined
  ? true
  : V extends bigint | ReadonlyMap<unknown, unknown> | Shape
    ? false
    : V extends readonly (infer Item)[]
      ? IsPlain<Item>
      : { [K in keyof V]-?: IsPlain<V[K]> }[keyof V];

type NeedsCodec<V, K> = undefined extends V ? K : false extends IsPlain<V> ? K : never;

type FieldCodecs<V> = {
  [K in keyof V as NeedsCodec<V[K], K>]-?: false extends IsPlain<V[K]>
    ? Codec<NonNullable<V[K]>>
    : "optional";
};

/** If `V` is a union, what each of its members needs. */
type AllFieldCodecs<V> = (V extends unknown ? (codecs: FieldCodecs<V>) => void : never) extends (
  codecs: infer All,
) => void
  ? All
  : never;

/**
 * A codec for an object. The compiler asks for a codec for each field that JSON cannot represent, and for the word
 * "optional" for each other field that may be missing. That list is how the ledger tells a field that a rule has
 * cleared from one that only a newer release knows.
 */
export function fields<V extends object>(codecs: AllFieldCodecs<V>): Codec<V> {
  const given = Object.entries(codecs as Record<string, Codec<unknown> | "optional">);
  const entries = given.filter((entry): entry is [string, Codec<unknown>] => entry[1] !== "optional");
  const convert = (from: unknown, way: "encode" | "decode") => {
    const to = { ...(from as Record<string, unknown>) };
    for (const [name, codec] of entries) if (to[name] !== undefined) to[name] = codec[way](to[name]);
    return to;
  };
  return {
    names: new Set(given.map(([name]) => name)),
    encode: (value) => convert(value, "encode"),
    decode: (json) => convert(json, "decode") as V,
  };
}

export function listOf<V>(item: Codec<V>): Codec<readonly V[]> {
  return {
    encode: (values) => values.map((value) => item.encode(value)),
    decode: (json) => (json as unknown[]).map((each) => item.decode(each)),
  };
}

function mapOf<V>(item: Codec<V>): Codec<ReadonlyMap<string, V>> {
  return {
    encode: (map) => Array.from(map, ([key, value]) => [key, item.encode(value)]),
    decode: (json) => new Map((json as [string, unknown][]).map(([key, each]) => [key, item.decode(each)])),
  };
}

function asIs<V>(): Codec<V> {
  return { encode: (value) => value, decode: (json) => json as V };
}

export const quantityCodec: Codec<Quantity> = { encode: String, decode: (json) => BigInt(json as string) };
export const labelsCodec: Codec<Labels> = mapOf(asIs());
export const resourcesCodec: Codec<Resources> = mapOf(quantityCodec);

const shapeFields = fields<ShapeFields>({
  labels: labelsCodec,
  capacity: resourcesCodec,
  undecided: mapOf(asIs()),
});

export const shapeCodec: Codec<Shape> = {
  encode: (shape) =>
    shapeFields.encode({ labels: shape.allLabels(), capacity: shape.capacity, undecided: shape.undecided }),
  decode: (json) => Shape.of(shapeFields.decode(json)),
};
