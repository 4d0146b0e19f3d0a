// When each webhook and plug-in last called, and when anyone last asked for capacity. It changes with every call, so
// it is kept in the store's notes and never in a commit, and no call waits for it.
import { HOUR, SECOND } from "../model/limits.js";
import type { Store } from "./store.js";

const REWRITE_AFTER = 10 * SECOND;
const KEEP_FOR = 7 * 24 * HOUR;

export interface Heard {
  /** The cluster's id. */
  readonly cluster: string;
  readonly kind: "webhook" | "plugIn" | "api";
  readonly name: string;
  readonly enforcing: boolean;
  readonly time: number;
}

export class LastHeard {
  /** What this replica has heard or read, which is all that it knows while the store is away. */
  readonly #known = new Map<string, Heard>();

  constructor(private readonly store: Store) {}

  record(call: Omit<Heard, "time">): void {
    const heard = { time: this.store.now(), ...call };
    const key = `${call.cluster} ${call.kind} ${call.name}`;
    const earlier = this.#known.get(key);
    if (earlier?.enforcing === heard.enforcing && heard.time - earlier.time < REWRITE_AFTER) return;
    this.#known.set(key, heard);
    this.store.putNote(key, JSON.stringify(heard)).catch(() => undefined);
  }

  /** By cluster. It also forgets what is old, such as the calls of clusters that are gone. */
  async read(): Promise<Map<string, Heard[]>> {
    for (const [key, text] of await this.store.notes().catch(() => [])) {
      const heard = JSON.parse(text) as Heard;
      if (heard.time > (this.#known.get(key)?.time ?? 0)) this.#known.set(key, heard);
    }
    const byCluster = new Map<string, Heard[]>();
    for (const [key, heard] of this.#known) {
      if (this.store.now() - heard.time < KEEP_FOR) {
        byCluster.set(heard.cluster, [...(byCluster.get(heard.cluster) ?? []), heard]);
      } else {
        this.#known.delete(key);
        this.store.putNote(key, undefined).catch(() => undefined);
      }
    }
    return byCluster;
  }
}
