import {
  ENTRY_BYTES,
  INBOX,
  MOST_IN_INBOX,
  timeOf,
  type Addition,
  type Entry,
  type Range,
  type Streams,
} from "./streams.js";

const sequenceOf = (id: string) => Number(id.split("-")[1]);

/** Streams that last as long as the process. */
export class MemoryStreams implements Streams {
  readonly #streams = new Map<string, Entry[]>();
  #inbox: Entry[] = [];
  #checkpoint: { revision: number; value?: Buffer } = { revision: 0 };
  /** It rises over all streams, so it alone orders the entries of one. */
  #sequence = 0;
  #bytes = 0;

  constructor(private readonly mostBytes: number) {}

  checkpoint(): ReturnType<Streams["checkpoint"]> {
    return Promise.resolve(this.#checkpoint);
  }

  append(revision: number, value: Buffer, additions: readonly Addition[], read?: string): Promise<boolean> {
    if (revision !== this.#checkpoint.revision) return Promise.resolve(false);
    this.#checkpoint = { revision: revision + 1, value };
    if (read) this.#inbox = this.#inbox.filter(({ id }) => sequenceOf(id) > sequenceOf(read));
    for (const { stream, time, value, keepFrom } of additions) {
      const entries = this.#streams.get(stream) ?? [];
      this.#streams.set(stream, entries);
      entries.push({
        id: `${Math.max(time, timeOf(entries.at(-1) ?? { id: "0" }))}-${++this.#sequence}`,
        value,
      });
      this.#bytes += value.length + ENTRY_BYTES;
      while (entries[0] && timeOf(entries[0]) < keepFrom) this.#dropFirst(entries);
    }
    while (this.#bytes > 0 && this.#bytes + value.length > this.mostBytes) {
      const oldestOf = (entries: Entry[]) => (entries[0] ? timeOf(entries[0]) : Infinity);
      this.#dropFirst([...this.#streams.values()].reduce((a, b) => (oldestOf(b) < oldestOf(a) ? b : a)));
    }
    return Promise.resolve(true);
  }

  post(value: Buffer): Promise<void> {
    this.#inbox = [...this.#inbox, { id: `0-${++this.#sequence}`, value }].slice(-MOST_IN_INBOX);
    return Promise.resolve();
  }

  read(stream: string, { from, count, after, backwards }: Range): Promise<Entry[]> {
    const isNext = (id: string) => !after || (sequenceOf(id) - sequenceOf(after)) * (backwards ? -1 : 1) > 0;
    const all = stream === INBOX ? this.#inbox : (this.#streams.get(stream) ?? []);
    const found = all.filter((entry) => timeOf(entry) >= from && isNext(entry.id));
    return Promise.resolve((backwards ? found.reverse() : found).slice(0, count));
  }

  #dropFirst(entries: Entry[]): void {
    this.#bytes -= (entries.shift()?.value.length ?? 0) + ENTRY_BYTES;
  }
}
