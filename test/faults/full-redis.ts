// A Redis that has reached its `maxmemory`.
import { aPolicy } from "../support/builders.js";
import { register } from "./workload/editor.js";

/** Far more than Redis's own buffers vary by, and far less than `padHistory` adds. */
const OVER_BY = 400_000;

/** Adds about a megabyte, through a bulky policy for an inventory that has no clusters. */
export async function padHistory(caller) {
  for (const letter of "abcdefgh") {
    const rules = Array(16).fill({ expression: "true", message: letter.repeat(4000) });
    await register(caller, aPolicy("padding", { rules }, { cluster: "nowhere/*" }));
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
