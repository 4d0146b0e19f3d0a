// A real hub lists MEMBERS (1,000) Cluster API Clusters with their Secrets, and a FleetQuota covers them all. A stand-in
// serves the members, over TLS with client certificates. The ledger is in Redis. PUBLISH=1 adds --publish-limits.
// The CPU time and memory are the lease holder's. STAGES=idle, say, runs only that one after the cold start.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { loadavg } from "node:os";
import { setTimeout } from "node:timers/promises";
import { Kind } from "../../src/gen/quorate/v1/feed_pb.js";
import { SyncState } from "../../src/gen/quorate/v1/inventory_pb.js";
import { aFleetQuota } from "../../test/support/builders.js";
import { connectTo } from "../../test/support/clients.js";
import { eventually } from "../../test/support/eventually.js";
import { aCapiCluster, aNamespace } from "../../test/support/fleet-objects.js";
import { aSecret } from "../../test/support/members.js";
import { cpuOf, percentiles } from "../support/measure.js";
import { NODES_EACH, startMembers } from "../support/members.js";
import { ASK } from "../support/objects.js";
import { rounded } from "../support/report.js";
import { forEach, range } from "../support/rig.js";

const COUNT = Number(process.env.MEMBERS ?? 1000);
const PUBLISHING = process.env.PUBLISH ? ["--publish-limits", "--enforce", "*"] : [];
const STAGES = process.env.STAGES?.split(",") ?? ["idle", "kubelets", "killed", "faults"];
const [RECORDS, COMMITS] = ["{quorate}:records", "{quorate}:commits"];
const GIVE_UP_AFTER = 300_000;

const nameOf = (index) => `fleet/m${String(index).padStart(5, "0")}`;
const secondsSince = (time) => (performance.now() - time) / 1000;
const residentMiB = (pid) =>
  Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]) / 1024;

export async function members(rig, report) {
  const [hub, redis, standIn] = await Promise.all([
    rig.kube(["Cluster", "FleetQuota"]),
    rig.redis(),
    startMembers(rig.folder).then((started) => rig.keep(started)),
  ]);
  await hub.create(aNamespace("fleet"), aFleetQuota("all", { nodes: 1e6 }));
  await forEach(range(COUNT), (index) =>
    hub.create(
      aCapiCluster(nameOf(index)),
      aSecret(nameOf(index), hub, standIn.user, standIn.clusterOf(index)),
    ),
  );

  async function aReplica() {
    const flags = ["--kubeconfig", hub.kubeconfig, "--watch-members", ...redis.flags, ...PUBLISHING];
    const service = await rig.serve(...flags);
    const clients = connectTo(service.addresses);
    rig.keep({ stop: clients.disconnect });
    return { ...service, ...clients };
  }
  const say = (text) => {
    console.error(text);
    report.note(text);
  };
  const result = (work, figure, atMost) => {
    console.error(`${work}: ${rounded(figure)}`);
    report.ratio(`${COUNT} members. ${work}`, "gRPC", figure, { atMost });
  };
  const world = { rig, redis, standIn, aReplica, say, result, replicas: [] };

  for (const stage of [
    coldStart,
    ...[idle, kubelets, killed, faults].filter(({ name }) => STAGES.includes(name)),
  ]) {
    await stage(world);
    say(`The load average after the stage ${stage.name} was ${rounded(loadavg()[0])}.`);
  }
}

/** Follows the members' states on a replica's feed. */
function follow(replica) {
  const [current, lapsed] = [new Set(), new Set()];
  void (async () => {
    for await (const { changes } of replica.feed.watch({ kinds: [Kind.CLUSTER], inventory: "fleet" }))
      for (const { name, sync } of changes.map(({ object }) => object.value)) {
        if (sync.state === SyncState.CURRENT) current.add(name);
        else if (current.delete(name)) lapsed.add(name);
      }
  })().catch(() => undefined);
  return {
    lapsed,
    current,
    allCurrent: () => eventually(() => assert.equal(current.size, COUNT), GIVE_UP_AFTER),
  };
}

