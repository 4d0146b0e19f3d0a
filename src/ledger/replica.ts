import { MIB, SECOND } from "../model/limits.js";
import type { Schema } from "../model/records.js";
import { storeUnavailable } from "./append.js";
import { decodeCommit, type Commit } from "./commit.js";
import { NotUnderstood, requireUnderstood } from "./compatibility.js";
import { isBefore, outOfRange, sameHistory, type Cursor } from "./cursor.js";
import { History } from "./history.js";
import { stateOf } from "./snapshot.js";
import type { State } from "./state.js";
import type { Store } from "./store.js";

/** Feed readers that are no further behind than this share decoded commits and leave the store alone. */
const RECENT_BYTES = 8 * MIB;
const CATCH_UP_WITHIN = 5 * SECOND;

/** This process's copy of the store: the present state, and the way to earlier and later ones. */
export class Replica {
  #state: State;
  #recent: History<Commit>;
  #bytesCommitted = 0;
  #whyOutdated: string | undefined;
  readonly #waiters = new Set<() => void>();

  protected constructor(
    protected readonly store: Store,
    protected readonly schema: Schema,
    state: State,
  ) {
    this.#state = state;
    this.#recent = this.#historyFrom(state);
  }

  get state(): State {
    return this.#state;
  }

  /** Increases with every commit, so that a reader can tell how far it has fallen behind. */
  get bytesCommitted(): number {
    return this.#bytesCommitted;
  }

  /** Set once this replica has met a record that only a newer release can read. It never gets past that commit. */
  get whyOutdated(): string | undefined {
    return this.#whyOutdated;
  }

  get historyBytes(): number {
    return this.store.historyBytes;
  }

  /** The store's clock, but never earlier than the last commit. */
  now(): number {
    return Math.max(this.store.now(), this.#state.time);
  }

  /** The first state that passes `test`, or the present one once the time is up or the signal aborts. */
  until(test: (state: State) => boolean, timeoutMs: number, signal?: AbortSignal): Promise<State> {
    if (timeoutMs <= 0 || signal?.aborted || test(this.#state)) return Promise.resolve(this.#state);
    return new Promise((resolve) => {
      const finish = () => {
        clearTimeout(timer);
        signal?.removeEventListener("abort", finish);
        this.#waiters.delete(waiter);
        resolve(this.#state);
      };
      const waiter = () => {
        if (test(this.#state)) finish();
      };
      const timer = setTimeout(finish, timeoutMs);
      signal?.addEventListener("abort", finish);
      this.#waiters.add(waiter);
    });
  }

  /** A state that includes the commit that `cursor` names. */
  async reach(cursor: Cursor): Promise<State> {
    const ours = this.#state.cursor;
    if (!sameHistory(cursor, ours)) throw outOfRange(cursor, "unknown");
    const nearby = this.#recent.locate(cursor);
    // Within an epoch nothing is lost, so an old cursor needs no word from the store, which may be away.
    if (nearby === "kept" || (nearby === "trimmed" && cursor.epoch === ours.epoch)) return this.#state;
    const standing = await this.#ask(this.store.locate(cursor));
    if (standing === "unknown") throw outOfRange(cursor, standing);

    const reached = (state: State) => !isBefore(state.cursor, cursor);
    const state = await this.until(reached, CATCH_UP_WITHIN);
    if (!reached(state)) throw storeUnavailable("this replica cannot catch up with it");
    return state;
  }

  /** The next few commits after a cursor that has been reached, up to the present state at most. */
  async commitsAfter(cursor: Cursor): Promise<readonly Commit[]> {
    const recent = this.#recent.read(cursor);
    if (typeof recent !== "string") return recent;
    const stored = await this.#ask(this.store.read(cursor));
    if (typeof stored === "string") throw outOfRange(cursor, stored);
    return stored
      .filter((commit) => !isBefore(this.#state.cursor, commit.cursor))
      .map((commit) => decodeCommit(this.schema, commit));
  }

  /** Applies what others have appended. */
  protected async catchUp(): Promise<void> {
    try {
      if (this.#whyOutdated === undefined) await this.#applyNext();
    } catch (error) {
      if (!(error instanceof NotUnderstood)) throw error;
      this.#whyOutdated = error.message;
      for (const waiter of this.#waiters) waiter();
    }
    if (this.#whyOutdated !== undefined) throw storeUnavailable(this.#whyOutdated);
  }

  async #applyNext(): Promise<void> {
    const stored = await this.#ask(this.store.read(this.#state.cursor));
    if (typeof stored === "string") return this.#reload();
    for (const { kind, after } of stored.flatMap((commit) => commit.changes))
      requireUnderstood(this.schema, kind, after);
    const commits = stored.map((commit) => decodeCommit(this.schema, commit));
    const last = commits.at(-1);
    if (!last) return;
    const draft = this.#state.draft();
    for (const { table, key, after } of commits.flatMap((commit) => commit.changes))
      draft.write(table, key, after);
    this.publish(draft.finish(last.cursor, last.time), commits);
  }

  protected publish(state: State, commits: readonly Commit[]): void {
    if (state === this.#state) return;
    this.#state = state;
    for (const commit of commits) {
      this.#recent.push(commit, commit.bytes);
      this.#bytesCommitted += commit.bytes;
    }
    for (const waiter of this.#waiters) waiter();
  }

  async #reload(): Promise<void> {
    const snapshot = await this.#ask(this.store.snapshot());
    const { cursor } = this.#state;
    // The store is behind us. Keep our state, which may be the only copy, until it is restored or a new epoch begins.
    if (snapshot.head.epoch === cursor.epoch && isBefore(snapshot.head, cursor)) {
      throw storeUnavailable("it has lost commits");
    }
    const state = stateOf(this.schema, snapshot);
    this.#recent = this.#historyFrom(state);
    this.publish(state, []);
  }

  #historyFrom(state: State): History<Commit> {
    return new History(state.cursor, Math.min(RECENT_BYTES, this.store.historyBytes));
  }

  #ask<T>(answer: Promise<T>): Promise<T> {
    return answer.catch((error: unknown) => Promise.reject(storeUnavailable(error)));
  }
}
