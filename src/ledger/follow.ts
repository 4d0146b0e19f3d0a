import { setImmediate } from "node:timers/promises";
import { Refusal } from "../model/refusal.js";
import type { Commit } from "./commit.js";
import type { Cursor } from "./cursor.js";
import type { Replica } from "./replica.js";

/** One reader's place in the history. It pulls commits, so a slow reader needs no queue and delays nobody. */
export class Follower {
  #cursor: Cursor;
  #bytesCommitted: number;
  /** How far it has dropped back from the nearest that it has been to the head. */
  #bytesLost = 0;

  /** Starts from now. */
  constructor(private readonly replica: Replica) {
    this.#cursor = replica.state.cursor;
    this.#bytesCommitted = replica.bytesCommitted;
  }

  /** Refuses unless every commit after the cursor is still known. */
  static async resume(replica: Replica, cursor: Cursor): Promise<Follower> {
    await replica.reach(cursor);
    await replica.commitsAfter(cursor);
    const follower = new Follower(replica);
    follower.#cursor = cursor;
    return follower;
  }

  get cursor(): Cursor {
    return this.#cursor;
  }

  /** The next few commits, or none once the time is up or the signal aborts. */
  async next(timeoutMs: number, signal: AbortSignal): Promise<readonly Commit[]> {
    this.#requireKeepingUp();
    // A long way to catch up must not keep other calls waiting.
    if (this.replica.state.cursor.id !== this.#cursor.id) await setImmediate();
    await this.replica.until((state) => state.cursor.id !== this.#cursor.id, timeoutMs, signal);
    const commits = await this.replica.commitsAfter(this.#cursor);
    this.#cursor = commits.at(-1)?.cursor ?? this.#cursor;
    this.#account(commits.reduce((sum, commit) => sum + commit.bytes, 0));
    return commits;
  }

  /** Cuts a reader off while most of the history is still behind it, so that it can resume. */
  #requireKeepingUp(): void {
    this.#account(0);
    const limit = Math.floor(this.replica.historyBytes / 4);
    if (this.#bytesLost > limit) {
      const message = `this reader fell more than ${limit} bytes behind; resume from its last cursor`;
      throw new Refusal("READER_TOO_SLOW", message);
    }
  }

  #account(bytesRead: number): void {
    const { bytesCommitted } = this.replica;
    this.#bytesLost = Math.max(0, this.#bytesLost + bytesCommitted - this.#bytesCommitted - bytesRead);
    this.#bytesCommitted = bytesCommitted;
  }
}
