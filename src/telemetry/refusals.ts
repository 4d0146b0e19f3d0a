import { Counter, type Registry } from "prom-client";
import type { Replica } from "../ledger/replica.js";
import type { Refusals } from "../model/notes.js";
import { first } from "../model/records.js";
import { clustersByName } from "../quota/clusters/clusters.js";
import { markedName } from "../quota/counting/quota-ref.js";
import { limitsOf } from "../quota/counting/usage.js";

function labelsOf({ names: [cluster = ""], quota, fleet, shadow }: Refusals) {
  return { cluster, quota: markedName({ quota, fleet }), mode: shadow ? "shadow" : "enforced" };
}

/** A series goes when its quota or its cluster does. */
export class RefusalCounter {
  readonly #counter: Counter;
  readonly #series = new Map<string, Refusals>();

  constructor(
    registry: Registry,
    private readonly replica: Replica,
  ) {
    this.#counter = new Counter({
      name: "quorate_refusals_total",
      help: "Times that a quota refused an autoscaler, or in shadow mode would have",
      labelNames: ["cluster", "quota", "mode"],
      registers: [registry],
      collect: () => this.#forgetGone(),
    });
  }

  /** Those of one denial. An ask that runs into two limits of one quota is one refusal. */
  count(refusals: readonly Refusals[]): void {
    for (const [key, each] of new Map(refusals.map((one) => [JSON.stringify(labelsOf(one)), one]))) {
      this.#series.set(key, each);
      this.#counter.inc(labelsOf(each));
    }
  }

  #forgetGone(): void {
    const { state } = this.replica;
    for (const [key, each] of this.#series) {
      const cluster = first(state.scan(clustersByName, [labelsOf(each).cluster]));
      if (cluster && limitsOf(state, cluster.id, each)) continue;
      this.#series.delete(key);
      this.#counter.remove(labelsOf(each));
    }
  }
}
