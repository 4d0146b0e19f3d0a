import { setImmediate } from "node:timers/promises";
import { Redis, type RedisOptions } from "ioredis";
import { messageOf, Refusal } from "../../model/refusal.js";
import { redirected, type RedisAddress } from "./address.js";
import { Connection } from "./connection.js";
import type { Keyspace } from "./scripts.js";

/** Redis is taken to be away once it has answered nothing for this long. */
const SILENCE_MS = 700;
const RECONNECT_MS = 100;

/** No offline queue and no retries in ioredis: we must know whether each append was sent, and how often. */
const ONE_CONNECTION: RedisOptions = {
  lazyConnect: true,
  enableOfflineQueue: false,
  retryStrategy: null,
  sentinelRetryStrategy: () => null,
  maintNotifications: "disabled",
  maxLoadingRetryTime: 200,
  connectTimeout: 2000,
  disconnectTimeout: 0,
  sentinelCommandTimeout: 1000,
  failoverDetector: true,
  connectionName: "quorate",
  disableClientInfo: true,
};
const HANDSHAKE_MS = 10_000;
const NOT_THE_PRIMARY = /READONLY|UNBLOCKED|MOVED|CLUSTERDOWN/;

/** Errors that a retry will not fix, each with its remedy. */
const REMEDIES: readonly (readonly [RegExp, string])[] = [
  [/WRONGPASS|NOAUTH/, "; check the user and password in --redis"],
  [/NOPERM|ACL failure/, "; docs/redis.md lists the permissions that it needs"],
  [/DB index/, "; check the database number in --redis"],
  [/SELECT is not allowed/, "; leave the database number out of --redis"],
  [/^FORMAT /, ""],
];

/** A connection to Redis, made again whenever it fails. */
export class Link {
  #redis: Redis | undefined;
  #ready: Promise<Connection> | undefined;
  #attempts = 0;
  #heard = 0;
  #closed = false;

  constructor(
    private readonly address: RedisAddress,
    private readonly keyspace: Keyspace,
    private readonly prepare: (redis: Redis) => Promise<unknown> = () => Promise.resolve(),
  ) {}

  /** All of `work` goes over one connection. An error that is worth retrying is thrown as a Refusal. */
  async use<T>(work: (connection: Connection) => Promise<T>): Promise<T> {
    let connection: Connection | undefined;
    try {
      if (this.#closed) throw new Error("the connection is closed");
      connection = await this.#unlessSilent((this.#ready ??= this.#connect()));
      return await this.#unlessSilent(work(connection));
    } catch (error) {
      // The primary may be elsewhere by now, and only a new connection asks where.
      if (connection && (error instanceof Silence || NOT_THE_PRIMARY.test(messageOf(error))))
        this.#drop(connection.redis);
      throw this.#failure(error);
    }
  }

  close(): void {
    this.#closed = true;
    this.#redis?.disconnect();
  }

  /** Any node of a Redis Cluster will do as a seed, because it names the primary of our keys. */
  async #connect(): Promise<Connection> {
    const { options, seeds } = this.address;
    // The ready check needs INFO. It is what shows that the server which Sentinel named is still a primary.
    const enableReadyCheck = options.sentinels !== undefined;
    const seed = { ...options, ...seeds[this.#attempts++ % seeds.length], enableReadyCheck };
    try {
      return await this.#open(seed).catch((error: unknown) => {
        const primary = redirected(seed, messageOf(error));
        if (!primary || this.#closed) throw error;
        return this.#open(primary);
      });
    } catch (error) {
      // Until then, callers share this failure.
      setTimeout(() => (this.#redis = this.#ready = undefined), RECONNECT_MS).unref();
      throw error;
    }
  }

  async #open(options: RedisOptions): Promise<Connection> {
    const redis = (this.#redis = new Redis({ ...options, ...ONE_CONNECTION }));
    // `connect` itself says only that the connection is closed, and goes on in database 0 if ours is refused.
    let cause: unknown;
    redis.on("error", (error) => (cause ??= error));
    const giveUp = setTimeout(() => redis.disconnect(), HANDSHAKE_MS);
    try {
      await redis.connect();
      if (cause instanceof Error) throw cause;
      redis.stream.on("data", () => (this.#heard = performance.now()));
      // A node that does not serve our keys answers MOVED.
      await redis.exists(this.keyspace.records);
      await this.prepare(redis);
      redis.on("end", () => this.#drop(redis));
      return new Connection(redis, this.keyspace);
    } catch (error) {
      redis.disconnect();
      throw cause ?? error;
    } finally {
      clearTimeout(giveUp);
    }
  }

  #drop(redis: Redis): void {
    if (redis !== this.#redis) return;
    this.#redis = this.#ready = undefined;
    redis.disconnect();
  }

  /** Times out only if Redis answers nothing at all. A long queue, or our own busy event loop, does not count. */
  #unlessSilent<T>(answer: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      let settled = false;
      const check = async () => {
        await setImmediate();
        const left = this.#heard + SILENCE_MS - performance.now();
        if (settled) return;
        if (left > 0) timer = setTimeout(() => void check(), left);
        else reject(new Silence());
      };
      let timer = setTimeout(() => void check(), SILENCE_MS);
      void answer.then(resolve, reject).then(() => {
        settled = true;
        this.#heard = performance.now();
        clearTimeout(timer);
      });
    });
  }

  #failure(error: unknown): Error {
    // A refused connection to a name with several addresses has a code and no message.
    const said = messageOf(error) || String((error as NodeJS.ErrnoException).code);
    const [, remedy] = REMEDIES.find(([pattern]) => pattern.test(said)) ?? [];
    const cause = this.address.redact(said).replace(/^(FORMAT|RECOVERING) |\.?( script: .*)?$/g, "");
    const message = `Redis at ${this.address.name}: ${cause}`;
    return remedy === undefined ? new Refusal("STORE_UNAVAILABLE", message) : new Error(message + remedy);
  }
}

class Silence extends Error {
  override readonly message = `no answer within ${SILENCE_MS} ms`;
}
