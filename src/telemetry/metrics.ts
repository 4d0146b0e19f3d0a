// The metrics of what this process does. No label here takes a caller's text.
import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from "prom-client";
import type { Ledger } from "../ledger/ledger.js";
import { SECOND } from "../model/limits.js";
import type { Edit, Refusals } from "../model/notes.js";
import type { Meters } from "../runtime/meters.js";
import { addGauges } from "./gauges.js";
import { RefusalCounter } from "./refusals.js";

const BUCKETS = [0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5];

export class Metrics implements Meters {
  readonly #registry = new Registry();
  readonly #calls = this.#counter("quorate_calls_total", "Calls that have ended", ["method", "code"]);
  readonly #callSeconds = this.#histogram(
    "quorate_call_duration_seconds",
    "How long calls other than streams took",
    ["method"],
  );
  readonly #streams = {
    Watch: this.#gauge("quorate_feed_readers", "Open streams of the feed"),
    WatchReviews: this.#gauge("quorate_review_streams", "Open streams of reporting validators"),
  };
  readonly #grants = this.#counter("quorate_grants_total", "Answers that let nodes be added", ["via"]);
  readonly #denials = this.#counter(
    "quorate_denials_total",
    "Answers that did not, or in shadow mode would not have",
    ["via", "dry_run"],
  );
  readonly #reviews = this.#counter(
    "quorate_admission_reviews_total",
    "Admission reviews, by their HTTP status",
    ["webhook", "status"],
  );
  readonly #reviewSeconds = this.#histogram(
    "quorate_admission_duration_seconds",
    "How long admission reviews took",
    ["webhook"],
  );

  readonly #refusals: RefusalCounter;

  constructor(
    ledger: Ledger,
    private readonly history?: Pick<Meters, "refused" | "edited">,
  ) {
    const commitSeconds = this.#histogram(
      "quorate_commit_duration_seconds",
      "How long the store took to confirm a batch of commands",
      [],
    );
    const failures = this.#counter(
      "quorate_commit_failures_total",
      "Times that the store could not be reached or written",
      [],
    );
    ledger.listen({
      appended: (_, milliseconds) => commitSeconds.observe(milliseconds / SECOND),
      failed: () => failures.inc(),
    });
    // A series must be there before its first event, or that event shows in no rate.
    for (const via of ["api", "admission"]) {
      this.#grants.labels(via).inc(0);
      for (const dryRun of ["false", "true"]) this.#denials.labels(via, dryRun).inc(0);
    }
    this.#denials.labels("limits", "false").inc(0);
    this.#refusals = new RefusalCounter(this.#registry, ledger);
    addGauges(this.#registry, ledger);
    collectDefaultMetrics({ register: this.#registry });
  }

  call(method: string): (code: string) => void {
    const stream = Object.hasOwn(this.#streams, method)
      ? this.#streams[method as "Watch" | "WatchReviews"]
      : undefined;
    const start = performance.now();
    stream?.inc();
    return (code) => {
      this.#calls.inc({ method, code });
      if (stream) stream.dec();
      else this.#callSeconds.observe({ method }, (performance.now() - start) / SECOND);
    };
  }

  review(webhook: string): (status: number) => void {
    const stop = this.#reviewSeconds.startTimer({ webhook });
    return (status) => {
      this.#reviews.inc({ webhook, status });
      stop();
    };
  }

  decided(via: "api" | "admission" | "limits", granted: boolean, dryRun: boolean): void {
    if (!granted) this.#denials.inc({ via, dry_run: String(dryRun) });
    else if (!dryRun) this.#grants.inc({ via });
  }

  refused(refusals: readonly Refusals[]): void {
    this.#refusals.count(refusals);
    this.history?.refused(refusals);
  }

  edited(edit: Edit): void {
    this.history?.edited(edit);
  }

  async page(): Promise<{ type: string; text: string }> {
    return { type: this.#registry.contentType, text: await this.#registry.metrics() };
  }

  #counter(name: string, help: string, labelNames: string[]): Counter {
    return new Counter({ name, help, labelNames, registers: [this.#registry] });
  }

  #gauge(name: string, help: string): Gauge {
    return new Gauge({ name, help, registers: [this.#registry] });
  }

  #histogram(name: string, help: string, labelNames: string[]): Histogram {
    return new Histogram({ name, help, labelNames, buckets: BUCKETS, registers: [this.#registry] });
  }
}
