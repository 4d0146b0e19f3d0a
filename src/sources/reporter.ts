import { equal } from "../model/equal.js";
import type { Log } from "../runtime/logging.js";
import type { Problem } from "../model/problem.js";
import { messageOf } from "../model/refusal.js";
import type { Doubt } from "../quota/clusters/clusters.js";
import type { Mirror } from "./mirror.js";
import { pause } from "../runtime/waiting.js";
import { BackOff } from "../runtime/back-off.js";
import type { Timings } from "../apiserver/timings.js";

/** How well a cluster is known: not yet, up to a time, or with a doubt. */
export type Standing =
  | { readonly state: "loading" }
  | { readonly state: "known"; readonly time: number; readonly problems: readonly Problem[] }
  | { readonly state: "doubtful"; readonly doubt: Doubt };

/**
 * Tells the mirror a cluster's standing: at once when there is news, and otherwise at intervals. One
 * loop does it, so that a confirmation never overtakes the doubt that came after it.
 */
export class Reporter {
  private reported: Standing = { state: "loading" };
  private alarm = new AbortController();

  constructor(
    private readonly standing: () => Standing,
    private readonly mirror: Pick<Mirror, "confirm" | "doubt">,
    private readonly timings: Timings,
    private readonly log: Log,
  ) {}

  /** To be called whenever the standing may have changed. */
  notice(): void {
    if (!equal(timeless(this.standing()), timeless(this.reported))) this.alarm.abort();
  }

  async run(signal: AbortSignal): Promise<void> {
    const backOff = new BackOff(this.timings);
    signal.addEventListener("abort", () => this.alarm.abort());
    while (!signal.aborted) {
      this.alarm = new AbortController();
      let wait = this.timings.confirmation;
      try {
        await this.report(this.standing());
        backOff.reset();
      } catch (error) {
        this.log.warn({ cause: messageOf(error) }, "cannot record how current the cluster is");
        wait = backOff.next();
      }
      await pause(wait, this.alarm.signal);
    }
  }

  private async report(standing: Standing): Promise<void> {
    this.reported = standing;
    if (standing.state === "known") await this.mirror.confirm(standing.time, standing.problems);
    // Repeating a doubt commits nothing, except the turn to STALE when its time has come.
    if (standing.state === "doubtful") await this.mirror.doubt(standing.doubt);
  }
}

/** A later time alone is no news. */
function timeless(standing: Standing): object {
  return { ...standing, time: 0 };
}
