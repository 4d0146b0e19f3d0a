// One row's present amounts, and what they have added up to.
import { addFigures, type Figure } from "./rows.js";

export interface Level {
  readonly resource: string;
  readonly currency?: string;
  readonly amount: number;
  readonly limit?: number;
}

export class Gauge {
  #levels: readonly Level[] = [];
  #figures: Figure[] = [];

  /** While it is not `known`, time passes as a gap. */
  constructor(
    private since: number,
    private known: boolean,
  ) {}

  /** It has no amounts any more, and nothing left to take. */
  get isSpent(): boolean {
    return this.#levels.length === 0 && this.#figures.length === 0;
  }

  set(time: number, levels: readonly Level[]): void {
    this.#settle(time);
    this.#levels = levels;
  }

  setKnown(time: number, known: boolean): void {
    this.#settle(time);
    this.known = known;
  }

  /** What has added up until `time`. It starts again at `resumeTime`, which is later if there was a gap. */
  take(time: number, resumeTime: number): Figure[] {
    this.#settle(time);
    this.since = resumeTime;
    return this.#figures.splice(0);
  }

  /** An amount that lasted for no time at all still counts as a peak. */
  #settle(time: number): void {
    const recorded = Math.max(0, time - this.since);
    this.since += recorded;
    if (!this.known) return;
    const figures = this.#levels.map(({ amount, limit, ...rest }) => ({
      recorded,
      total: amount * recorded,
      peak: amount,
      ...rest,
      ...(limit !== undefined && { limit, full: amount >= limit ? recorded : 0 }),
    }));
    this.#figures = addFigures(this.#figures, figures);
  }
}
