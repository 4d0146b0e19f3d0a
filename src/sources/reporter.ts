import { equal } from "../model/equal.js";
import type { Log } from "../runtime/logging.js";
import type { Problem, SourceError } from "../model/problem.js";
import { messageOf } from "../model/refusal.js";
import type { Mirror } from "./mirror.js";
import { aborted, pause } from "../runtime/waiting.js";
import { BackOff } from "../runtime/back-off.js";
import type { Timings } from "../apiserver/timings.js";

/** What the informers know of a cluster: nothing yet, everything up to a time, or only that reading it fails. */
export type SyncStatus =
  | { readonly state: "loading" }
  | { readonly state: "known"; readonly time: number; readonly problems: readonly Problem[] }
  | { readonly state: "failing"; readonly error: SourceError };

export interface Reporting {
  /** A Confirmer moves the cluster's time on, so a status that is "known" is reported only when it changes. */
  readonly isConfirmedWithOthers?: boolean;
  /** Is called once something other than "loading" has been reported, and after each later report. */
  readonly onReport?: () => void;
}

/**
 * Tells the mirror a cluster's sync status: at once when it changes, and otherwise at intervals. A single loop does
 * it, so that an old confirmation cannot be committed after a newer error.
 */
export class Reporter {
  private reported: SyncStatus = { state: "loading" };
  private alarm = new AbortController();

  constructor(
    private readonly status: () => SyncStatus,
    private readonly mirror: Pick<Mirror, "confirm" | "reportError">,
    private readonly timings: Timings,
    private readonly log: Log,
    private readonly options: Reporting,
  ) {}

  /** To be called whenever the status may have changed. */
  notice(): void {
    if (!equal(withoutTime(this.status()), withoutTime(this.reported))) this.reportAgain();
  }

  reportAgain(): void {
    this.alarm.abort();
  }

  async run(signal: AbortSignal): Promise<void> {
    const backOff = new BackOff(this.timings);
    signal.addEventListener("abort", () => this.alarm.abort());
    while (!signal.aborted) {
      this.alarm = new AbortController();
      try {
        await this.report(this.status());
        backOff.reset();
        await (this.options.isConfirmedWithOthers && this.reported.state !== "failing"
          ? aborted(this.alarm.signal)
          : pause(this.timings.confirmation, this.alarm.signal));
      } catch (error) {
        this.warnOf(error, signal);
        await pause(backOff.next(), this.alarm.signal);
      }
    }
  }

  /** A report that a stop cuts off is no fault. */
  private warnOf(error: unknown, signal: AbortSignal): void {
    if (!signal.aborted)
      this.log.warn({ cause: messageOf(error) }, "cannot record how current the cluster is");
  }

  private async report(status: SyncStatus): Promise<void> {
    this.reported = status;
    if (status.state === "known") await this.mirror.confirm(status.time, status.problems);
    // Repeating the same error commits nothing, until it has lasted long enough to make the cluster STALE.
    if (status.state === "failing") await this.mirror.reportError(status.error);
    if (status.state !== "loading") this.options.onReport?.();
  }
}

/** For comparing: a status that differs only in its time need not be reported at once. */
function withoutTime(status: SyncStatus): object {
  return { ...status, time: 0 };
}
