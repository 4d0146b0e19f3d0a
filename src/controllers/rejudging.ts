import type { Term } from "../ledger/lease.js";
import { SECOND } from "../model/limits.js";
import { messageOf } from "../model/refusal.js";
import { isRejudging, rejudgeSome } from "../quota/validity/rejudging.js";
import type { Log } from "../runtime/logging.js";
import { pause } from "../runtime/waiting.js";

/** Finishes the changes to validators that no call sees through: those of the file, and those of a replica that died. */
export async function keepRejudging(term: Term, log: Log): Promise<void> {
  do {
    try {
      while (isRejudging(term.state) && !term.signal.aborted) await term.submit(rejudgeSome, "timer");
    } catch (error) {
      log.warn({ cause: messageOf(error) }, "cannot have the quotas judged again");
    }
  } while (await pause(SECOND, term.signal));
}
