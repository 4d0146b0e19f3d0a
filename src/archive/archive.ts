// How history is laid out in streams. Every value is deflated JSON.
import { hash } from "node:crypto";
import { promisify } from "node:util";
import { deflateRaw, inflateRaw } from "node:zlib";
import { SERIES, type Checkpoint, type Instalment, type Period, type Series } from "../history/chronicle.js";
import type { Event } from "../history/events.js";
import { HOURLY, startOf, type Row } from "../history/rows.js";
import { groupBy } from "../model/grouping.js";
import type { Notes } from "../model/notes.js";
import { INBOX, timeOf, type Addition, type Entry, type Streams } from "./streams.js";

/** A period's rows are spread over this many streams, so that one quota can be read without all the others. */
const SHARDS = 16;
const EVENTS = "events";
const EVENTS_IN_AN_ENTRY = 100;
const ENTRIES_IN_A_READ = 100;

const shardsOf = (series: Series) => Array.from({ length: SHARDS }, (_, shard) => `${series}:${shard}`);
const shardOf = (series: Series, cluster: string, key: string) =>
  `${series}:${hash("sha1", `${cluster} ${key}`, "buffer").readUInt8() % SHARDS}`;

export const ALL_STREAMS = [EVENTS, ...(Object.keys(SERIES) as Series[]).flatMap(shardsOf)];

/** Both run in the thread pool. */
const pack = (value: unknown) => promisify(deflateRaw)(JSON.stringify(value));
const unpack = async <T>(bytes: Buffer) => JSON.parse((await promisify(inflateRaw)(bytes)).toString()) as T;

export interface Saved extends Checkpoint {
  readonly revision: number;
  /** That of the last commit that it accounts for. */
  readonly cursor: string;
}

export interface Inbox {
  readonly notes: Notes[];
  readonly lastId?: string;
}

export class Archive {
  constructor(private readonly streams: Streams) {}

  async checkpoint(): Promise<Saved | undefined> {
    const { revision, value } = await this.streams.checkpoint();
    return value && { ...(await unpack<Omit<Saved, "revision">>(value)), revision };
  }

  /** False if another checkpoint than `revision` is stored. */
  async save(
    revision: number,
    cursor: string,
    { checkpoint, periods, events }: Instalment,
    { lastId }: Inbox,
  ): Promise<boolean> {
    const additions: Addition[] = [];
    const add = async (stream: string, time: number, items: readonly unknown[], keptFor: number) =>
      additions.push({ stream, time, value: await pack(items), keepFrom: time - keptFor });
    for (const { series, startTime, rows } of periods)
      for (const [stream, some] of groupBy(rows, ({ names, key }) => shardOf(series, names[0] ?? "", key)))
        await add(stream, startTime, some, SERIES[series].step.keptFor);
    for (let at = 0; at < events.length; at += EVENTS_IN_AN_ENTRY)
      await add(
        EVENTS,
        Math.ceil(checkpoint.time),
        events.slice(at, at + EVENTS_IN_AN_ENTRY),
        HOURLY.keptFor,
      );
    return this.streams.append(revision, await pack({ ...checkpoint, cursor }), additions, lastId);
  }

  async post(notes: Notes): Promise<void> {
    await this.streams.post(await pack(notes));
  }

  async inbox(): Promise<Inbox> {
    const entries = await this.streams.read(INBOX, { from: 0, count: ENTRIES_IN_A_READ });
    return {
      notes: await Promise.all(entries.map(({ value }) => unpack<Notes>(value))),
      lastId: entries.at(-1)?.id,
    };
  }

  /**
   * The periods from `from` up to a checkpoint, each in several parts. The parts with any one row come oldest first.
   * With `only`, it reads just the streams that may have that row.
   */
  async *periods(
    saved: Checkpoint,
    series: Series,
    from: number,
    only?: { readonly names: readonly string[]; readonly key: string },
  ): AsyncGenerator<Omit<Period, "series">> {
    const openSince = startOf(saved.time, SERIES[series].step);
    for (const stream of only
      ? new Set(only.names.map((name) => shardOf(series, name, only.key)))
      : shardsOf(series)) {
      for await (const entry of this.#entries(stream, from))
        if (timeOf(entry) < openSince)
          yield { startTime: timeOf(entry), rows: await unpack<Row[]>(entry.value) };
    }
    if (openSince >= from) yield { startTime: openSince, rows: saved.open[series] };
  }

  /** The events that were recorded from `from` on, latest first, in batches. It goes on `after` the id of one. */
  async *events(from: number, after?: string): AsyncGenerator<{ id: string; events: Event[] }> {
    for await (const { id, value } of this.#entries(EVENTS, from, true, after))
      yield { id, events: (await unpack<Event[]>(value)).reverse() };
  }

  async *#entries(stream: string, from: number, backwards = false, after?: string): AsyncGenerator<Entry> {
    for (;;) {
      const entries = await this.streams.read(stream, { from, count: ENTRIES_IN_A_READ, after, backwards });
      yield* entries;
      if (entries.length < ENTRIES_IN_A_READ) return;
      after = entries.at(-1)?.id;
    }
  }
}
