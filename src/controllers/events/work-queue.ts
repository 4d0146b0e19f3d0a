// The Events that wait to be written to one cluster.
import type { Term } from "../../ledger/lease.js";
import { MINUTE, SECOND } from "../../model/limits.js";
import type { Log } from "../../runtime/logging.js";
import { messageOf } from "../../model/refusal.js";
import type { Connection } from "../../sources/connections.js";
import { BackOff } from "../../runtime/back-off.js";
import { causeOf, hasStatus, retryAfterOf } from "../../apiserver/kube-error.js";
import type { Notice } from "./notices.js";
import { findObject, recordEvent } from "./recorder.js";
import type { Subject } from "./subjects.js";

/** One Event is written at most this often. Repeats in between add to its count. */
const REWRITE_AFTER = 30 * SECOND;
const WRITES_IN_A_ROUND = 5;
/** An Event that could not be written for this long is no longer news. */
const GIVE_UP_AFTER = 10 * MINUTE;
/** Quotas and machine groups are known to exist, but a caller can make up any number of NodePools. */
const MOST_POOLS = 200;
const RETRIES = { firstRetry: SECOND, longestRetry: 5 * MINUTE };
const REMEDY =
  '; allow "get", "create" and "patch" on "events", and "get" on "nodepools" in "karpenter.sh" and on Cluster API\'s machine groups, as the charts do';

interface Pending {
  readonly subject: Subject;
  readonly latest: Notice;
  readonly count: number;
  readonly firstTime: number;
}

export class WorkQueue {
  /** By the object and the reason, which is all that tells one Event from another. */
  readonly #pending = new Map<string, Pending>();
  readonly #notBefore = new Map<string, number>();
  readonly #backOff = new BackOff(RETRIES);
  readonly #logged = new Set<string>();
  #pools = 0;
  #pausedUntil = 0;

  constructor(
    private readonly term: Pick<Term, "state" | "now" | "signal">,
    private readonly log: Log,
  ) {}

  add(notice: Notice): void {
    const { subject, reason, time } = notice;
    const key = [subject.kind, subject.namespace, subject.name, reason].join("/");
    const earlier = this.#pending.get(key);
    if (!earlier && subject.kind === "NodePool") {
      if (this.#pools >= MOST_POOLS) return;
      this.#pools++;
    }
    const count = (earlier?.count ?? 0) + 1;
    this.#pending.set(key, { subject, latest: notice, count, firstTime: earlier?.firstTime ?? time });
  }

  /** Writes a few of the Events that are due, if the cluster is connected. Never throws. */
  async round(connection: Connection | undefined): Promise<void> {
    const now = this.term.now();
    for (const [key, time] of this.#notBefore) if (time <= now) this.#notBefore.delete(key);
    for (const [key, each] of this.#pending)
      if (each.latest.time + GIVE_UP_AFTER <= now) this.#done(key, each);
    if (!connection || now < this.#pausedUntil) return;

    // NodePools go last, so that made-up ones do not delay the Events of quotas.
    const isPool = ({ subject }: Pending) => Number(subject.kind === "NodePool");
    const due = [...this.#pending].filter(([key]) => !this.#notBefore.has(key));
    for (const [key, pending] of due
      .sort(([, a], [, b]) => isPool(a) - isPool(b))
      .slice(0, WRITES_IN_A_ROUND)) {
      this.#notBefore.set(key, now + REWRITE_AFTER);
      try {
        await this.#write(connection, pending);
        this.#done(key, pending);
        this.#backOff.reset();
      } catch (error) {
        this.#pausedUntil = this.term.now() + this.#backOff.next() + retryAfterOf(error);
        this.#sendToBack(key);
        this.#logIfNew(error);
        return;
      }
    }
  }

  async #write(connection: Connection, { subject, latest, count, firstTime }: Pending): Promise<void> {
    const object = await findObject(this.term.state, connection, subject);
    if (!object || this.term.signal.aborted) return;
    const [reason, message] = [latest.reason, latest.message(this.term.state)];
    await recordEvent(connection.client, object, {
      reason,
      message,
      count,
      firstTime,
      lastTime: latest.time,
    });
  }

  /** Notices that came during the write stay for the next one. */
  #done(key: string, written: Pending): void {
    const current = this.#pending.get(key) ?? written;
    this.#pending.delete(key);
    if (current.count > written.count)
      this.#pending.set(key, { ...current, count: current.count - written.count });
    else if (written.subject.kind === "NodePool") this.#pools--;
  }

  /** An Event that can never be written must not keep the others from their turn. */
  #sendToBack(key: string): void {
    const pending = this.#pending.get(key);
    this.#pending.delete(key);
    if (pending) this.#pending.set(key, pending);
  }

  /** Unlike LogOnce, it never repeats a message: if RBAC forbids only NodePools, failures and successes alternate. */
  #logIfNew(error: unknown): void {
    const message = `cannot write an Event: ${messageOf(error)}${hasStatus(error, 403) ? REMEDY : ""}`;
    if (this.#logged.has(message) || this.term.signal.aborted) return;
    this.#logged.add(message);
    this.log.warn(causeOf(error), message);
  }
}