/** Makes a call every quarter of a second, until it is stopped. */
function keepCalling(call) {
  const [times, failures] = [[], []];
  let isOver = false;
  const calling = (async () => {
    for (let turn = 0; !isOver; turn++) {
      const begun = performance.now();
      await call(turn).catch((error) => failures.push(error.message));
      times.push(performance.now() - begun);
      await setTimeout(250);
    }
  })();
  return async () => {
    isOver = true;
    await calling;
    return { failures, calls: times.length, longest: Math.max(...times), ...percentiles(times) };
  };
}

/** It waits in the commit queue, and leaves nothing behind. */
const dryRun = (replica, cluster) =>
  replica.capacity.reserve({ cluster, id: "bench", autoscaler: "bench", asks: [ASK], dryRun: true });

async function termOf(redis) {
  const field = (await redis.call("HKEYS", RECORDS)).find((each) => each.startsWith("lease"));
  return JSON.parse(await redis.call("HGET", RECORDS, field)).term;
}

async function coldStart({ aReplica, replicas, redis, say, result }) {
  const begun = performance.now();
  const holder = await aReplica();
  replicas.push(holder);
  const stop = keepCalling(() => dryRun(holder, "local"));
  const feed = follow(holder);
  await feed.allCurrent().catch(async (cause) => {
    const spent = `${rounded(cpuOf([holder.pid]) / 1000)} s of CPU, at a load average of ${rounded(loadavg()[0])}`;
    const fate = `${feed.current.size} are CURRENT and ${feed.lapsed.size} have lapsed, in term ${await termOf(redis)}`;
    throw new Error(`the cold start has not ended after ${spent}: ${fate}`, { cause });
  });
  result("Cold start until all are CURRENT, in seconds", secondsSince(begun), 60);
  const cpu = cpuOf([holder.pid]);
  const { p50, longest, failures } = await stop();
  assert.deepEqual(failures, []);
  const { quota } = await holder.quota.getQuota({ cluster: "*", name: "all" });
  assert.equal(quota.usage.used.nodes, String(COUNT * NODES_EACH));
  result("Leases lost in the cold start", (await termOf(redis)) - 1, 0);
  say(
    `The cold start took ${rounded(cpu / 1000)} s of CPU and left ${rounded(residentMiB(holder.pid))} MiB. ` +
      `A Reserve meanwhile took ${rounded(p50)} ms at the median, and at most ${rounded(longest)} ms.`,
  );
}

/** Two rounds of the longest watches. */
async function costOver({ replicas: [{ pid }], redis, standIn }, milliseconds = 50_000) {
  const [[last]] = await redis.call("XREVRANGE", COMMITS, "+", "-", "COUNT", 1);
  const [begun, cpu, requests] = [performance.now(), cpuOf([pid]), standIn.requests];
  await setTimeout(milliseconds);
  const seconds = secondsSince(begun);
  const commits = await redis.call("XRANGE", COMMITS, `(${last}`, "+");
  return {
    core: (cpuOf([pid]) - cpu) / seconds / 10,
    commits: commits.length / seconds,
    bytes: commits.flat(2).join("").length / seconds,
    requests: (standIn.requests - requests) / seconds,
  };
}

async function idle(world) {
  const { replicas, redis, say, result } = world;
  // For a minute after the start, the holder still deletes the record under which each member waited to be identified.
  await setTimeout(75_000);
  const { core, commits, bytes, requests } = await costOver(world);
  result("Idle: commits a second", commits, 1);
  result("Idle: percent of a core", core, 15);
  result("Idle: resident MiB", residentMiB(replicas[0].pid), 600);
  const mibOf = async (key) => rounded((await redis.call("MEMORY", "USAGE", key, "SAMPLES", 0)) / 2 ** 20);
  say(
    `Idle, it makes ${rounded(requests)} requests a second, and adds ${rounded(bytes)} bytes a second to the history. ` +
      `Redis holds ${await mibOf(RECORDS)} MiB of records and ${await mibOf(COMMITS)} MiB of history.`,
  );
}

