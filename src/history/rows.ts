// What is kept of a quota's use, or of some nodes, over a stretch of time. Rows of adjoining stretches add up.
import { HOUR, MINUTE } from "../model/limits.js";

export const DAY = 24 * HOUR;

/** The two resolutions, in milliseconds. */
export const FINE = { name: "5m", length: 5 * MINUTE, keptFor: 2 * DAY } as const;
export const HOURLY = { name: "1h", length: HOUR, keptFor: 35 * DAY } as const;
export type Step = typeof FINE | typeof HOURLY;

export function startOf(time: number, { length }: Step): number {
  return time - (time % length);
}

export interface Figure {
  readonly resource: string;
  /** For a cost. */
  readonly currency?: string;
  /** The milliseconds that are not a gap. */
  readonly recorded: number;
  /** The amount times the milliseconds for which it lasted. */
  readonly total: number;
  readonly peak: number;
  /** Only a quota has these: its last limit, and the milliseconds for which it was full. */
  readonly limit?: number;
  readonly full?: number;
}

export interface Row {
  /** All the names that its cluster had, or "*" for a FleetQuota. */
  readonly names: readonly string[];
  /** A quota's name. For nodes it is "" for all of the cluster's, or else "LABEL=VALUE". */
  readonly key: string;
  readonly figures: readonly Figure[];
}

export function addFigures(earlier: readonly Figure[], later: readonly Figure[]): Figure[] {
  const sums = [...earlier];
  for (const figure of later) {
    const at = sums.findIndex(
      ({ resource, currency }) => resource === figure.resource && currency === figure.currency,
    );
    const old = sums[at];
    if (!old) sums.push(figure);
    else
      sums[at] = {
        ...figure,
        recorded: old.recorded + figure.recorded,
        total: old.total + figure.total,
        peak: Math.max(old.peak, figure.peak),
        full: figure.full === undefined ? undefined : (old.full ?? 0) + figure.full,
      };
  }
  return sums;
}

/** Adds rows up, oldest first, by their cluster and key. */
export class RowSums {
  readonly #rows = new Map<string, Row>();

  constructor(rows: Iterable<Row> = []) {
    this.add(rows);
  }

  add(rows: Iterable<Row>): this {
    for (const row of rows) {
      const id = `${row.names[0] ?? ""} ${row.key}`;
      const earlier = this.#rows.get(id);
      this.#rows.set(id, earlier ? { ...row, figures: addFigures(earlier.figures, row.figures) } : row);
    }
    return this;
  }

  get rows(): Row[] {
    return [...this.#rows.values()];
  }
}
