import { setImmediate, setTimeout } from "node:timers/promises";
import { LIMITS } from "../model/limits.js";
import type { Log } from "../model/log.js";
import type { Command, Schema } from "../model/records.js";
import { messageOf, Refusal } from "../model/refusal.js";
import { appendOnce } from "./append.js";
import { Batch, type Outcome } from "./batch.js";
import type { Cursor } from "./cursor.js";
import { loadState, Replica } from "./replica.js";
import type { State } from "./state.js";
import type { Store } from "./store.js";

/** Once a batch has run for this long, it goes out and the rest wait for the next. */
const BATCH_MS = 10;
const RETRY_MS = 200;

interface Submission {
  /** Runs the command, and returns the way to answer its caller if this batch is the one that counts. */
  run(batch: Batch, now: number): () => void;
  fail(error: unknown): void;
}

/** The one way to change state. A single loop appends our commands and applies those of other replicas. */
export class Ledger extends Replica {
  readonly #waiting: Submission[] = [];
  readonly #closed = new AbortController();
  #storeHead: Cursor;
  #loop: Promise<void> | undefined;

  private constructor(
    store: Store,
    schema: Schema,
    state: State,
    private readonly log: Log,
  ) {
    super(store, schema, state);
    this.#storeHead = state.cursor;
  }

  static async open(store: Store, schema: Schema, log: Log): Promise<Ledger> {
    const ledger = new Ledger(store, schema, await loadState(store, schema), log);
    store.follow((head) => {
      ledger.#storeHead = head;
      ledger.#wake();
    }, ledger.#closed.signal);
    // For what was appended between the snapshot and the start of following.
    await ledger.submit(() => undefined, "");
    return ledger;
  }

  /** Settles only once the store has confirmed the state that the command saw, even if it threw or wrote nothing. */
  submit<Answer>(command: Command<Answer>, actor: string): Promise<Outcome<Answer>> {
    return new Promise((resolve, reject) => {
      if (this.#closed.signal.aborted)
        throw new Refusal("SHUTTING_DOWN", "the service is stopping; try again");
      if (this.#waiting.length >= LIMITS.waitingCommands) {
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
      const submission: Submission = { run, fail: reject };
      this.#waiting.push(submission);
      this.#wake();
    });
  }

  /** What a command would do to the present state. Nothing is committed, and the cursor names nothing. */
  preview<Answer>(command: Command<Answer>): Outcome<Answer> {
    return new Batch(this.schema, this.state).run(command, "", this.now());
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
    return this.#storeHead.number > this.state.cursor.number && !this.#closed.signal.aborted;
  }

  async #work(): Promise<void> {
    do {
      // Lets I/O in, so that calls which arrive together go out together.
      await setImmediate();
      try {
        if (this.#isBehind()) await this.catchUp();
        if (this.#waiting.length > 0) await this.#commitSome();
      } catch (error) {
        this.log.warn({ error: messageOf(error) }, "cannot reach the store");
        for (const submission of this.#waiting.splice(0)) submission.fail(error);
        await setTimeout(RETRY_MS);
      }
    } while (this.#waiting.length > 0 || this.#isBehind());
    this.#loop = undefined;
  }

  async #commitSome(): Promise<void> {
    const batch = new Batch(this.schema, this.state);
    const now = this.now();
    const deadline = performance.now() + BATCH_MS;
    const replies: (() => void)[] = [];
    for (const submission of this.#waiting) {
      replies.push(submission.run(batch, now));
      if (performance.now() > deadline) break;
    }

    if (await appendOnce(this.store, batch.base.cursor, batch.stored)) {
      this.#waiting.splice(0, replies.length);
      this.publish(batch.state, batch.commits);
      for (const reply of replies) reply();
    } else {
      // Another replica was first. The commands go on waiting, and run again on what it wrote.
      await this.catchUp();
    }
  }
}
