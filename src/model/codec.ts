import type { Labels } from "./names.js";
import type { Quantity } from "./quantity.js";
import type { Resources } from "./resources.js";
import { Shape, type ShapeFields } from "./shape.js";

/** Turns a value into what `JSON.stringify` keeps whole, and back. Only our own output is decoded. */
export interface Codec<V> {
  encode(value: V): unknown;
  decode(json: unknown): V;
}

/** `true` alone if JSON keeps every part of `V`. */
type IsPlain<V> = V extends string | number | boolean | undefined
  ? true
  : V extends bigint | ReadonlyMap<unknown, unknown> | Shape
    ? false
    : V extends readonly (infer Item)[]
      ? IsPlain<Item>
      : { [K in keyof V]-?: IsPlain<V[K]> }[keyof V];

type FieldCodecs<V> = {
  [K in keyof V as false extends IsPlain<V[K]> ? K : never]-?: Codec<NonNullable<V[K]>>;
};

/** A codec for an object. The compiler asks for a codec for just those fields that JSON cannot hold. */
export function fields<V extends object>(codecs: FieldCodecs<V>): Codec<V> {
  const entries = Object.entries<Codec<unknown>>(codecs as Record<string, Codec<unknown>>);
  const convert = (from: unknown, way: keyof Codec<unknown>) => {
    const to = { ...(from as Record<string, unknown>) };
    for (const [name, codec] of entries) if (to[name] !== undefined) to[name] = codec[way](to[name]);
    return to;
  };
  return { encode: (value) => convert(value, "encode"), decode: (json) => convert(json, "decode") as V };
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
