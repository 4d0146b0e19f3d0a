// A Redis that has reached its `maxmemory`.
import { aPolicy } from "../support/builders.js";

/** Far more than Redis's own buffers vary by, and far less than `padHistory` adds. */
const OVER_BY = 400_000;

/** Adds about a megabyte, through a bulky policy for an inventory that has no clusters. */
export async function padHistory(caller) {
  for (const letter of "abcdefgh") {
    const rules = Array(16).fill({ expression: "true", message: letter.repeat(4000) });
    const validator = aPolicy("padding", { rules }, { cluster: "nowhere/*" });
    // With the callers' short deadlines, a busy machine would do this work again and again.
    await caller.call("RegisterValidator", (service) =>
      service.validator.registerValidator({ validator }, { timeoutMs: caller.history.timeoutMs }),
    );
  }
}

/** A `maxmemory` that Redis is over, and can get under only by dropping history. */
export async function limitJustPassed(redis) {
  const info = await redis.call("INFO", "memory");
  const figure = (name) => Number(new RegExp(`^${name}:(\\d+)`, "m").exec(info)[1]);
  return figure("used_memory") - figure("mem_not_counted_for_evict") - OVER_BY;
}

/** Says whether history was dropped meanwhile. */
export async function withMaxMemory(redis, bytes, meanwhile) {
  const oldest = async () => (await redis.call("XRANGE", "{quorate}:commits", "-", "+", "COUNT", 1))[0]?.[0];
  const before = await oldest();
  await redis.call("CONFIG", "SET", "maxmemory", bytes);
  await meanwhile().finally(() => redis.call("CONFIG", "SET", "maxmemory", 0));
  return (await oldest()) !== before;
}
