import { readFileSync } from "node:fs";
import type { RedisAddress } from "../../ledger/redis/address.js";
import { Link } from "../../ledger/redis/link.js";
import { Keyspace } from "../../ledger/redis/scripts.js";
import {
  ENTRY_BYTES,
  INBOX,
  MOST_IN_INBOX,
  type Addition,
  type Entry,
  type Range,
  type Streams,
} from "../streams.js";

// The path goes up and down again so that it also works from the bundle, in dist/src/cli/chunks.
const scriptOf = (name: string) =>
  readFileSync(new URL(`../../archive/redis/${name}.lua`, import.meta.url), "utf8");
const [APPEND, TRIM] = [scriptOf("append"), scriptOf("trim")];

export interface RedisStreamsOptions {
  readonly address: RedisAddress;
  readonly prefix: string;
  readonly mostBytes: number;
  /** All that `append` may be given. */
  readonly streams: readonly string[];
}

/** It has a connection of its own, so that no commit queues behind a long read. */
export class RedisStreams implements Streams {
  readonly #link: Link;
  readonly #head: string;

  constructor(private readonly options: RedisStreamsOptions) {
    this.#link = new Link(options.address, new Keyspace(options.prefix, options.address.options.db ?? 0));
    this.#head = this.#key("checkpoint");
  }

  close(): void {
    this.#link.close();
  }

  async checkpoint(): ReturnType<Streams["checkpoint"]> {
    const [revision, value] = await this.#link.use(({ redis }) =>
      redis.hmgetBuffer(this.#head, "revision", "checkpoint"),
    );
    return { revision: Number(revision?.toString() ?? 0), value: value ?? undefined };
  }

  async append(
    revision: number,
    checkpoint: Buffer,
    additions: readonly Addition[],
    read = "",
  ): Promise<boolean> {
    const keys = [
      this.#head,
      ...[INBOX, ...additions.map(({ stream }) => stream)].map((each) => this.#key(each)),
    ];
    const args = additions.flatMap(({ time, value }) => [time, value, value.length + ENTRY_BYTES]);
    const appended = await this.#link.use(({ redis }) =>
      redis.eval(APPEND, keys.length, ...keys, revision, checkpoint, read, ...args),
    );
    if (appended === 0) return false;
    const keepFrom = new Map(additions.map(({ stream, keepFrom }) => [stream, keepFrom]));
    if (additions.length > 0) while (await this.#trim(this.options.mostBytes - checkpoint.length, keepFrom));
    return true;
  }

  /** Gives a quarter of what it holds back to a Redis that is full. False if it has nothing left. */
  async makeRoom(): Promise<boolean> {
    const bytes = Number(await this.#link.use(({ redis }) => redis.hget(this.#head, "bytes")));
    return this.#trim(bytes * 0.75, new Map());
  }

  async post(value: Buffer): Promise<void> {
    await this.#link.use(({ redis }) =>
      redis.xadd(this.#key(INBOX), "MAXLEN", MOST_IN_INBOX, "*", "notes", value),
    );
  }

  async read(stream: string, { from, count, after, backwards }: Range): Promise<Entry[]> {
    const [key, next] = [this.#key(stream), after && `(${after}`];
    const entries = await this.#link.use(({ redis }) =>
      backwards
        ? redis.xrevrangeBuffer(key, next ?? "+", from, "COUNT", count)
        : redis.xrangeBuffer(key, next ?? from, "+", "COUNT", count),
    );
    return entries.map(([id, [, value = Buffer.alloc(0)]]) => ({ id: id.toString(), value }));
  }

  async #trim(keepBytes: number, keepFrom: ReadonlyMap<string, number>): Promise<boolean> {
    const { streams } = this.options;
    const keys = [this.#head, ...streams.map((each) => this.#key(each))];
    const times = streams.map((each) => keepFrom.get(each) ?? 0);
    return (
      (await this.#link.use(({ redis }) =>
        redis.eval(TRIM, keys.length, ...keys, Math.max(0, keepBytes), ...times),
      )) !== 0
    );
  }

  #key(name: string): string {
    return `{${this.options.prefix}}:archive:${name}`;
  }
}
