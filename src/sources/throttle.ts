import type { Writer } from "../ledger/ledger.js";

/**
 * A writer that has at most `most` commands in the ledger's queue, and keeps the rest in its own. So a call waits
 * behind only a few of them, however many there are. Once the signal aborts, those that are not queued yet fail.
 */
export function throttle(ledger: Writer, most: number, signal: AbortSignal): Writer {
  const waiting: (() => void)[] = [];
  let queued = 0;
  return {
    get state() {
      return ledger.state;
    },
    now: () => ledger.now(),
    async submit(command, actor) {
      if (queued < most) queued++;
      else await new Promise<void>((resolve) => waiting.push(resolve));
      try {
        signal.throwIfAborted();
        return await ledger.submit(command, actor);
      } finally {
        const next = waiting.shift();
        if (next) next();
        else queued--;
      }
    },
  };
}
