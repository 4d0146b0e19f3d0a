/** A reading that took longer to reach us says little about the present. */
const PROMPT_MS = 250;

/** Redis's time, carried on between readings by a clock that nobody can set. It is never ahead of Redis. */
export class Clock {
  #offset: number | undefined;

  now(): number {
    return Math.floor(performance.now() + (this.#offset ?? 0));
  }

  /** `asked` is when the question left, by `performance.now()`. */
  set(time: number, asked: number): void {
    const received = performance.now();
    const offset = time - received;
    // Even a slow reply proves that the time is at least this, so it may only move our clock forward.
    this.#offset = received - asked < PROMPT_MS ? offset : Math.max(offset, this.#offset ?? offset);
  }
}
