import { demandsIn } from "../../kube/karpenter/failed-scheduling.js";
import { MINUTE } from "../../model/limits.js";
import type { Demand } from "../../quota/nodepools/demand.js";
import type { Sink } from "../../apiserver/informer.js";

/** Karpenter repeats its Event every 5 minutes while the pod waits. An older one is about a pod that has stopped waiting. */
const RECENT = 6 * MINUTE;
/** Karpenter writes its Event while it creates the claims that use the room up, so the Event can come first. */
const CLAIMS_FOLLOW_WITHIN = MINUTE;
/** A thousand pods of one Deployment say the same, and one of them is enough for a denial. */
const MOST_KEPT = 256;

/** What Karpenter's Events have said, until it has become a denial or is too old to. */
export class PendingDemand implements Sink<Demand[]> {
  readonly project = demandsIn;
  readonly #latest = new Map<string, Demand>();
  #hasNews = false;

  /** Whether an Event has come since the last look. */
  get hasNews(): boolean {
    return this.#hasNews;
  }

  /** Newest first. */
  look(now: number): Demand[] {
    const recent = [...this.#latest.values()].filter(({ time }) => time > now - RECENT);
    this.#forget(({ time }) => time <= now - CLAIMS_FOLLOW_WITHIN);
    this.#hasNews = false;
    return recent
      .map((each) => ({ ...each, time: Math.min(each.time, now) }))
      .sort((a, b) => b.time - a.time);
  }

  /** The pool's denial is on record, and stands for all its pods. */
  settle(pool: string): void {
    this.#forget((each) => each.pool === pool);
  }

  put(events: readonly Demand[][]): void {
    for (const demand of events.flat().sort((a, b) => b.time - a.time)) {
      const key = [demand.pool, ...demand.requests].join();
      const known = this.#latest.get(key);
      if (known ? known.time >= demand.time : this.#latest.size >= MOST_KEPT) continue;
      this.#latest.set(key, demand);
      this.#hasNews = true;
    }
  }

  replace(events: readonly Demand[][]): void {
    this.put(events);
  }

  remove(): void {
    // An Event that expires says nothing of its pod.
  }

  #forget(test: (demand: Demand) => boolean): void {
    for (const [key, demand] of this.#latest) if (test(demand)) this.#latest.delete(key);
  }
}
