// Shares the thread and the heap among callers, so that none can starve the others.
import { nextTick } from "node:process";
import { setImmediate } from "node:timers/promises";
import { MIB } from "../model/limits.js";
import { Refusal } from "../model/refusal.js";
import { quote } from "../model/text.js";

/** How long one caller's calls are started for, before the other callers have their turn. */
const TURN_MS = 5;

export interface InFlightLimits {
  readonly count: number;
  /** Of their requests together. */
  readonly bytes: number;
}

/** One call's place among those of its caller. */
export interface Seat {
  /** Counts more of its request. Throws if that is too much. */
  hold(bytes: number): void;
  /** Resolves when the call may start. */
  turn(): Promise<void>;
  /** Resolves when no other call of this caller is `alone`. It stays so until it leaves. */
  alone(): Promise<void>;
  leave(): void;
}

/** The calls of one kind that are in flight, by caller. */
export class InFlight {
  readonly #flows = new Map<string, Flow>();

  /** `kind` is what a refusal calls them, such as "streams". */
  constructor(
    private readonly kind: string,
    private readonly limits: InFlightLimits,
  ) {}

  seat(caller: string): Seat {
    const { limits } = this;
    const flow = this.#flows.get(caller) ?? new Flow(() => this.#flows.delete(caller));
    if (flow.count >= limits.count) throw this.#busy(caller, `${limits.count} ${this.kind}`);
    this.#flows.set(caller, flow);
    flow.count++;

    let held = 0;
    let endAlone: (() => void) | undefined;
    return {
      hold: (bytes) => {
        if (flow.bytes + bytes > limits.bytes)
          throw this.#busy(caller, `${limits.bytes / MIB} MiB of requests for ${this.kind}`);
        flow.bytes += bytes;
        held += bytes;
      },
      turn: () => flow.turn(),
      alone() {
        const earlier = flow.lastAlone;
        flow.lastAlone = new Promise((resolve) => (endAlone = resolve));
        return earlier;
      },
      leave: () => {
        endAlone?.();
        flow.bytes -= held;
        flow.count--;
        flow.endIfIdle();
      },
    };
  }

  /** Clients already know this reason as one that passes, and wait and try again. */
  #busy(caller: string, limit: string): Refusal {
    return new Refusal(
      "LEDGER_BUSY",
      `${quote(caller)} is at the limit of ${limit} in flight; try again when some have ended`,
    );
  }
}

class Flow {
  count = 0;
  bytes = 0;
  lastAlone: Promise<void> = Promise.resolve();
  /** Undefined while the next call may start at once. */
  #waiting: (() => void)[] | undefined;

  constructor(private readonly end: () => void) {}

  endIfIdle(): void {
    if (this.count === 0 && !this.#waiting) this.end();
  }

  /** One read from a socket can bring thousands of calls, which would otherwise all run before any other I/O. */
  turn(): Promise<void> {
    const waiting = this.#waiting;
    if (waiting) return new Promise((start) => waiting.push(start));
    void this.#startInTurns((this.#waiting = []));
    return Promise.resolve();
  }

  async #startInTurns(waiting: (() => void)[]): Promise<void> {
    await setImmediate();
    while (waiting.length > 0) {
      const end = performance.now() + TURN_MS;
      do {
        waiting.shift()?.();
        // A tick comes after all microtasks, so by then the call has ended or waits for I/O.
        await new Promise((resolve) => nextTick(resolve));
      } while (waiting.length > 0 && performance.now() < end);
      await setImmediate();
    }
    this.#waiting = undefined;
    this.endIfIdle();
  }
}
