import { equal } from "../model/equal.js";
import type { Log } from "../runtime/logging.js";
import type { Problem, SourceError } from "../model/problem.js";
import { messageOf } from "../model/refusal.js";
import type { Mirror } from "./mirror.js";
import { pause } from "../runtime/waiting.js";
import { BackOff } from "../runtime/back-off.js";
import type { Timings } from "../apiserver/timings.js";

/** What the informers know of a cluster: nothing yet, everything up to a time, or only that reading it fails. */
export type SyncStatus =
  | { readonly state: "loading" }
  | { readonly state: "known"; readonly time: number; readonly problems: readonly Problem[] }
  | { readonly state: "failing"; readonly error: SourceError };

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
  ) {}

  /** To be called whenever the status may have changed. */
  notice(): void {
    if (!equal(withoutTime(this.status()), withoutTime(this.reported))) this.alarm.abort();
  }

  async run(signal: AbortSignal): Promise<void> {
    const backOff = new BackOff(this.timings);
    signal.addEventListener("abort", () => this.alarm.abort());
    while (!signal.aborted) {
      this.alarm = new AbortController();
      let wait = this.timings.confirmation;
      try {
        await this.report(this.status());
        backOff.reset();
      } catch (error) {
        this.log.warn({ cause: messageOf(error) }, "cannot record how current the cluster is");
        wait = backOff.next();
      }
      await pause(wait, this.alarm.signal);
    }
  }

  private async report(status: SyncStatus): Promise<void> {
    this.reported = status;
    if (status.state === "known") await this.mirror.confirm(status.time, status.problems);
    // Repeating the same error commits nothing, until it has lasted long enough to make the cluster STALE.
    if (status.state === "failing") await this.mirror.reportError(status.error);
  }
}

/** For comparing: a status that differs only in its time need not be reported at once. */
function withoutTime(status: SyncStatus): object {
  return { ...status, time: 0 };
}
