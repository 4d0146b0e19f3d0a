import { setImmediate } from "node:timers/promises";

/** The same store, with some of its methods replaced. */
export function withMethods(store, methods) {
  return new Proxy(store, {
    get: (_, name) =>
      methods[name] ?? (typeof store[name] === "function" ? store[name].bind(store) : store[name]),
  });
}

/** A store behind a bad network. `random` gives numbers from 0 to 1. */
export function faulty(store, random) {
  const delay = async (most) => {
    for (let turns = Math.floor(random() * most); turns > 0; turns--) await setImmediate();
  };
  return withMethods(store, {
    async append(after, commits) {
      const fate = random();
      if (fate < 0.05) throw new Error("the request was lost");
      if (fate < 0.15) {
        // It is still on its way, and may land after the ledger has looked.
        void delay(200).then(() => store.append(after, commits));
        throw new Error("timed out");
      }
      await delay(4);
      // It is another replica's turn.
      if (fate > 0.9 && commits.length > 0) return false;
      const appended = await store.append(after, commits);
      await delay(4);
      if (fate < 0.3) throw new Error("the reply was lost");
      return appended;
    },
    async read(after) {
      await delay(4);
      return store.read(after);
    },
  });
}

export function seeded(seed) {
  let state = seed >>> 0;
  return () => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32;
}
