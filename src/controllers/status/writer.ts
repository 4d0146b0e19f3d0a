import {
  conditionOf,
  reportOn,
  statusPatch,
  type OwnCondition,
  type StoredQuota,
} from "../../kube/quota-status.js";
import type { Term } from "../../ledger/lease.js";
import type { State } from "../../ledger/state.js";
import { equal } from "../../model/equal.js";
import { MINUTE, SECOND } from "../../model/limits.js";
import { LogOnce, type Log } from "../../runtime/logging.js";
import { messageOf } from "../../model/refusal.js";
import type { ClusterId } from "../../quota/clusters/clusters.js";
import { findQuota, quotas } from "../../quota/validity/quotas.js";
import type { Connection } from "../../sources/connections.js";
import { BackOff } from "../../runtime/back-off.js";
import { causeOf, hasStatus, retryAfterOf } from "../../apiserver/kube-error.js";

const RETRIES = { firstRetry: SECOND / 2, longestRetry: MINUTE };
/** If something undoes our condition within this time, we back off before writing it again. */
const CONTESTED_FOR = 5 * MINUTE;
const REMEDY = '; allow the verb "patch" on "capacityquotas/status" in the group "autoscaling.x-k8s.io"';

/** Our last try at one object. */
interface Attempt {
  /** The resourceVersion that our write has used up. There is nothing to do until the informer shows a newer one. */
  readonly writtenVersion: string | undefined;
  readonly condition: OwnCondition;
  /** The same report is not sent again before this. */
  readonly notBefore: number;
  readonly backOff: BackOff;
}

/** Writes our condition on one cluster's quotas. */
export class StatusWriter {
  readonly #attempts = new Map<string, Attempt>();
  /** What was looked at when nothing was left to do. */
  #settled: { state: State; version: number } | undefined;
  /** For faults of the whole cluster, which every quota would run into. */
  readonly #backOff = new BackOff(RETRIES);
  #notBefore = 0;
  readonly #errors: LogOnce;

  constructor(
    private readonly cluster: ClusterId,
    private readonly connection: Connection,
    private readonly term: Term,
    log: Log,
  ) {
    this.#errors = new LogOnce(log);
  }

  isDue(): boolean {
    if (this.#settled?.version !== this.connection.quotas.version) return this.term.now() >= this.#notBefore;
    if (this.term.state.differsFrom(this.#settled.state, quotas)) return true;
    // Move on to the new state, or an idle cluster would keep the old one in memory.
    this.#settled.state = this.term.state;
    return false;
  }

  /** Never throws. */
  async round(): Promise<void> {
    const seen = { state: this.term.state, version: this.connection.quotas.version };
    const objects = [...this.connection.quotas.values()];
    const uids = new Set(objects.map(({ uid }) => uid));
    for (const uid of this.#attempts.keys()) if (!uids.has(uid)) this.#attempts.delete(uid);

    this.#settled = undefined;
    try {
      let isSettled = true;
      for (const stored of objects) if (!(await this.#reconcile(stored))) isSettled = false;
      if (isSettled) this.#settled = seen;
    } catch (error) {
      this.#notBefore = this.term.now() + this.#backOff.next() + retryAfterOf(error);
      this.#logError(error);
    }
  }

  /** False if it must be looked at again, even though nothing changes. */
  async #reconcile(stored: StoredQuota): Promise<boolean> {
    const quota = findQuota(this.term.state, this.cluster, stored.name);
    const report = quota && reportOn(quota, stored);
    const last = this.#attempts.get(stored.uid);
    if (!report || equal(report, stored.condition?.report)) return true;
    if (last?.writtenVersion === stored.resourceVersion || this.term.signal.aborted) return true;

    const now = this.term.now();
    const isRepeat = last && equal(report, last.condition.report) && now < last.notBefore + CONTESTED_FOR;
    if (isRepeat && now < last.notBefore) return false;
    const backOff = isRepeat ? last.backOff : new BackOff(RETRIES);
    const condition = conditionOf(report, [stored.condition, last?.condition], now);
    const attempt = { writtenVersion: undefined, condition, notBefore: now + backOff.next(), backOff };
    this.#attempts.set(stored.uid, attempt);

    const isWritten = await this.#write(stored, condition);
    if (isWritten) this.#attempts.set(stored.uid, { ...attempt, writtenVersion: stored.resourceVersion });
    return isWritten;
  }

  /** Says whether the object has moved on from this version. Throws for a fault that is not this object's own. */
  async #write(stored: StoredQuota, condition: OwnCondition): Promise<boolean> {
    const { path, object } = statusPatch(stored, condition);
    try {
      await this.connection.client.apply(path, object);
      this.#backOff.reset();
      this.#errors.reset();
      return true;
    } catch (error) {
      if (hasStatus(error, 404, 409)) return true;
      if (!hasStatus(error, 400, 422)) throw error;
      this.#logError(error);
      return false;
    }
  }

  #logError(error: unknown): void {
    const message = `cannot write a quota's status: ${messageOf(error)}${hasStatus(error, 403) ? REMEDY : ""}`;
    if (!this.term.signal.aborted) this.#errors.write(causeOf(error), message);
  }
}
