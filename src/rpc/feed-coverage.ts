// Which FleetQuotas a reader of only some inventories may see, commit by commit.
import { setImmediate } from "node:timers/promises";
import type { Commit } from "../ledger/commit.js";
import type { Cursor } from "../ledger/cursor.js";
import type { Replica } from "../ledger/replica.js";
import type { Scope } from "../model/scope.js";
import type { ClusterId } from "../quota/clusters/clusters.js";
import { coverages, type Coverage } from "../quota/counting/usage.js";
import type { Visibility } from "./access/authorizer.js";
import { namesAt, namesIn } from "./feed-names.js";

/** A quota and a cluster, with the cluster's names if the quota covers it, and none if it does not. */
interface Pair {
  readonly quota: string;
  readonly cluster: ClusterId;
  readonly names: readonly string[];
}

/**
 * A commit that changes a quota's totals does not list the quota's clusters, since a grant would then cost more with
 * each. So the reader's own are followed here. They are worked out from the history, which any replica can do.
 */
export class OwnCoverage {
  readonly #byQuota = new Map<string, Set<ClusterId>>();

  private constructor(private readonly visibility: Visibility) {}

  /** As it was at a cursor that the replica has reached: the present, with the commits since then undone. */
  static async at(replica: Replica, cursor: Cursor, visibility: Visibility): Promise<OwnCoverage> {
    const { state } = replica;
    const earliest = new Map<string, Pair>();
    const keepFirst = (pair: Pair) => {
      const key = `${pair.quota} ${pair.cluster}`;
      if (!earliest.has(key)) earliest.set(key, pair);
    };
    for (let at = cursor; at.number < state.cursor.number;) {
      await setImmediate();
      const commits = await replica.commitsAfter(at);
      for (const commit of commits) pairsIn(commit, "before").forEach(keepFirst);
      at = commits.at(-1)?.cursor ?? state.cursor;
    }
    for (const { quota, cluster } of state.scan(coverages, []))
      keepFirst({ quota, cluster, names: namesAt(state)(cluster) });

    const own = new OwnCoverage(visibility);
    await visibility.lookAt([...earliest.values()].flatMap(({ names }) => names));
    own.#take(earliest.values());
    return own;
  }

  /** The names of the FleetQuotas that cover one of the reader's clusters. */
  get quotas(): ReadonlySet<string> {
    return new Set(this.#byQuota.keys());
  }

  /** Pass these to `visibility.lookAt` before calling `follow`. */
  scopesOf(commit: Commit): Scope[] {
    return pairsIn(commit, "after").flatMap(({ names }) => names);
  }

  follow(commit: Commit): void {
    this.#take(pairsIn(commit, "after"));
  }

  #take(pairs: Iterable<Pair>): void {
    for (const { quota, cluster, names } of pairs) {
      const own = this.#byQuota.get(quota) ?? new Set();
      if (names.some((name) => this.visibility.sees(name))) own.add(cluster);
      else own.delete(cluster);
      if (own.size > 0) this.#byQuota.set(quota, own);
      else this.#byQuota.delete(quota);
    }
  }
}

function pairsIn(commit: Commit, side: "before" | "after"): Pair[] {
  const namesOf = namesIn(commit, side);
  return commit.changes
    .filter(({ table }) => table === coverages)
    .map((change) => {
      const { quota, cluster } = (change.after ?? change.before) as Coverage;
      return { quota, cluster, names: change[side] ? namesOf(cluster) : [] };
    });
}
