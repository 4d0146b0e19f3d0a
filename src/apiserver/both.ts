import type { Sink } from "./informer.js";

/** Feeds two sinks from one watch, in this order. */
export function both<A, B>(a: Sink<A>, b: Sink<B>): Sink<readonly [A, B]> {
  const each = (method: "replace" | "put" | "remove") => async (pairs: readonly (readonly [A, B])[]) => {
    await a[method](pairs.map(([item]) => item));
    await b[method](pairs.map(([, item]) => item));
  };
  return {
    project: (json) => [a.project(json), b.project(json)],
    replace: each("replace"),
    put: each("put"),
    remove: each("remove"),
  };
}
