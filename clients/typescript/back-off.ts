import { setTimeout } from "node:timers/promises";

const FIRST_MS = 50;
const LONGEST_MS = 2000;

/** Waits that grow, with jitter so that clients which failed together do not return together. */
export class BackOff {
  #failures = 0;

  next(): number {
    return Math.min(FIRST_MS * 2 ** this.#failures++, LONGEST_MS) * (0.5 + Math.random() / 2);
  }

  reset(): void {
    this.#failures = 0;
  }
}

/** Ends early, and quietly, when the signal aborts. */
export function pause(milliseconds: number, signal?: AbortSignal): Promise<void> {
  return setTimeout(milliseconds, undefined, { signal }).catch(() => undefined);
}
