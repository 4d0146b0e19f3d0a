// What one grant costs in Redis, in bytes and in time, and how three replicas share the commits.
import assert from "node:assert/strict";
import { anAsk, aQuota, TYPE, ZONE } from "../../test/support/builders.js";
import { connectTo } from "../../test/support/clients.js";
import { percentiles } from "../support/measure.js";
import { rounded, table } from "../support/report.js";
import { range } from "../support/rig.js";

const CALLS = 3000;
const CALLERS_OF_A_REPLICA = 16;
const LOAD_GRANTS = 12_000;

const labels = { [TYPE]: "c5.large", [ZONE]: "eu-west-1a", "karpenter.sh/nodepool": "general" };
const asks = [anAsk(1, { labels, capacity: { cpu: 2, memory: "4Gi" } })];

export async function redis(rig, report) {
  await oneAtATime(rig, report);
  await underLoad(rig, report);
}

/** Starts a service, in memory if there is no Redis, and gives the function that gets one grant from it. */
async function aReplica(rig, redis) {
  const quota = aQuota("all", { nodes: 1e6, cpu: 1e7 });
  const { addresses } = await rig.serve(...(redis?.flags ?? []), ...rig.manifests([quota]));
  const { capacity, disconnect } = connectTo(addresses);
  rig.keep({ stop: disconnect });
  return async () => {
    const request = { cluster: "local", id: crypto.randomUUID(), autoscaler: "karpenter", asks };
    assert.ok((await capacity.reserve(request)).granted);
  };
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

async function oneAtATime(rig, report) {
  const everySecond = await rig.redis("everysec");
  const sides = [
    { name: "Memory", grant: await aReplica(rig), times: [] },
    { name: "Redis, `appendfsync everysec`", grant: await aReplica(rig, everySecond), times: [] },
    { name: "Redis, `appendfsync always`", grant: await aReplica(rig, await rig.redis("always")), times: [] },
  ];

  const before = await totalsOf(everySecond);
  // The sides take turns, so that whatever else the machine does falls on all alike. The first half warms up.
  for (let turn = 0; turn < 2 * CALLS; turn++) {
    for (const { grant, times } of sides) {
      const begun = performance.now();
      await grant();
      if (turn >= CALLS) times.push(performance.now() - begun);
    }
  }
  const after = await totalsOf(everySecond);

  const medians = sides.map(({ times }) => percentiles(times).p50);
  const rows = sides.map(({ name }, at) => [name, rounded(medians[at]), rounded(medians[at] / medians[0])]);
  report.note(table(["Store", "`Reserve`, median round trip (ms)", "Ratio"], rows));
  const costs = Object.keys(after).map((name) => [name, rounded((after[name] - before[name]) / (2 * CALLS))]);
  report.note(table(["For one grant", "Cost"], costs));
}

async function underLoad(rig, report) {
  const redis = await rig.redis();
  const replicas = await Promise.all(range(3, () => aReplica(rig, redis)));
  const grants = replicas.map(() => 0);
  let left = LOAD_GRANTS;
  async function keepCalling(grant, at) {
    for (; left-- > 0; grants[at]++) await grant();
  }
  const begun = performance.now();
  await Promise.all(range(CALLERS_OF_A_REPLICA, () => replicas.map(keepCalling)).flat());
  const perSecond = rounded((1000 * LOAD_GRANTS) / (performance.now() - begun));
  const shares = grants.map((count) => `${rounded((100 * count) / LOAD_GRANTS)}%`).join(", ");
  report.note(`Three replicas under load: ${perSecond} grants a second, in shares of ${shares}.`);
}