async function kubelets(world) {
  const nodes = COUNT * NODES_EACH;
  const begun = performance.now();
  let sent = 0;
  const reporting = setInterval(() => {
    for (; sent < (secondsSince(begun) * nodes) / 300; sent++)
      world.standIn.reportStatus(sent % COUNT, Math.floor(sent / COUNT) % NODES_EACH);
  }, 5);
  const { core, commits } = await costOver(world, 25_000).finally(() => clearInterval(reporting));
  world.say(
    `With each kubelet reporting every 5 minutes: ${rounded(core)}% of a core, and ${rounded(commits)} commits a second.`,
  );
}

/** The members that come last by name are asked about, half on each of two replicas, of which one takes the lease. */
async function killed({ aReplica, replicas, standIn, say, result }) {
  const others = [await aReplica(), await aReplica()];
  const feed = follow(others[0]);
  await feed.allCurrent();
  say(`A replica without the lease takes ${rounded(residentMiB(others[1].pid))} MiB.`);
  const asked = range(Math.ceil(COUNT / 50), (index) => COUNT - 1 - index);
  const check = (index) => others[index % 2].capacity.checkCapacity({ cluster: nameOf(index), asks: [ASK] });
  const stop = keepCalling(() => Promise.all(asked.map(check)));

  const cpu = cpuOf(others.map(({ pid }) => pid));
  standIn.listed.clear();
  const begun = performance.now();
  process.kill(replicas.shift().pid, "SIGKILL");
  replicas.push(...others);
  await eventually(() => assert.ok(asked.every((index) => standIn.listed.has(index))), GIVE_UP_AFTER);
  const [first, before] = [secondsSince(begun), standIn.listed.size];
  await eventually(() => assert.equal(standIn.listed.size, COUNT), GIVE_UP_AFTER);
  await eventually(() => confirmedSince(others[0], begun), GIVE_UP_AFTER, 1000);
  result("The holder is killed: seconds until all are read again", secondsSince(begun), 60);
  const spent = cpuOf(others.map(({ pid }) => pid)) - cpu;
  const { failures } = await stop();
  const lapsed = asked.filter((index) => feed.lapsed.has(nameOf(index)));
  result(
    "The same: calls refused, and members turned STALE, of those asked about",
    failures.length + lapsed.length,
    0,
  );
  say(
    `The ${asked.length} that were asked about were among the first ${before} to be listed, ${rounded(first)} s after the kill. ` +
      `${feed.lapsed.size} members were STALE for a while. The two replicas spent ${rounded(spent / 1000)} s of CPU.`,
  );
}

async function confirmedSince({ addresses }, time) {
  const most = secondsSince(time);
  const page = await (await fetch(`http://${addresses.http}/metrics`)).text();
  const ages = Array.from(page.matchAll(/^quorate_source_age_seconds\{.*\} (.*)$/gm), ([, age]) =>
    Number(age),
  );
  assert.equal(ages.filter((age) => age < most).length, COUNT + 1);
}

async function faults({ replicas, standIn, say, result }) {
  const [replica] = replicas;
  const feed = follow(replica);
  await feed.allCurrent();
  const healthy = range(COUNT).filter((index) => standIn.groupOf(index) === "healthy");
  const pids = replicas.map(({ pid }) => pid);
  const stop = keepCalling((turn) => dryRun(replica, nameOf(healthy[(7 * turn) % healthy.length])));
  const [begun, cpu] = [performance.now(), cpuOf(pids)];
  standIn.fail();
  const isHealthy = new Set(healthy.map(nameOf));
  await eventually(() => assert.ok([...feed.current].every((name) => isHealthy.has(name))), GIVE_UP_AFTER);
  const noticed = secondsSince(begun);
  // By then the others would be STALE too, if those had held them back.
  await setTimeout(Math.max(0, 65 - noticed) * 1000);
  const core = (cpuOf(pids) - cpu) / secondsSince(begun) / 10;
  const { failures, p50, longest } = await stop();
  const lapsed = [...feed.lapsed].filter((name) => isHealthy.has(name));
  result(
    "A tenth unreachable and a tenth silent: calls refused, and members turned STALE, of the others",
    failures.length + lapsed.length,
    0,
  );
  say(
    `Those were all STALE after ${rounded(noticed)} s. A Reserve in another took ${rounded(p50)} ms at the median, ` +
      `and at most ${rounded(longest)} ms. All replicas together used ${rounded(core)}% of a core.`,
  );
}
