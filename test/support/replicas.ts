import { Ledger } from "../../src/ledger/ledger.js";
import { HUB } from "../../src/quota/clusters/clusters.js";
import { SCHEMA } from "../../src/server/ledger.js";
import { Mirror } from "../../src/sources/mirror.js";
import { aCluster, apiOf, QUIET } from "./cluster.js";
import { faulty, seeded } from "./faulty-store.js";

/** A ledger that starts from what the cluster's store holds now. */
export async function anotherReplica({ store, maxSurge }, wrap = (same) => same) {
  const ledger = await Ledger.open(wrap(store), SCHEMA, QUIET);
  return { ledger, api: apiOf(ledger, { maxSurge }), mirror: new Mirror(ledger, HUB, "test") };
}

/** The ways that every property is run. Each gives a cluster, and the replicas to spread its calls over. */
export const SET_UPS = {
  async "one ledger"(_, options) {
    const cluster = await aCluster([], options);
    return { cluster, replicas: [cluster] };
  },
  async "two ledgers whose appends are late and whose replies get lost"(seed, options) {
    const cluster = await aCluster([], { ...options, wrap: (store) => faulty(store, seeded(seed)) });
    const other = await anotherReplica(cluster, (store) => faulty(store, seeded(seed + 1)));
    return { cluster, replicas: [cluster, other] };
  },
};

/** `SEED=7 RUNS=1000 npm test` explores further. */
export function propertyOptions(numRuns) {
  return { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? numRuns) };
}
