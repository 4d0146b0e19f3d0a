// What one grant costs in Redis, in bytes and in time, and how three replicas share the commits.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { anAsk, aQuota, TYPE, ZONE } from "../../test/support/builders.js";
import { startRedis } from "../../test/support/redis.js";
import { serve } from "../../test/support/service.js";
import { CALLS, mediansMs, round } from "../timing.js";

const CALLERS_OF_A_REPLICA = 16;
const LOAD_GRANTS = 12_000;

const labels = { [TYPE]: "c5.large", [ZONE]: "eu-west-1a", "karpenter.sh/nodepool": "general" };
const asks = [anAsk(1, { labels, capacity: { cpu: 2, memory: "4Gi" } })];

async function grant(capacity) {
  const request = { cluster: "local", id: crypto.randomUUID(), autoscaler: "karpenter", asks };
  if (!(await capacity.reserve(request)).granted) throw new Error("a reservation was denied");
}

const folder = mkdtempSync(join(tmpdir(), "quorate-bench-"));
const running = [{ stop: () => rmSync(folder, { recursive: true }) }];
const keep = (part) => (running.push(part), part);

async function replicaOn(redis) {
  const store = redis ? ["--redis", redis.url, "--redis-recovery", "1ms"] : [];
  return { redis, service: keep(await serve(["--manifests", folder, ...store])) };
}

async function syncedRedis(appendfsync) {
  return keep(await startRedis({ appendOnly: true, args: ["--appendfsync", appendfsync] }));
}

async function totalsOf({ call }) {
  const info = await call("INFO", "everything");
  const figure = (pattern) => Number(pattern.exec(info)[1]);
  const memoryOf = (key) => call("MEMORY", "USAGE", `{quorate}:${key}`, "SAMPLES", 0);
  return {
    "Bytes sent to Redis": figure(/total_net_input_bytes:(\d+)/),
    "Bytes counted against --history-size": Number(await call("HGET", "{quorate}:records", "#bytes")),
    "Bytes of memory for history": await memoryOf("commits"),
    "Bytes of memory for records": await memoryOf("records"),
    "Bytes in the append-only file": figure(/aof_current_size:(\d+)/),
    "Microseconds in scripts": figure(/cmdstat_evalsha:calls=\d+,usec=(\d+)/),
  };
}

async function oneAtATime() {
  const stores = {
    Memory: await replicaOn(undefined),
    "Redis, appendfsync everysec": await replicaOn(await syncedRedis("everysec")),
    "Redis, appendfsync always": await replicaOn(await syncedRedis("always")),
  };
  const { redis } = stores["Redis, appendfsync everysec"];
  const before = await totalsOf(redis);
  const medians = await mediansMs(Object.values(stores), grant);
  const after = await totalsOf(redis);

  const perGrant = (name) => ({ "per grant": round((after[name] - before[name]) / (2 * CALLS)) });
  console.table(Object.fromEntries(Object.keys(after).map((name) => [name, perGrant(name)])));
  const timeOf = (at) => ({ "median (ms)": round(medians[at]), ratio: round(medians[at] / medians[0]) });
  console.table(Object.fromEntries(Object.keys(stores).map((name, at) => [name, timeOf(at)])));
}

async function underLoad() {
  const redis = await syncedRedis("everysec");
  const replicas = await Promise.all([redis, redis, redis].map(replicaOn));
  const grants = replicas.map(() => 0);
  let left = LOAD_GRANTS;
  async function keepCalling({ service }, at) {
    for (; left-- > 0; grants[at]++) await grant(service.capacity);
  }
  const begun = performance.now();
  await Promise.all(Array.from({ length: CALLERS_OF_A_REPLICA }, () => replicas.map(keepCalling)).flat());
  const perSecond = round((1000 * LOAD_GRANTS) / (performance.now() - begun));
  const shares = grants.map((count) => `${round((100 * count) / LOAD_GRANTS)}%`).join(", ");
  console.log(`Three replicas under load: ${perSecond} grants a second, in shares of ${shares}`);
}

try {
  writeFileSync(join(folder, "quota.json"), JSON.stringify(aQuota("all", { nodes: 1e6, cpu: 1e7 })));
  await oneAtATime();
  await underLoad();
} finally {
  for (const part of running.reverse()) await part.stop();
}
