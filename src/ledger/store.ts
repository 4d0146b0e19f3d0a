import type { Problem } from "../model/problem.js";
import type { Cursor } from "./cursor.js";

/** Values are JSON text, which a store never looks into. */
export interface StoredChange {
  readonly kind: string;
  readonly key: string;
  readonly before: string | undefined;
  readonly after: string | undefined;
}

export interface StoredCommit {
  readonly cursor: Cursor;
  readonly time: number;
  readonly actor: string;
  readonly changes: readonly StoredChange[];
}

export interface StoredRecord {
  readonly kind: string;
  readonly key: string;
  readonly value: string;
}

export interface Snapshot {
  readonly head: Cursor;
  /** The time of the head commit. */
  readonly time: number;
  readonly records: Iterable<StoredRecord>;
}

/** Where a cursor stands: in the history that is kept, before it, or nowhere in it. */
export type Standing = "kept" | "trimmed" | "unknown";

/** Keeps the records and the latest commits. `test/ledger/store-contract.ts` tests every store against this. */
export interface Store {
  /** About how many bytes of commits are kept. The newest always is. */
  readonly historyBytes: number;

  /** The clock that all replicas go by, in milliseconds since 1970. */
  now(): number;

  snapshot(): Promise<Snapshot>;

  /**
   * Appends all the commits if the head is `after` and no other replica has the turn, and otherwise none.
   * With no commits it only compares. If it throws, the append may have happened, or may yet; sent again,
   * it is also true if these very commits are in the history that is kept. An append that `isOverdue` is given a
   * longer turn, so that it gets through however slow its replica is.
   */
  append(after: Cursor, commits: readonly StoredCommit[], isOverdue?: boolean): Promise<boolean>;

  locate(cursor: Cursor): Promise<Standing>;

  /** The next few commits after a cursor that is kept; none only at the head. */
  read(after: Cursor): Promise<readonly StoredCommit[] | Exclude<Standing, "kept">>;

  /**
   * Tells of the head, soon and then after appends, ours and others', until the signal aborts. `ownCopy`
   * gives the follower's own copy, for a store that has lost commits to take them back from.
   */
  follow(onHead: (head: Cursor) => void, signal: AbortSignal, ownCopy: () => Snapshot): void;

  /** Notes are texts that replicas share outside of any commit. They may be lost. No text removes the note. */
  putNote(key: string, text: string | undefined): Promise<void>;

  notes(): Promise<ReadonlyMap<string, string>>;

  /** Its server's present settings under which the ledger may be lost. */
  risks?(): Promise<Problem[]>;
}

const BYTES_AROUND_A_CHANGE = 64;

/** About what a commit takes to keep. */
export function sizeOf({ changes }: StoredCommit): number {
  return changes.reduce(
    (sum, { key, before = "", after = "" }) =>
      sum + BYTES_AROUND_A_CHANGE + key.length + before.length + after.length,
    BYTES_AROUND_A_CHANGE,
  );
}
