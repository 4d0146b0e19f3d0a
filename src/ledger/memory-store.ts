import { MIB } from "../model/limits.js";
import { firstCursor, sameCursor, type Cursor } from "./cursor.js";
import { History } from "./history.js";
import {
  sizeOf,
  type Snapshot,
  type Standing,
  type Store,
  type StoredCommit,
  type StoredRecord,
} from "./store.js";

export const DEFAULT_HISTORY_BYTES = 256 * MIB;

/** A store that lasts as long as the process. */
export class MemoryStore implements Store {
  readonly historyBytes: number;
  readonly now: () => number;
  readonly #records = new Map<string, StoredRecord>();
  readonly #history: History<StoredCommit>;
  readonly #followers = new Set<(head: Cursor) => void>();
  readonly #notes = new Map<string, string>();
  #time = 0;

  constructor({ historyBytes = DEFAULT_HISTORY_BYTES, now = () => Date.now() } = {}) {
    this.historyBytes = historyBytes;
    this.now = now;
    this.#history = new History(firstCursor(), historyBytes);
  }

  snapshot(): Promise<Snapshot> {
    return Promise.resolve({
      head: this.#history.head,
      time: this.#time,
      records: [...this.#records.values()],
    });
  }

  append(after: Cursor, commits: readonly StoredCommit[]): Promise<boolean> {
    if (!sameCursor(after, this.#history.head)) {
      const last = commits.at(-1);
      return Promise.resolve(last !== undefined && this.#history.locate(last.cursor) === "kept");
    }
    for (const commit of commits) {
      for (const { kind, key, after: value } of commit.changes) {
        if (value === undefined) this.#records.delete(`${kind}/${key}`);
        else this.#records.set(`${kind}/${key}`, { kind, key, value });
      }
      this.#history.push(commit, sizeOf(commit));
      this.#time = commit.time;
    }
    if (commits.length > 0) for (const tell of this.#followers) tell(this.#history.head);
    return Promise.resolve(true);
  }

  locate(cursor: Cursor): Promise<Standing> {
    return Promise.resolve(this.#history.locate(cursor));
  }

  read(after: Cursor): ReturnType<Store["read"]> {
    return Promise.resolve(this.#history.read(after));
  }

  follow(onHead: (head: Cursor) => void, signal: AbortSignal): void {
    this.#followers.add(onHead);
    onHead(this.#history.head);
    signal.addEventListener("abort", () => this.#followers.delete(onHead));
  }

  putNote(key: string, text: string | undefined): Promise<void> {
    if (text === undefined) this.#notes.delete(key);
    else this.#notes.set(key, text);
    return Promise.resolve();
  }

  notes(): Promise<ReadonlyMap<string, string>> {
    return Promise.resolve(new Map(this.#notes));
  }
}
