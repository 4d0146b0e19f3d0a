import { createRequire } from "node:module";
import type * as SortedBTree from "sorted-btree";

// Loaders disagree on what the default import of this CommonJS package is.
const { default: BTree } = createRequire(import.meta.url)("sorted-btree") as typeof SortedBTree.default;

/** A sorted map whose `clone` takes constant time: the copies share nodes until one is written. */
export type Tree<V> = InstanceType<typeof BTree<string, V>>;

export function emptyTree<V>(): Tree<V> {
  return new BTree<string, V>(undefined, (a, b) => (a < b ? -1 : a > b ? 1 : 0));
}

export function* valuesUnder<V>(tree: Tree<V>, prefix: string, from: string): Iterable<V> {
  for (const [key, value] of tree.entries(from > prefix ? from : prefix)) {
    if (!key.startsWith(prefix)) return;
    yield value;
  }
}

/** `end` sorts after every key that starts with `prefix`; with no prefix there is none. */
export function listUnder<V>(tree: Tree<V>, prefix: string, end: string): V[] {
  if (prefix === "") return tree.valuesArray();
  const values: V[] = [];
  tree.forRange(prefix, end, false, (_, value) => void values.push(value));
  return values;
}
