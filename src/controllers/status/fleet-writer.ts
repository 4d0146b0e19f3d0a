import { causeOf, hasStatus, ignoreStatus } from "../../apiserver/kube-error.js";
import { fleetStatusOf, type StoredFleetQuota } from "../../kube/fleet-quota-status.js";
import { conditionOf, statusPatch } from "../../kube/quota-status.js";
import type { Term } from "../../ledger/lease.js";
import { equal } from "../../model/equal.js";
import { SECOND } from "../../model/limits.js";
import { messageOf } from "../../model/refusal.js";
import { LogOnce, type Log } from "../../runtime/logging.js";
import type { Connection } from "../../sources/connections.js";

/** Every node of the fleet changes the usage. A write that fails waits as long, so no other back-off is needed. */
const WRITE_EVERY = 10 * SECOND;
const REMEDY = '; allow the verb "patch" on "fleetquotas/status" in the group "quorate.dev"';

/** Writes the status of the hub's FleetQuotas. */
export class FleetStatusWriter {
  /** The objects that were written lately, by uid, with the time when each may be written again. */
  readonly #resting = new Map<string, number>();
  readonly #errors: LogOnce;

  constructor(
    private readonly connection: Connection,
    private readonly term: Term,
    log: Log,
  ) {
    this.#errors = new LogOnce(log);
  }

  /** Never throws. */
  async round(): Promise<void> {
    const { connection, term } = this;
    for (const [uid, until] of this.#resting) if (until <= term.now()) this.#resting.delete(uid);
    for (const stored of [...connection.fleetQuotas.values()]) {
      if (this.#resting.has(stored.uid) || term.signal.aborted) continue;
      try {
        await this.#reconcile(stored);
      } catch (error) {
        const message = `cannot write a FleetQuota's status: ${messageOf(error)}`;
        this.#errors.write(causeOf(error), hasStatus(error, 403) ? message + REMEDY : message);
      }
    }
  }

  async #reconcile(stored: StoredFleetQuota): Promise<void> {
    const wanted = fleetStatusOf(this.term.state, stored);
    if (!wanted || equal(wanted, { report: stored.condition?.report, figures: stored.figures })) return;

    const now = this.term.now();
    this.#resting.set(stored.uid, now + WRITE_EVERY);
    const condition = conditionOf(wanted.report, [stored.condition], now);
    const { path, object } = statusPatch(stored, condition, wanted.figures);
    await this.connection.client.apply(path, object).catch(ignoreStatus(404, 409));
    this.#errors.reset();
  }
}
