import { setImmediate, setTimeout } from "node:timers/promises";
import { LIMITS, SECOND } from "../model/limits.js";
import { LogOnce, type Log } from "../runtime/logging.js";
import type { Problem } from "../model/problem.js";
import type { Command, Schema } from "../model/records.js";
import { messageOf, Refusal } from "../model/refusal.js";
import { appendOnce } from "./append.js";
import { Batch, type Outcome } from "./batch.js";
import type { Commit } from "./commit.js";
import { nextCursor, type Cursor } from "./cursor.js";
import { LastHeard } from "./last-heard.js";
import { Replica } from "./replica.js";
import { snapshotOf, stateOf } from "./snapshot.js";
import type { State } from "./state.js";
import type { Store } from "./store.js";

/** Once a batch has run for this long, it goes out and the rest wait for the next. */
const BATCH_MS = 10;
const RETRY_MS = 200;
/** An urgent command that has waited this long keeps losing races, so other replicas are made to wait for it. */
const OVERDUE_AFTER = SECOND;
/** A node is admitted without a commit only from a state that was the store's latest this recently. */
const RECENT_FOR = 5 * SECOND;

interface Submission {
  readonly time: number;
  /** Runs the command, and returns the way to answer its caller if this batch is the one that counts. */
  run(batch: Batch, now: number): () => void;
  fail(error: unknown): void;
}

/** What it takes to change state: the ledger itself, or the lease holder's way to it. */
export type Writer = Pick<Ledger, "state" | "now" | "submit">;

/** Hears of this replica's own writes. It must not throw. */
export interface Listener {
  /** There are no commits if the commands changed nothing. */
  appended?(commits: readonly Commit[], milliseconds: number): void;
  failed?(): void;
}

/** The one way to change state. A single loop appends our commands and applies those of other replicas. */
export class Ledger extends Replica {
  readonly lastHeard = new LastHeard(this.store);
  readonly #waiting: Submission[] = [];
  readonly #urgent: Submission[] = [];
  readonly #listeners: Listener[] = [];
  readonly #closed = new AbortController();
  /** As the store last told us, until we have caught up with it. */
  #storeHead: Cursor | undefined;
  /** The head that an append named, until it is known whether that append landed. */
  #unconfirmed: Cursor | undefined;
  /** When we last sent an append that the store accepted. Our state has every commit from before then. */
  #confirmedTime = -Infinity;
  readonly #errors: LogOnce;
  /** Why the latest attempt to commit or catch up failed, if it did. */
  #failure: unknown;
  #loop: Promise<void> | undefined;

  private constructor(
    store: Store,
    schema: Schema,
    state: State,
    private readonly log: Log,
  ) {
    super(store, schema, state);
    this.#errors = new LogOnce(log);
  }

