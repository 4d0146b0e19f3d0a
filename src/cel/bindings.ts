// Converts our data into the variables that a CEL expression reads.
import { celList, celMap, type CelValue } from "@bufbuild/cel";
import { sortedEntries } from "../model/text.js";

/** A bigint is a CEL int. An undefined field is absent. Use a Map for keys that users choose, such as labels. */
export type Data = boolean | bigint | string | readonly Data[] | ReadonlyMap<string, Data> | Fields;

interface Fields {
  readonly [name: string]: Data | undefined;
}

export type Bindings = Readonly<Record<string, CelValue>>;

/** Converts once, for any number of runs. Left to itself, the library converts at every access. */
export function bind(variables: Readonly<Record<string, Data>>): Bindings {
  return Object.fromEntries(Object.entries(variables).map(([name, data]) => [name, toValue(data)]));
}

function toValue(data: Data): CelValue {
  if (typeof data !== "object") return data;
  if (Array.isArray(data)) return celList(data.map(toValue));

  const entries: Iterable<[string, Data | undefined]> = data instanceof Map ? data : Object.entries(data);
  const map = new Map<string, CelValue>();
  // Loops see this order, and the order in which keys were written must not change a result.
  for (const [key, each] of sortedEntries(entries)) if (each !== undefined) map.set(key, toValue(each));
  return celMap(map);
}
