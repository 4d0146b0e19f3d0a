import { getHeapStatistics } from "node:v8";
import { slotsByAutoscaler } from "../explain/holders.js";
import { nodesInTransit } from "../explain/holdings.js";
import { fleetSchema } from "../fleet/schema.js";
import { Ledger } from "../ledger/ledger.js";
import { leases } from "../ledger/lease-record.js";
import { recomputed } from "../ledger/recompute.js";
import { MemoryStore } from "../ledger/memory-store.js";
import { LogOnce, type Log } from "../runtime/logging.js";
import type { Schema } from "../model/records.js";
import { Refusal } from "../model/refusal.js";
import { LOCAL } from "../model/scope.js";
import { pause } from "../runtime/waiting.js";
import { addCluster, clusters, HUB } from "../quota/clusters/clusters.js";
import type { Parts } from "../runtime/parts.js";
import type { Settings } from "./settings.js";

const RETRY_MS = 100;

/** All that is stored. New kinds and optional fields fit the present format; any other change needs a new one. */
export const SCHEMA: Schema = {
  ...fleetSchema,
  tables: [...fleetSchema.tables, leases, recomputed],
  indexes: [...fleetSchema.indexes, nodesInTransit],
  tallies: [...fleetSchema.tallies, slotsByAutoscaler],
};

/** Waits for as long as the store is away. If the signal aborts meanwhile, throws its reason. */
export async function openLedger(
  settings: Settings,
  parts: Parts,
  log: Log,
  signal: AbortSignal,
  makeRoom?: () => Promise<boolean>,
): Promise<Ledger> {
  const withRetries = retrying(log, signal);
  const store =
    settings.redis === undefined
      ? memoryStore(settings, log)
      : await redisStore(settings.redis, settings, log, makeRoom);
  if (!(store instanceof MemoryStore)) {
    parts.add(() => store.close());
    await withRetries(() => store.connect());
  }
  const ledger = await withRetries(() => Ledger.open(store, SCHEMA, log));
  parts.add(() => ledger.close());
  if (!ledger.state.get(clusters, [HUB]))
    await withRetries(() => ledger.submit(addCluster(HUB, LOCAL), "serve"));
  return ledger;
}

function memoryStore({ historySize }: Settings, log: Log): MemoryStore {
  log.warn({}, "the ledger is in memory: a restart forgets reservations, verdicts and earlier generations");
  // The history is on the heap too, so it must leave room for everything else.
  return new MemoryStore({ historyBytes: Math.min(historySize, getHeapStatistics().heap_size_limit / 4) });
}

async function redisStore(url: string, settings: Settings, log: Log, makeRoom?: () => Promise<boolean>) {
  const { parseRedisUrl } = await import("../ledger/redis/address.js");
  const { RedisStore } = await import("../ledger/redis/store.js");
  const address = parseRedisUrl(url);
  log.info({ redis: address.name, prefix: settings.redisPrefix }, "the ledger is in Redis");
  return new RedisStore({
    address,
    prefix: settings.redisPrefix,
    historyBytes: settings.historySize,
    minReplicas: settings.redisMinReplicas,
    recoveryMs: settings.redisRecovery,
    makeRoom,
    log,
  });
}

/** Repeats a step for as long as it is refused, as it is while Redis is down. */
function retrying(log: Log, signal: AbortSignal) {
  const errors = new LogOnce(log);
  return async <T>(step: () => Promise<T>): Promise<T> => {
    for (;;) {
      try {
        return await step();
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        errors.write({}, `waiting to start: ${error.message}`);
      }
      await pause(RETRY_MS, signal);
      signal.throwIfAborted();
    }
  };
}
