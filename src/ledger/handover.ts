// Moves the lease from a holder that cannot reach the hub to a replica that can. Both go by the same probe, so when
// every replica fails it, or passes it, the lease stays where it is.
import { SECOND } from "../model/limits.js";
import type { Log } from "../runtime/logging.js";
import { pause } from "../runtime/waiting.js";
import { leaseIn, leases, type Lease } from "./lease-record.js";
import type { Ledger } from "./ledger.js";

const PROBE_EVERY = 3 * SECOND;
export const PROBE_TIMEOUT = 5 * SECOND;
const CUT_OFF_AFTER = 15 * SECOND;
/** When the hub comes back for all, this gives the holder time to notice before another replica steps in. */
const STEP_IN_AFTER = PROBE_TIMEOUT + PROBE_EVERY + SECOND;

/** Why this replica cannot reach the hub, or undefined if it can. It answers within `PROBE_TIMEOUT`. */
export type Probe = (signal: AbortSignal) => Promise<string | undefined>;

export class Handover {
  /** What the latest probes have all found. */
  #streak: { readonly term: number; readonly reached: boolean; readonly since: number } | undefined;

  constructor(
    private readonly ledger: Ledger,
    private readonly name: string,
    private readonly probe: Probe,
    private readonly log: Log,
  ) {}

  async run(signal: AbortSignal): Promise<void> {
    // The ledger has already logged a commit that failed.
    while (await pause(PROBE_EVERY, signal)) await this.look(signal).catch(() => undefined);
  }

  async look(signal: AbortSignal): Promise<void> {
    const { ledger, name, log } = this;
    const lease = leaseIn(ledger.state, ledger);
    if (!lease || (lease.holder !== name && !lease.cutOff)) {
      this.#streak = undefined;
      return;
    }

    const { term } = lease;
    const cause = await this.probe(signal);
    if (signal.aborted) return;
    const reached = cause === undefined;
    if (this.#streak?.term !== term || this.#streak.reached !== reached)
      this.#streak = { term, reached, since: ledger.now() };
    const lasted = ledger.now() - this.#streak.since;

    if (lease.holder !== name) {
      if (!reached || lasted < STEP_IN_AFTER) return;
      log.info(
        { holder: lease.holder },
        "the lease holder cannot reach the hub, so this replica asks for the lease",
      );
      await this.#amend(term, ({ cutOff, successor = name }) => (cutOff ? { successor } : {}));
    } else if (lease.cutOff && reached) {
      log.info({}, "reached the hub again");
      await this.#amend(term, () => ({ cutOff: undefined }));
    } else if (!lease.cutOff && !reached && lasted >= CUT_OFF_AFTER) {
      log.warn({ cause }, "cannot reach the hub, so the lease is offered to a replica that can");
      await this.#amend(term, () => ({ cutOff: true }));
    }
  }

  async #amend(term: number, changesTo: (lease: Lease) => Partial<Lease>): Promise<void> {
    await this.ledger.submit((draft) => {
      const lease = leaseIn(draft, this.ledger);
      if (lease?.term === term) draft.put(leases, { ...lease, ...changesTo(lease) });
    }, "lease");
  }
}
