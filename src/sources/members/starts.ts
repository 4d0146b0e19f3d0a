// Lets members start a few at a time, so that a large fleet neither holds up calls nor runs all its providers'
// programs at once.
import { SECOND } from "../../model/limits.js";

export const STARTS_AT_ONCE = 32;

/**
 * A member that is silent must not keep the others waiting, so it loses its place after this long. Only time in which
 * the thread was idle counts. Otherwise a busy process would start ever more members, and become busier.
 */
const PATIENCE = SECOND / 2;

interface Waiting {
  readonly name: string;
  readonly start: () => void;
}

export class Starts {
  #waiting: Waiting[] = [];
  /** Each with the thread's idle time when it started. */
  readonly #starting = new Map<Waiting, number>();

  constructor(private readonly idleTime = () => performance.eventLoopUtilization().idle) {}

  get isAwaited(): boolean {
    return this.#waiting.length > 0;
  }

  /** Waits for a place, and gives the way to free it. The signal frees it too, and ends the wait with its reason. */
  enter(name: string, signal: AbortSignal): Promise<() => void> {
    signal.throwIfAborted();
    return new Promise((resolve, reject) => {
      const entry = { name, start: () => resolve(leave) };
      const leave = () => {
        if (this.#starting.delete(entry)) this.#admit();
      };
      signal.addEventListener("abort", () => {
        this.#waiting = this.#waiting.filter((each) => each !== entry);
        reject(signal.reason as Error);
        leave();
      });
      this.#waiting.push(entry);
      this.#admit();
    });
  }

  /** To be called often. It puts the lowest ranks first, and takes back the places of those that are slow. */
  review(rankOf: (name: string) => number): void {
    const ranked = this.#waiting.map((entry) => ({ entry, rank: rankOf(entry.name) }));
    this.#waiting = ranked.sort((a, b) => a.rank - b.rank).map(({ entry }) => entry);
    const idle = this.idleTime();
    for (const [entry, since] of this.#starting) if (idle - since > PATIENCE) this.#starting.delete(entry);
    this.#admit();
  }

  #admit(): void {
    for (const entry of this.#waiting.splice(0, STARTS_AT_ONCE - this.#starting.size)) {
      this.#starting.set(entry, this.idleTime());
      entry.start();
    }
  }
}
