// Work that must happen once runs on the replica that holds the lease.
import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { fields } from "../model/codec.js";
import { SECOND } from "../model/limits.js";
import type { Log } from "../runtime/logging.js";
import { pause } from "../runtime/waiting.js";
import type { Command, Table, View } from "../model/records.js";
import { messageOf } from "../model/refusal.js";
import { FORMAT } from "./compatibility.js";
import type { Ledger, Writer } from "./ledger.js";

const LASTS = 10 * SECOND;
const RENEW_AFTER = 2.5 * SECOND;
const LOOK_EVERY = SECOND / 4;
/** After a failure, the other replicas get the first try. */
const STAND_BACK = SECOND;

interface Lease {
  readonly holder: string;
  /** Increases each time that the lease is taken. */
  readonly term: number;
  /** A new epoch may have lost what the holder committed, so the lease ends and its work starts over. */
  readonly epoch: number;
  readonly until: number;
  /**
   * Absent in format 1. The commit that takes the lease also raises the format, after which an older holder
   * cannot write. So there is no need to wait for its lease to run out.
   */
  readonly format?: number;
}

export const leases: Table<Lease> = {
  kind: "lease",
  codec: fields<Lease>({ format: "optional" }),
  key: () => [],
};

/** The holder's way to write. Once the term is over, its commands fail and change nothing. */
export interface Term extends Writer {
  /** Aborts when the term is over. */
  readonly signal: AbortSignal;
}

/** Works until the term's signal aborts. If it fails, the lease is given up. */
export type Duty = (term: Term) => Promise<void>;

/** Takes the lease whenever it is free, and does the duty for as long as it is the lease holder. */
export class Candidate {
  readonly #name = `${hostname()}/${randomUUID().slice(0, 8)}`;
  readonly #stopping = new AbortController();
  readonly #running: Promise<void>;

  constructor(
    private readonly ledger: Ledger,
    private readonly duty: Duty,
    private readonly log: Log,
  ) {
    this.#running = this.#run(this.#stopping.signal);
  }

  /** Ends the duty, and frees the lease so that another replica takes over at once. */
  stop(): Promise<void> {
    this.#stopping.abort();
    return this.#running;
  }

  async #run(signal: AbortSignal): Promise<void> {
    const isFree = (view: View) => this.#mayTake(view, this.ledger.now());
    for (;;) {
      const state = await this.ledger.until(isFree, LOOK_EVERY, signal);
      if (signal.aborted) return;
      if (!isFree(state)) continue;
      try {
        const term = await this.#submit(this.#take);
        if (term !== undefined) await this.#serve(term);
      } catch {
        // The ledger has already logged the error.
        await pause(LOOK_EVERY, signal);
      }
    }
  }

  async #serve(number: number): Promise<void> {
    this.log.info({ term: number, holder: this.#name }, "took the lease");
    const ending = new AbortController();
    const end = () => ending.abort();
    this.#stopping.signal.addEventListener("abort", end, { signal: ending.signal });
    if (this.#stopping.signal.aborted) end();

    const renewing = this.#renew(number, ending.signal).finally(end);
    const failed = await this.duty(this.#termOf(number, ending.signal)).then(
      () => false,
      (error: unknown) => {
        if (!ending.signal.aborted)
          this.log.error({ cause: messageOf(error) }, "cannot do the lease holder's work");
        return true;
      },
    );
    end();
    await renewing;
    this.log.info({ term: number }, "the lease is over");
    await this.#submit(this.#extend(number, 0));
    if (failed) await pause(STAND_BACK, this.#stopping.signal);
  }

  /** Returns once the lease is lost. */
  async #renew(term: number, signal: AbortSignal): Promise<void> {
    const { ledger } = this;
    const isLost = (view: View) => !this.#ours(view, term, ledger.now());
    while (!signal.aborted) {
      const lease = this.#ours(await ledger.until(isLost, LOOK_EVERY, signal), term, ledger.now());
      if (!lease) return;
      if (lease.until - ledger.now() > LASTS - RENEW_AFTER) continue;
      await this.#submit(this.#extend(term, LASTS)).catch(() => undefined);
    }
  }

  #termOf(term: number, signal: AbortSignal): Term {
    const { ledger } = this;
    return {
      signal,
      get state() {
        return ledger.state;
      },
      now: () => ledger.now(),
      submit: (command, actor) =>
        ledger.submit((draft, now) => {
          if (!this.#ours(draft, term, now)) throw new Error("this replica no longer holds the lease");
          return command(draft, now);
        }, actor),
    };
  }

  readonly #take: Command<number | undefined> = (draft, now) => {
    if (!this.#mayTake(draft, now)) return undefined;
    const term = (draft.get(leases, [])?.term ?? 0) + 1;
    draft.put(leases, {
      holder: this.#name,
      term,
      epoch: this.ledger.state.cursor.epoch,
      until: now + LASTS,
      format: FORMAT,
    });
    return term;
  };

  #extend(term: number, by: number): Command<void> {
    return (draft, now) => {
      const lease = this.#ours(draft, term, now);
      if (lease) draft.put(leases, { ...lease, until: now + by });
    };
  }

  /** A lease in our own name is free too: that term has ended, or we took it and the reply was lost. */
  #mayTake(view: View, now: number): boolean {
    const lease = this.#inForce(view, now);
    return !lease || lease.holder === this.#name;
  }

  #ours(view: View, term: number, now: number): Lease | undefined {
    const lease = this.#inForce(view, now);
    return lease?.holder === this.#name && lease.term === term ? lease : undefined;
  }

  /** Commands run on the ledger's present state, so its epoch is theirs. */
  #inForce(view: View, now: number): Lease | undefined {
    const lease = view.get(leases, []);
    if (lease?.format !== FORMAT) return undefined;
    return now < lease.until && lease.epoch === this.ledger.state.cursor.epoch ? lease : undefined;
  }

  async #submit<Answer>(command: Command<Answer>): Promise<Answer> {
    return (await this.ledger.submit(command, "lease")).answer;
  }
}
