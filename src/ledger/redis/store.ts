import { randomUUID } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { MIB } from "../../model/limits.js";
import type { Problem } from "../../model/problem.js";
import type { Log } from "../../runtime/logging.js";
import { Refusal } from "../../model/refusal.js";
import { formatCursor, parseCursor, type Cursor } from "../cursor.js";
import type { Snapshot, Standing, Store, StoredCommit, StoredRecord } from "../store.js";
import type { RedisAddress } from "./address.js";
import { fieldOf, formatCommit, isRecordField, parseCommit, parseField } from "./format.js";
import { COPIES_WITHIN_MS, Heartbeat } from "./heartbeat.js";
import { Link } from "./link.js";
import { Room } from "./room.js";
import { Keyspace } from "./scripts.js";
import { requireSuitable, risksIn } from "./server.js";

const READ_BYTES = MIB;
const RECORDS_IN_A_PAGE = 500;
/** As long as a turn lasts in append.lua. */
const TURN_MS = 50;

export interface RedisStoreOptions {
  readonly address: RedisAddress;
  readonly prefix: string;
  readonly historyBytes: number;
  /** How many of Redis's replicas must have a commit before it counts as appended. */
  readonly minReplicas: number;
  /** How long replicas have to say how far they are, when Redis may have lost commits. */
  readonly recoveryMs: number;
  /** Frees memory that is not the ledger's, once the commits have none left to give. False if it cannot. */
  readonly makeRoom?: () => Promise<boolean>;
  readonly log: Log;
}

/** One replica's way to a ledger in Redis. */
export class RedisStore implements Store {
  readonly historyBytes: number;
  readonly #replica = randomUUID();
  readonly #keyspace: Keyspace;
  /** A connection of its own, because WAIT blocks the one that it is sent on. */
  readonly #appends: Link;
  readonly #reads: Link;
  readonly #room: Room;
  readonly #heartbeat: Heartbeat;
  readonly #news = new EventEmitter<{ head: [Cursor]; ourTurn: [] }>();
  readonly #closing = new AbortController();
  #turnsHeardOf = 0;
  #ownCopy: (() => Snapshot) | undefined;
  #running: Promise<unknown> | undefined;

