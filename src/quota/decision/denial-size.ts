// Keeps a denial small, however large the request was.
import { INSTANCE_TYPE, NODE_POOL } from "../../model/names.js";
import type { View } from "../../model/records.js";
import { maySelect } from "../../model/selector.js";
import { Shape } from "../../model/shape.js";
import type { ClusterId } from "../clusters/clusters.js";
import { limitKey } from "../counting/quota-ref.js";
import { limitsOf, selectorsOf } from "../counting/usage.js";
import type { Ask, Shortfall } from "../reservations/reservations.js";

/** Enough for a NodeClaim with its hundreds of instance types. */
const MOST_BYTES_OF_ASKS = 64 * 1024;
const MOST_ABRIDGED_ASKS = 20;
const MOST_SHORTFALLS = 100;

/** Roughly what a text and an object take in memory beyond their content. */
const OVERHEAD = { text: 16, object: 256 };

/** The parts of a denial that a caller can make large. */
interface Content {
  readonly autoscaler: string;
  readonly group: string;
  readonly asks: readonly Ask[];
  readonly shortfalls: readonly Shortfall[];
  readonly problems?: readonly unknown[];
}

/** An estimate in bytes, which is the same on every replica. */
export function sizeOfDenial({ autoscaler, group, asks, shortfalls, problems = [] }: Content): number {
  const objects = 2 + shortfalls.length + problems.length;
  return objects * OVERHEAD.object + sizeOfTexts([autoscaler, group]) + sizeOfAsks(asks);
}

/** With each limit once, however many asks ran into it, and with only the gist of asks that are too large to keep. */
export function abridgedDenial<D extends Content>(view: View, cluster: ClusterId, denial: D): D {
  const byLimit = new Map(denial.shortfalls.map((each) => [limitKey(each), each]));
  const shortfalls = [...byLimit.values()].slice(0, MOST_SHORTFALLS);
  if (sizeOfAsks(denial.asks) <= MOST_BYTES_OF_ASKS) return { ...denial, shortfalls };

  // Explain decides the asks again, so keep those that the quotas select, with what the quotas go by.
  const quotas = shortfalls.flatMap((each) => limitsOf(view, cluster, each) ?? []);
  const selectedBy = quotas.flatMap(selectorsOf).flatMap((selector) => selector.map(({ key }) => key));
  const keys = new Set([NODE_POOL, INSTANCE_TYPE, ...selectedBy]);
  const resources = new Set(["cpu", "memory", ...shortfalls.map(({ resource }) => resource)]);
  const selected = denial.asks.filter(({ shape }) =>
    quotas.some(({ selector }) => maySelect(selector, shape)),
  );

  const asks: Ask[] = [];
  for (const { shape, count, minCount } of (selected.length > 0 ? selected : denial.asks).slice(
    0,
    MOST_ABRIDGED_ASKS,
  )) {
    const capacity = new Map([...shape.capacity].filter(([resource]) => resources.has(resource)));
    const gist = shape.withLabels((key) => keys.has(key)).withCapacity(capacity);
    const fitting = [gist, withAnyChoice(gist)]
      .map((each) => ({ shape: each, count, minCount, replaces: [] }))
      .find((ask) => sizeOfAsks([...asks, ask]) <= MOST_BYTES_OF_ASKS);
    if (fitting) asks.push(fitting);
  }
  return { ...denial, asks, shortfalls };
}

function withAnyChoice(shape: Shape): Shape {
  const undecided = new Map(Array.from(shape.undecided.keys(), (key) => [key, []]));
  return Shape.of({ labels: shape.allLabels(), capacity: shape.capacity, undecided });
}

function sizeOfAsks(asks: readonly Ask[]): number {
  let size = 0;
  for (const { shape, asked, replaces } of asks) {
    size += OVERHEAD.object + sizeOfTexts(replaces) + sizeOfShape(shape);
    if (asked) size += sizeOfShape(asked);
  }
  return size;
}

function sizeOfShape({ labels, capacity, undecided }: Shape): number {
  let size = sizeOfTexts(labels.keys()) + sizeOfTexts(labels.values()) + sizeOfTexts(capacity.keys());
  for (const [key, choices] of undecided) size += sizeOfTexts([key]) + sizeOfTexts(choices);
  return size;
}

function sizeOfTexts(texts: Iterable<string>): number {
  let size = 0;
  for (const text of texts) size += OVERHEAD.text + text.length;
  return size;
}
