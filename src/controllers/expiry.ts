import { expireScaleUps, overdueScaleUp } from "../fleet/cluster-api/scale-ups.js";
import type { Term } from "../ledger/lease.js";
import type { Writer } from "../ledger/ledger.js";
import { SECOND } from "../model/limits.js";
import type { Log } from "../runtime/logging.js";
import { messageOf } from "../model/refusal.js";
import { pause } from "../runtime/waiting.js";
import { clusters } from "../quota/clusters/clusters.js";
import { expire, isExpiryDue } from "../quota/reservations/expiry.js";

/** Commits all that has fallen due. */
export async function runExpiry(ledger: Writer): Promise<void> {
  if (overdueScaleUp(ledger.state)) await ledger.submit(expireScaleUps, "timer");
  for (const { id } of ledger.state.scan(clusters, [])) {
    while (isExpiryDue(ledger.state, id, ledger.now())) await ledger.submit(expire(id), "timer");
  }
}

export async function keepExpiring(term: Term, log: Log): Promise<void> {
  while (await pause(SECOND, term.signal)) {
    await runExpiry(term).catch((error: unknown) => log.warn({ cause: messageOf(error) }, "expiry failed"));
  }
}
