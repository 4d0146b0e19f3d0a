import type { Named } from "../kube/access.js";
import type { JsonObject } from "../kube/fields.js";
import type { Sink } from "./informer.js";

export const byName = <V extends { readonly name: string }>(value: V): Named<V> => ({
  name: value.name,
  value,
});

/** What one resource says under each name, kept in this process and out of the ledger. */
export class Cache<V> implements Sink<Named<V> | undefined> {
  /** Increases with every change. */
  version = 0;
  listed = false;
  readonly #values = new Map<string, V>();

  constructor(readonly project: (object: JsonObject) => Named<V> | undefined) {}

  get(name: string): V | undefined {
    return this.#values.get(name);
  }

  values(): Iterable<V> {
    return this.#values.values();
  }

  replace(items: readonly (Named<V> | undefined)[]): void {
    this.listed = true;
    this.#values.clear();
    this.put(items);
  }

  put(items: readonly (Named<V> | undefined)[]): void {
    for (const item of items) if (item) this.#values.set(item.name, item.value);
    this.version++;
  }

  remove(items: readonly (Named<V> | undefined)[]): void {
    for (const item of items) if (item) this.#values.delete(item.name);
    this.version++;
  }
}
