import { once } from "node:events";
import { setTimeout } from "node:timers/promises";

/** Ends early, and quietly, when the signal aborts. True if the time has passed. */
export function pause(milliseconds: number, signal: AbortSignal): Promise<boolean> {
  return setTimeout(milliseconds, true, { signal }).catch(() => false);
}

export async function aborted(signal: AbortSignal): Promise<void> {
  if (!signal.aborted) await once(signal, "abort");
}

/** Gives undefined if the work takes longer than this. The work goes on. */
export async function within<T>(milliseconds: number, work: Promise<T>): Promise<T | undefined> {
  const settled = new AbortController();
  const late = pause(milliseconds, settled.signal).then(() => undefined);
  return Promise.race([work, late]).finally(() => settled.abort());
}

/** Between two long steps on the one thread, it lets the calls that have queued up be answered. */
export function giveWay(): Promise<void> {
  return setTimeout(20);
}
