// Turns commits and notes into what is stored. The commits' own times are its clock, so a new lease holder that starts
// from the last checkpoint works out exactly what the old one would have.
import { MINUTE } from "../model/limits.js";
import type { Edit, Notes, Refusals } from "../model/notes.js";
import type { ChangesOf, View } from "../model/records.js";
import { advanceEpisodes } from "./episodes.js";
import { eventOf, eventsIn, withEditor, type Event } from "./events.js";
import { Meter, type Rows } from "./meter.js";
import { FINE, HOURLY, RowSums, startOf, type Row, type Step } from "./rows.js";

/** The lease is renewed every few seconds, so this long without a commit means that the service was down. */
const LONGEST_SILENCE = MINUTE;
const EDITS = { keptFor: 60 * MINUTE, most: 500 };

/** The kinds of row that are kept, each at one resolution. */
export const SERIES = {
  fineQuotas: { of: "quotas", step: FINE },
  hourlyQuotas: { of: "quotas", step: HOURLY },
  hourlyNodes: { of: "nodes", step: HOURLY },
} as const satisfies Record<string, { of: keyof Rows; step: Step }>;
export type Series = keyof typeof SERIES;

const ALL_SERIES = Object.keys(SERIES) as Series[];

/** All that is unfinished at `time`. */
export interface Checkpoint {
  readonly time: number;
  /** For each series, the rows of the period that `time` is in. */
  readonly open: Readonly<Record<Series, readonly Row[]>>;
  readonly episodes: readonly Refusals[];
  /** Those that may not have reached the ledger, or been enforced, yet. */
  readonly edits: readonly Edit[];
}

export interface Period {
  readonly series: Series;
  readonly startTime: number;
  readonly rows: readonly Row[];
}

/** What has been finished since the last one, and is to be stored together with the checkpoint. */
export interface Instalment {
  readonly checkpoint: Checkpoint;
  readonly periods: readonly Period[];
  readonly events: readonly Event[];
  readonly begun: readonly Refusals[];
}

export function emptyCheckpoint(time: number): Checkpoint {
  return { time, open: { fineQuotas: [], hourlyQuotas: [], hourlyNodes: [] }, episodes: [], edits: [] };
}

export class Chronicle {
  readonly #meter: Meter;
  readonly #periods: Period[] = [];
  readonly #events: Event[] = [];
  readonly #open: Record<Series, readonly Row[]>;
  #time: number;

  /** `view` is the state at `time`. Any time since the checkpoint is a gap. */
  constructor(
    private last: Checkpoint,
    view: View,
    time: number,
    labels: readonly string[],
  ) {
    this.#open = { ...last.open };
    this.#time = last.time;
    this.#closePeriods(Math.max(time, last.time));
    this.#meter = new Meter(view, this.#time, labels);
  }

  get hasEvents(): boolean {
    return this.#events.length > 0;
  }

  /** `view` is the state at or soon after the commit. */
  apply(commit: { time: number; actor: string; changesOf: ChangesOf }, view: View): void {
    const time = Math.max(commit.time, this.#time);
    const boundary = startOf(time, FINE);
    if (time - this.#time > LONGEST_SILENCE) this.#take(this.#time, time);
    else if (boundary > this.#time) this.#take(boundary);
    this.#closePeriods(time);
    for (const event of eventsIn(commit, this.#meter, view)) this.#events.push(event);
    this.#meter.apply(time, commit.changesOf);
  }

  flush(notes: readonly Notes[]): Instalment {
    const time = this.#time;
    this.#take(time);
    const edits = [...this.last.edits, ...notes.flatMap((each) => each.edits)];
    const { open, begun, ended } = advanceEpisodes(
      this.last.episodes,
      notes.flatMap((each) => each.refusals),
      time,
    );
    const events = [
      ...this.#events.splice(0).map((event) => withEditor(event, edits)),
      ...ended.map(eventOf),
    ];
    const recent = edits.filter((edit) => time - edit.time < EDITS.keptFor).slice(-EDITS.most);
    this.last = { time, open: { ...this.#open }, episodes: open, edits: recent };
    return { checkpoint: this.last, periods: this.#periods.splice(0), events, begun };
  }

  #take(time: number, resumeTime = time): void {
    const rows = this.#meter.take(time, resumeTime);
    for (const series of ALL_SERIES)
      this.#open[series] = new RowSums(this.#open[series]).add(rows[SERIES[series].of]).rows;
  }

  /** Moves on to `time`, and finishes the periods that end by then. */
  #closePeriods(time: number): void {
    for (const series of ALL_SERIES) {
      const startTime = startOf(this.#time, SERIES[series].step);
      if (startOf(time, SERIES[series].step) === startTime) continue;
      this.#periods.push({ series, startTime, rows: this.#open[series] });
      this.#open[series] = [];
    }
    this.#time = time;
  }
}
