// History is all that Redis can give up without harm, so it gives way when memory runs short.
import { messageOf } from "../../model/refusal.js";
import { LogOnce, type Log } from "../../runtime/logging.js";
import { pause } from "../../runtime/waiting.js";
import type { Connection } from "./connection.js";
import type { Link } from "./link.js";
import { infoField } from "./server.js";

const LOOK_EVERY_MS = 1000;
/** History is trimmed once Redis uses more than this share of `maxmemory`. */
const FULLEST = 0.8;
/** Until a write is refused, history keeps this share. With none, replicas would load everything at each commit. */
const SHARE_OF_HISTORY = 0.05;
/** Each refused write leaves this share of the history, down to so little that dropping it would not help. */
const LEFT_BY_A_REFUSAL = 0.75;
const LEAST_BYTES = 64 * 1024;

export class Room {
  readonly #warnings: LogOnce;

  constructor(
    private readonly link: Link,
    log: Log,
    private readonly makeRoom?: () => Promise<boolean>,
  ) {
    this.#warnings = new LogOnce(log);
  }

  /** Trims before the limit, if INFO tells what the limit is. */
  async keep(signal: AbortSignal): Promise<void> {
    while (await pause(LOOK_EVERY_MS, signal)) {
      // The heartbeat logs why Redis cannot be used.
      await this.#stayBelowLimit().catch(() => undefined);
    }
  }

  /** Trims at the limit: repeats a write that was refused for lack of memory, while there is history to give up. */
  async for<T>(write: () => Promise<T>): Promise<T> {
    for (;;) {
      try {
        return await write();
      } catch (error) {
        if (!/\bOOM\b/.test(messageOf(error))) throw error;
        const bytes = await this.link.use(historyBytes);
        if (!(await this.#trim(bytes * LEFT_BY_A_REFUSAL)) && !(await this.makeRoom?.())) throw error;
      }
    }
  }

  async #stayBelowLimit(): Promise<void> {
    // In this order, another replica's trim between the two makes us drop too little, and not too much.
    const [bytes, info] = await this.link.use((each) =>
      Promise.all([historyBytes(each), each.info("memory")]),
    );
    const figure = (name: string) => Number(infoField(info, name));
    const limit = figure("maxmemory");
    const excess = figure("used_memory") - figure("mem_not_counted_for_evict") - limit * FULLEST;
    if (limit === 0 || excess <= 0) return;
    while (await this.#trim(Math.max(bytes - excess, limit * SHARE_OF_HISTORY)));
  }

  /** False if there was nothing to drop. */
  async #trim(bytes: number): Promise<boolean> {
    const keepBytes = Math.max(Math.floor(bytes), LEAST_BYTES);
    if ((await this.link.use((connection) => connection.run("trim", { keepBytes }))) === 0) return false;
    this.#warnings.write(
      {},
      "Redis is short of memory, so it keeps less than --history-size; raise maxmemory",
    );
    return true;
  }
}

async function historyBytes({ redis, keyspace }: Connection): Promise<number> {
  return Number(await redis.hget(keyspace.records, "#bytes"));
}
