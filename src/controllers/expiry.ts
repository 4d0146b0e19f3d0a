import { setTimeout } from "node:timers/promises";
import type { Ledger } from "../ledger/ledger.js";
import { SECOND } from "../model/limits.js";
import type { Log } from "../model/log.js";
import { messageOf } from "../model/refusal.js";
import { clusters } from "../quota/clusters.js";
import { expire, isExpiryDue } from "../quota/expiry.js";

/** Commits all that has fallen due. */
export async function runExpiry(ledger: Ledger): Promise<void> {
  for (const { id } of ledger.state.scan(clusters, [])) {
    while (isExpiryDue(ledger.state, id, ledger.now())) await ledger.submit(expire(id), "timer");
  }
}

export function startExpiry(ledger: Ledger, log: Log): { stop(): Promise<void> } {
  const stopped = new AbortController();
  const { signal } = stopped;
  const loop = (async () => {
    while (await setTimeout(SECOND, true, { signal }).catch(() => false)) {
      await runExpiry(ledger).catch((error: unknown) =>
        log.warn({ error: messageOf(error) }, "expiry failed"),
      );
    }
  })();
  return {
    stop() {
      stopped.abort();
      return loop;
    },
  };
}
