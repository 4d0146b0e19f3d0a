/** Entries sort by their id, which is Redis's "MILLISECONDS-SEQUENCE". */
export interface Entry {
  readonly id: string;
  readonly value: Buffer;
}

export interface Addition {
  readonly stream: string;
  /** For its id. If the stream has a later entry, that one's time is used. */
  readonly time: number;
  readonly value: Buffer;
  /** The stream's entries from before this time go. */
  readonly keepFrom: number;
}

export interface Range {
  /** The time of the oldest entry that is wanted. */
  readonly from: number;
  readonly count: number;
  /** Go on after the entry with this id. */
  readonly after?: string;
  readonly backwards?: boolean;
}

/** Where history is kept: some streams and one checkpoint, under a limit on their size. It never looks into a value. */
export interface Streams {
  /** The revision is 0 until there is one. */
  checkpoint(): Promise<{ readonly revision: number; readonly value?: Buffer }>;

  /**
   * Does all or nothing. It does nothing, and gives false, if the checkpoint's revision is another, which shuts out a
   * former lease holder. It then drops the oldest entries of all streams, until they fit.
   */
  append(
    revision: number,
    checkpoint: Buffer,
    additions: readonly Addition[],
    read: string | undefined,
  ): Promise<boolean>;

  /** Adds to the stream INBOX, which `append` empties up to the id that has been `read`. Its oldest go when it is full. */
  post(value: Buffer): Promise<void>;

  read(stream: string, range: Range): Promise<Entry[]>;
}

export const INBOX = "inbox";
export const MOST_IN_INBOX = 1000;

/** About what an entry takes beside its value. */
export const ENTRY_BYTES = 32;

export function timeOf({ id }: Pick<Entry, "id">): number {
  return Number.parseInt(id);
}