  static async open(store: Store, schema: Schema, log: Log): Promise<Ledger> {
    const ledger = new Ledger(store, schema, stateOf(schema, await store.snapshot()), log);
    const onHead = (head: Cursor) => {
      ledger.#storeHead = head;
      if (ledger.#isBehind()) ledger.#wake();
    };
    store.follow(onHead, ledger.#closed.signal, () => snapshotOf(schema, ledger.state));
    return ledger;
  }

  /** Settles only once the store has confirmed the state that the command saw, even if it threw or wrote nothing. */
  submit<Answer>(command: Command<Answer>, actor: string): Promise<Outcome<Answer>> {
    return this.#enqueue(this.#waiting, command, actor);
  }

  /** For the lease. The command goes before all that wait, in an append of its own, however many they are. */
  submitFirst<Answer>(command: Command<Answer>, actor: string): Promise<Outcome<Answer>> {
    return this.#enqueue(this.#urgent, command, actor);
  }

  /**
   * Whether the state is known to lack no commit that is older than 5 seconds. Merely hearing from the store does not
   * count, since a deposed primary goes on talking.
   */
  get isRecent(): boolean {
    const age = this.store.now() - this.#confirmedTime;
    return age >= 0 && age < RECENT_FOR;
  }

  /** Catches up with the store unless the state `isRecent`, and refuses if it cannot. */
  async requireRecent(): Promise<void> {
    if (!this.isRecent) await this.submit(() => undefined, "");
  }

  #enqueue<Answer>(queue: Submission[], command: Command<Answer>, actor: string): Promise<Outcome<Answer>> {
    return new Promise((resolve, reject) => {
      if (this.#closed.signal.aborted)
        throw new Refusal("SHUTTING_DOWN", "the service is stopping; try again");
      if (queue.length >= LIMITS.waitingCommands) {
        const message = `${LIMITS.waitingCommands} commands are waiting to commit, which is the limit; try again`;
        throw new Refusal("LEDGER_BUSY", message);
      }
      const run = (batch: Batch, now: number) => {
        try {
          const outcome = batch.run(command, actor, now);
          return () => resolve(outcome);
        } catch (error) {
          return () => submission.fail(error);
        }
      };
      const submission: Submission = { time: this.store.now(), run, fail: reject };
      queue.push(submission);
      this.#wake();
    });
  }

  /** What a command would do to the present state, or to another. Nothing is committed, and the cursor names nothing. */
  preview<Answer>(command: Command<Answer>, state = this.state): Outcome<Answer> {
    return new Batch(this.schema, state).run(command, "", this.now());
  }

  /** Why this replica cannot commit now, if it cannot. */
  async storeError(): Promise<string | undefined> {
    try {
      await this.store.locate(this.state.cursor);
    } catch (error) {
      return messageOf(error);
    }
    // A store that is out of memory, or has too few copies, still answers reads.
    return this.#failure instanceof Refusal ? this.#failure.message : undefined;
  }

  async storeRisks(): Promise<Problem[]> {
    return (await this.store.risks?.()) ?? [];
  }

  listen(listener: Listener): void {
    this.#listeners.push(listener);
  }

  /** Takes no more commands, and finishes those that wait. */
  async close(): Promise<void> {
    this.#closed.abort();
    await this.#loop;
  }

  #wake(): void {
    this.#loop ??= this.#work();
  }

  #isBehind(): boolean {
    const [head, ours] = [this.#storeHead, this.state.cursor];
    if (!head || this.#closed.signal.aborted) return false;
    return head.epoch !== ours.epoch || head.number > ours.number;
  }

  /** An announced head may be out of date, so forget it if catching up brings nothing new. */
  async #followHead(): Promise<void> {
    const [head, before] = [this.#storeHead, this.state];
    await this.catchUp();
    if (this.state === before && this.#storeHead === head) this.#storeHead = undefined;
  }

  async #work(): Promise<void> {
    do {
      // Lets I/O in, so that calls which arrive together go out together.
      await setImmediate();
      let queue = this.#urgent;
      try {
        if (this.#isBehind()) await this.#followHead();
        if (queue.length === 0) queue = this.#waiting;
        if (queue.length > 0)
          await (this.#unconfirmed === this.state.cursor ? this.#fence() : this.#commitSome(queue));
        this.#errors.reset();
        this.#failure = undefined;
      } catch (error) {
        this.#failure = error;
        this.#errors.write({ cause: messageOf(error) }, "cannot commit", messageOf(error));
        // An urgent command gets a try of its own, since a small append may pass where a large one has failed.
        for (const submission of [...queue.splice(0), ...this.#waiting.splice(0)]) submission.fail(error);
        for (const listener of this.#listeners) listener.failed?.();
        await setTimeout(RETRY_MS);
      }
    } while (this.#urgent.length > 0 || this.#waiting.length > 0 || this.#isBehind());
    this.#loop = undefined;
  }

  /**
   * Moves the head with an empty commit, so that an append which was given up on cannot land any more.
   * Otherwise it could undo a later command that had nothing to write.
   */
  async #fence(): Promise<void> {
    const head = this.state.cursor;
    const commit = { cursor: nextCursor(head), time: this.now(), actor: "fence", changes: [] };
    await appendOnce(this.store, head, [commit], this.#isOverdue());
    await this.catchUp();
  }

  #isOverdue(): boolean {
    return this.#urgent.some(({ time }) => this.store.now() - time >= OVERDUE_AFTER);
  }

  async #commitSome(queue: Submission[]): Promise<void> {
    const batch = new Batch(this.schema, this.state);
    const now = this.now();
    const deadline = performance.now() + BATCH_MS;
    const replies: (() => void)[] = [];
    for (const submission of queue) {
      replies.push(submission.run(batch, now));
      if (performance.now() > deadline) break;
    }

    if (batch.stored.length > 0) this.#unconfirmed = batch.base.cursor;
    const [sent, sentTime] = [performance.now(), this.store.now()];
    const appended = await appendOnce(this.store, batch.base.cursor, batch.stored, this.#isOverdue());
    this.#unconfirmed = undefined;
    if (appended) {
      queue.splice(0, replies.length);
      this.#confirmedTime = sentTime;
      this.publish(batch.state, batch.commits);
      for (const reply of replies) reply();
      for (const listener of this.#listeners) listener.appended?.(batch.commits, performance.now() - sent);
    } else {
      // Another replica was first. The commands go on waiting, and run again on what it wrote.
      await this.catchUp();
    }
  }
}