  constructor(private readonly options: RedisStoreOptions) {
    this.historyBytes = options.historyBytes;
    this.#keyspace = new Keyspace(options.prefix, options.address.options.db ?? 0);
    this.#appends = new Link(options.address, this.#keyspace);
    this.#room = new Room(this.#appends, options.log, options.makeRoom);
    this.#reads = new Link(options.address, this.#keyspace, (redis) => {
      redis.on("message", (_, news) => this.#hear(JSON.parse(news) as { head: string; turn?: string }));
      // A full Redis refuses this too.
      return this.#room.for(() => redis.subscribe(this.#keyspace.channel));
    });
    this.#heartbeat = new Heartbeat({
      ...options,
      link: this.#reads,
      room: this.#room,
      replica: this.#replica,
      ownCopy: () => this.#ownCopy?.(),
      onHead: (head) => this.#hear({ head }),
    });
  }

  /** Must succeed before anything else is asked. */
  async connect(): Promise<void> {
    const info = await this.#appends.use((connection) => connection.info());
    requireSuitable(info);
    for (const { message } of risksIn(info)) this.options.log.warn({}, message);
    await this.#heartbeat.beat();
    const { signal } = this.#closing;
    this.#running ??= Promise.all([this.#heartbeat.run(signal), this.#room.keep(signal)]);
  }

  async close(): Promise<void> {
    this.#closing.abort();
    this.#appends.close();
    this.#reads.close();
    await this.#running;
  }

  now(): number {
    return this.#heartbeat.clock.now();
  }

  /** The pages are from different moments. The commits that were made meanwhile bring them all to the last. */
  async snapshot(): Promise<Snapshot> {
    const start = await this.#read(undefined, 0);
    const records = await this.#scan();
    const end = await this.#read(undefined, 0);

    let { head, time } = start;
    const disturbed = new Refusal("STORE_UNAVAILABLE", "the ledger changed too much while it was being read");
    if (end.head.epoch !== head.epoch) throw disturbed;
    while (head.number < end.head.number) {
      const { commits } = await this.#read(head, READ_BYTES);
      if (commits.length === 0) throw disturbed;
      for (const commit of commits) {
        for (const { kind, key, after: value } of commit.changes) {
          if (value === undefined) records.delete(fieldOf({ kind, key }));
          else records.set(fieldOf({ kind, key }), { kind, key, value });
        }
        ({ cursor: head, time } = commit);
      }
    }
    return { head, time, records: drained(records) };
  }

  async append(after: Cursor, commits: readonly StoredCommit[], isOverdue = false): Promise<boolean> {
    const request = {
      after: formatCursor(after),
      cursors: commits.map(({ cursor }) => formatCursor(cursor)),
      time: commits.at(-1)?.time,
      replica: isOverdue ? `${this.#replica}!` : this.#replica,
      historyBytes: this.historyBytes,
      channel: this.#keyspace.channel,
      touch: this.options.minReplicas > 0,
    };
    const turnsHeardOf = this.#turnsHeardOf;
    const { appended, turn } = await this.#room.for(() => this.#send(request, commits));
    // Turns are announced on the other connection, so ours may be announced before the refusal arrives.
    const isOurTurn = turn === request.replica || this.#turnsHeardOf > turnsHeardOf;
    // Trying again any sooner would only be refused again.
    if (!appended && !isOurTurn) {
      await once(this.#news, "ourTurn", { signal: AbortSignal.timeout(TURN_MS) }).catch(() => undefined);
    }
    return appended;
  }

  async locate(cursor: Cursor): Promise<Standing> {
    return (await this.#read(cursor, 0)).standing;
  }

  async read(after: Cursor): ReturnType<Store["read"]> {
    const { standing, commits } = await this.#read(after, READ_BYTES);
    return standing === "kept" ? commits : standing;
  }

  follow(onHead: (head: Cursor) => void, signal: AbortSignal, ownCopy: () => Snapshot): void {
    this.#ownCopy = ownCopy;
    this.#news.on("head", onHead);
    signal.addEventListener("abort", () => this.#news.off("head", onHead));
  }

  async putNote(key: string, text: string | undefined): Promise<void> {
    const { notes } = this.#keyspace;
    await this.#reads.use(({ redis }) =>
      text === undefined ? redis.hdel(notes, key) : redis.hset(notes, key, text),
    );
  }

  async notes(): Promise<ReadonlyMap<string, string>> {
    return new Map(Object.entries(await this.#reads.use(({ redis }) => redis.hgetall(this.#keyspace.notes))));
  }

  async risks(): Promise<Problem[]> {
    return risksIn(await this.#reads.use((connection) => connection.info()));
  }

  #send(request: object, commits: readonly StoredCommit[]): Promise<{ appended: boolean; turn?: string }> {
    const { minReplicas } = this.options;
    return this.#appends.use(async (connection) => {
      const text = await connection.run("append", request, commits.map(formatCommit));
      const reply = JSON.parse(text as string) as { appended: boolean; turn?: string };
      if (!reply.appended || minReplicas === 0) return reply;
      const copies = await connection.redis.wait(minReplicas, COPIES_WITHIN_MS);
      if (copies >= minReplicas) return reply;
      throw new Error(
        `${copies} of its replicas confirmed the write, and --redis-min-replicas is ${minReplicas}`,
      );
    });
  }

  #hear({ head, turn }: { head: string; turn?: string }): void {
    this.#news.emit("head", parseCursor(head, "head"));
    if (!turn?.startsWith(this.#replica)) return;
    this.#turnsHeardOf++;
    this.#news.emit("ourTurn");
  }

  async #read(after: Cursor | undefined, bytes: number) {
    const request = { after: after && formatCursor(after), bytes };
    const reply = await this.#reads.use((connection) => connection.run("read", request));
    const [heading = "", ...rest] = reply as string[];
    const { standing, head, time } = JSON.parse(heading) as {
      standing: Standing;
      head: string;
      time: number;
    };
    const commits = inPairs(rest).map(([cursor, text]) => parseCommit(parseCursor(cursor, "cursor"), text));
    return { standing, head: parseCursor(head, "head"), time, commits };
  }

  async #scan(): Promise<Map<string, StoredRecord>> {
    const records = new Map<string, StoredRecord>();
    let place = "0";
    do {
      const [next, page] = await this.#reads.use(({ redis }) =>
        redis.hscan(this.#keyspace.records, place, "COUNT", RECORDS_IN_A_PAGE),
      );
      for (const [field, value] of inPairs(page)) {
        if (isRecordField(field)) records.set(field, { value, ...parseField(field) });
      }
      place = next;
    } while (place !== "0");
    return records;
  }
}

/** Lets go of each record as it is read, so that a ledger is never in memory both as text and decoded. */
function* drained(records: Map<string, StoredRecord>): Iterable<StoredRecord> {
  for (const [field, record] of records) {
    records.delete(field);
    yield record;
  }
}

function inPairs(texts: readonly string[]): [string, string][] {
  return Array.from({ length: texts.length / 2 }, (_, at) => [texts[2 * at] ?? "", texts[2 * at + 1] ?? ""]);
}
