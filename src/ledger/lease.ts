// Work that must happen once runs on the replica that holds the lease.
import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { SECOND } from "../model/limits.js";
import type { Log } from "../runtime/logging.js";
import { pause, within } from "../runtime/waiting.js";
import type { Command, View } from "../model/records.js";
import { messageOf } from "../model/refusal.js";
import { FORMAT } from "./compatibility.js";
import { Handover, type Probe } from "./handover.js";
import { leaseIn, leases, type Lease } from "./lease-record.js";
import type { Ledger, Writer } from "./ledger.js";

const LASTS = 10 * SECOND;
const RENEW_AFTER = 2.5 * SECOND;
/** The renewal of a lease that has run out may take only this long, since another replica may be at work. */
const LAST_CHANCE = 2 * SECOND;
const LOOK_EVERY = SECOND / 4;
/** After a failure, the other replicas get the first try. */
const STAND_BACK = SECOND;
/** How long a lease that was handed over waits for its successor, before any replica may take it. */
const KEPT_FOR_SUCCESSOR = 5 * SECOND;

/** The holder's way to write. Once the term is over, its commands fail and change nothing. */
export interface Term extends Writer {
  /** Aborts when the term is over. */
  readonly signal: AbortSignal;
}

/** Works until the term's signal aborts. If it fails, the lease is given up. */
export type Duty = (term: Term) => Promise<void>;

/** Takes the lease whenever it is free, and does the duty for as long as it is the lease holder. */
export class Candidate {
  readonly name = `${hostname()}/${randomUUID().slice(0, 8)}`;
  readonly #stopping = new AbortController();
  readonly #running: Promise<unknown>;

  /** With a `probe`, a holder that cannot reach the hub hands over to a replica that can. */
  constructor(
    private readonly ledger: Ledger,
    private readonly duty: Duty,
    private readonly log: Log,
    probe?: Probe,
  ) {
    const { signal } = this.#stopping;
    const handover = probe && new Handover(ledger, this.name, probe, log);
    this.#running = Promise.all([this.#run(signal), handover?.run(signal)]);
  }

  /** Ends the duty, and frees the lease so that another replica takes over at once. */
  async stop(): Promise<void> {
    this.#stopping.abort();
    await this.#running;
  }

  async #run(signal: AbortSignal): Promise<void> {
    const isFree = (view: View) => this.#mayTake(view, this.ledger.now());
    for (;;) {
      const state = await this.ledger.until(isFree, LOOK_EVERY, signal);
      if (signal.aborted) return;
      if (!isFree(state)) continue;
      try {
        const { answer: term } = await this.ledger.submit(this.#take, "lease");
        if (term !== undefined) await this.#serve(term);
      } catch {
        // The ledger has already logged the error.
        await pause(LOOK_EVERY, signal);
      }
    }
  }

  async #serve(number: number): Promise<void> {
    this.log.info({ term: number, holder: this.name }, "took the lease");
    const ending = new AbortController();
    const end = () => ending.abort();
    this.#stopping.signal.addEventListener("abort", end, { signal: ending.signal });
    if (this.#stopping.signal.aborted) end();

    const renewing = this.#renew(number, ending.signal).finally(end);
    let isOver = false;
    const failed = await this.duty(this.#termOf(number, ending.signal, () => isOver)).then(
      () => false,
      (error: unknown) => {
        if (!ending.signal.aborted)
          this.log.error({ cause: messageOf(error) }, "cannot do the lease holder's work");
        return true;
      },
    );
    isOver = true;
    end();
    await renewing;
    this.log.info({ term: number }, "the lease is over");
    await this.#extend(number, 0);
    if (failed) await pause(STAND_BACK, this.#stopping.signal);
  }

  /**
   * Returns once the lease is lost, or is to be handed over. One that has run out while this process was busy is
   * still renewed if nobody has taken it, because starting the work over would only make the process busier.
   */
  async #renew(term: number, signal: AbortSignal): Promise<void> {
    const { ledger } = this;
    const kept = (view: View) => {
      const lease = this.#ours(view, term);
      return lease?.successor === undefined ? lease : undefined;
    };
    for (;;) {
      const lease = kept(await ledger.until((view) => !kept(view), LOOK_EVERY, signal));
      if (!lease || signal.aborted) return;
      const left = lease.until - ledger.now();
      if (left > LASTS - RENEW_AFTER) continue;
      const renewal = this.#extend(term, LASTS).then(
        () => true,
        () => false,
      );
      const isRenewed = await within(left > 0 ? left : LAST_CHANCE, renewal);
      if (!isRenewed && left <= 0) return;
    }
  }

  #termOf(term: number, signal: AbortSignal, isOver: () => boolean): Term {
    const { ledger } = this;
    return {
      signal,
      get state() {
        return ledger.state;
      },
      now: () => ledger.now(),
      submit: (command, actor) =>
        ledger.submit((draft, now) => {
          if (isOver() || !this.#ours(draft, term)) throw new Error("this replica no longer holds the lease");
          return command(draft, now);
        }, actor),
    };
  }

  readonly #take: Command<number | undefined> = (draft, now) => {
    if (!this.#mayTake(draft, now)) return undefined;
    const term = (draft.get(leases, [])?.term ?? 0) + 1;
    draft.put(leases, {
      holder: this.name,
      term,
      epoch: this.ledger.state.cursor.epoch,
      until: now + LASTS,
      format: FORMAT,
    });
    return term;
  };

  async #extend(term: number, by: number): Promise<void> {
    await this.ledger.submitFirst((draft, now) => {
      const lease = this.#ours(draft, term);
      if (lease) draft.put(leases, { ...lease, until: now + by });
    }, "lease");
  }

  /** A lease in our own name is free too: that term has ended, or we took it and the reply was lost. */
  #mayTake(view: View, now: number): boolean {
    const lease = leaseIn(view, this.ledger);
    if (!lease) return true;
    if (lease.successor === undefined) return now >= lease.until || lease.holder === this.name;
    return now >= lease.until + (lease.successor === this.name ? 0 : KEPT_FOR_SUCCESSOR);
  }

  #ours(view: View, term: number): Lease | undefined {
    const lease = leaseIn(view, this.ledger);
    return lease?.holder === this.name && lease.term === term ? lease : undefined;
  }
}
