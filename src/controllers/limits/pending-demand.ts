import { demandsIn } from "../../kube/karpenter/failed-scheduling.js";
import { MINUTE } from "../../model/limits.js";
import type { Demand } from "../../quota/nodepools/demand.js";
import type { Sink } from "../../apiserver/informer.js";

/** Karpenter repeats its Event every 5 minutes while the pod waits. An older one is about a pod that has stopped waiting. */
const RECENT = 6 * MINUTE;
/** A thousand pods of one Deployment say the same, and one of them is enough for a denial. */
const MOST_KEPT = 256;

/** What Karpenter's Events have said since the last look. */
export class PendingDemand implements Sink<Demand[]> {
  readonly project = demandsIn;
  readonly #latest = new Map<string, Demand>();

  get isEmpty(): boolean {
    return this.#latest.size === 0;
  }

  /** Newest first. */
  take(now: number): Demand[] {
    const recent = [...this.#latest.values()].filter(({ time }) => time > now - RECENT);
    this.#latest.clear();
    return recent
      .map((each) => ({ ...each, time: Math.min(each.time, now) }))
      .sort((a, b) => b.time - a.time);
  }

  put(events: readonly Demand[][]): void {
    for (const demand of events.flat().sort((a, b) => b.time - a.time)) {
      const key = [demand.pool, ...demand.requests].join();
      const known = this.#latest.get(key);
      if (known ? known.time < demand.time : this.#latest.size < MOST_KEPT) this.#latest.set(key, demand);
    }
  }

  replace(events: readonly Demand[][]): void {
    this.put(events);
  }

  remove(): void {
    // An Event that expires says nothing of its pod.
  }
}
