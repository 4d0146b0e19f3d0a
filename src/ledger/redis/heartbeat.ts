import { MIB } from "../../model/limits.js";
import { LogOnce, type Log } from "../../runtime/logging.js";
import { messageOf } from "../../model/refusal.js";
import { pause } from "../../runtime/waiting.js";
import { firstCursor, formatCursor } from "../cursor.js";
import type { Snapshot, StoredRecord } from "../store.js";
import { Clock } from "./clock.js";
import type { Connection } from "./connection.js";
import { fieldOf } from "./format.js";
import type { Link } from "./link.js";
import type { Room } from "./room.js";

const BEAT_MS = 200;
const PAGE_BYTES = MIB;
/** How long WAIT may take. */
export const COPIES_WITHIN_MS = 500;

interface Reply {
  readonly now: number;
  readonly state: "settled" | "comparing" | "lacksCopies" | "restore";
  readonly head?: string;
}

export interface HeartbeatOptions {
  readonly link: Link;
  readonly room: Room;
  readonly replica: string;
  readonly recoveryMs: number;
  readonly minReplicas: number;
  readonly log: Log;
  /** This replica's state, once it has loaded. */
  readonly ownCopy: () => Snapshot | undefined;
  readonly onHead: (head: string) => void;
}

/** Keeps telling Redis how far this replica is, and writes its state back if Redis turns out to have less. */
export class Heartbeat {
  readonly clock = new Clock();
  readonly #errors: LogOnce;

  constructor(private readonly options: HeartbeatOptions) {
    this.#errors = new LogOnce(options.log);
  }

  async run(signal: AbortSignal): Promise<void> {
    while (await pause(BEAT_MS, signal)) {
      await this.beat().catch((error: unknown) => signal.aborted || this.#note(messageOf(error)));
    }
  }

  async beat(): Promise<void> {
    const { link, minReplicas, onHead } = this.options;
    const { id: randomId } = firstCursor();
    const { state, head } = await link.use(async (connection) => {
      // A report that named the server as it was would start a needless recovery.
      await connection.identify();
      const reply = await this.#report(connection, { randomId, hasCopies: minReplicas === 0 });
      if (reply.state !== "lacksCopies") return reply;
      const copies = await connection.redis.wait(minReplicas, COPIES_WITHIN_MS);
      return copies < minReplicas ? reply : this.#report(connection, { randomId, hasCopies: true });
    });

    if (head !== undefined) onHead(head);
    if (state === "restore") await this.#restore(randomId);
    else if (state === "settled") this.#note("");
    else if (state === "comparing")
      this.#note("Redis is new, or has restarted or failed over; the replicas compare what they hold");
    else this.#note(`Redis has fewer replicas online than the ${minReplicas} of --redis-min-replicas`);
  }

  async #report(connection: Connection, more: { randomId: string; hasCopies: boolean }): Promise<Reply> {
    const { replica, recoveryMs, ownCopy } = this.options;
    const position = ownCopy()?.head;
    const request = { ...more, replica, position: position && formatCursor(position), recoveryMs };
    const asked = performance.now();
    const reply = JSON.parse((await connection.run("report", request)) as string) as Reply;
    this.clock.set(reply.now, asked);
    return reply;
  }

  async #restore(randomId: string): Promise<void> {
    const { link, room, replica, ownCopy, log } = this.options;
    const snapshot = ownCopy();
    if (!snapshot) return;
    const request = { replica, randomId, position: formatCursor(snapshot.head), time: snapshot.time };
    const send = (page: readonly string[], isLast: boolean) =>
      room.for(() => link.use((connection) => connection.run("restore", { ...request, isLast }, page)));

    for (const page of inPages(snapshot.records)) await send(page, false);
    await send([], true);
    log.warn({ cursor: request.position }, "Redis had lost commits, so this replica wrote its state back");
  }

  /** `cause` is why writes must wait, or empty if they need not. */
  #note(cause: string): void {
    if (cause !== "") this.#errors.write({}, `writes wait: ${cause}`);
    else if (this.#errors.reset()) this.options.log.info({}, "Redis is available");
  }
}

function* inPages(records: Iterable<StoredRecord>): Iterable<string[]> {
  let page: string[] = [];
  let bytes = 0;
  for (const record of records) {
    page.push(fieldOf(record), record.value);
    bytes += record.value.length;
    if (bytes < PAGE_BYTES) continue;
    yield page;
    [page, bytes] = [[], 0];
  }
  yield page;
}
