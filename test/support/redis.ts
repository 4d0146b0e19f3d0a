// Real Redis servers and Sentinels on loopback. Suites that use them call `needs("redis-server")`.
import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Redis } from "ioredis";
import { eventually } from "./eventually.js";
import { freePorts } from "./ports.js";
import { startProcess } from "./processes.js";
import { program } from "./programs.js";

const HOST = "127.0.0.1";
const PRIMARY_NAME = "quorate";
const TIMEOUT = 60_000;

/** `args` go to redis-server. Without `appendOnly`, a server that is started again is empty. */
export function startRedis({ args = [], appendOnly = false, password = undefined } = {}) {
  const settings = [
    'save ""',
    `appendonly ${appendOnly ? "yes" : "no"}`,
    "repl-diskless-sync-delay 0",
    ...(password ? [`masterauth ${JSON.stringify(password)}`] : []),
  ];
  return startServer({ settings, args, password, ready: /Ready to accept connections/ });
}

/**
 * A primary, its replicas, and Sentinels that know them all. `password` guards every one of them, and
 * the other options are those of `startRedis`.
 */
export async function startSentinels({ replicas = 1, sentinels = 1, ...options } = {}) {
  const { password } = options;
  const servers = [];
  const watchers = [];
  while (servers.length <= replicas) servers.push(await startRedis(options));
  for (const server of servers.slice(1)) {
    await server.call("REPLICAOF", HOST, servers[0].port);
    await server.call("CONFIG", "REWRITE");
  }
  while (watchers.length < sentinels) {
    watchers.push(await startSentinel(servers[0].port, Math.floor(sentinels / 2) + 1, password));
  }

  const ask = (watcher, question) => watcher.call("SENTINEL", question, PRIMARY_NAME);

  async function primary(watcher = watchers[0]) {
    const [, port] = await ask(watcher, "GET-MASTER-ADDR-BY-NAME");
    return servers.find((server) => server.port === Number(port));
  }

  async function assertSettled() {
    const current = await primary();
    const online = (await current.call("INFO", "replication")).match(/state=online/g) ?? [];
    assert.equal(online.length, replicas, "replicas online");
    for (const watcher of watchers) {
      assert.equal((await primary(watcher)).port, current.port);
      assert.equal(fieldOf(await ask(watcher, "MASTER"), "flags"), "master");
      assert.equal((await ask(watcher, "SENTINELS")).length, sentinels - 1);
      const known = await ask(watcher, "REPLICAS");
      const states = known.map((each) => `${fieldOf(each, "flags")} ${fieldOf(each, "master-link-status")}`);
      assert.deepEqual(states, Array(replicas).fill("slave ok"));
    }
  }
  const settled = () => eventually(assertSettled, TIMEOUT);
  await settled();

  const hosts = watchers.map(({ port }) => `${HOST}:${port}`).join(",");
  const query = password ? `?sentinel_password=${encodeURIComponent(password)}` : "";
  return {
    url: `redis+sentinel://${credentials(password)}${hosts}/${PRIMARY_NAME}${query}`,
    servers,
    sentinels: watchers,
    /** Resolves to the one of `servers` that Sentinel names. */
    primary,
    /** Waits until every replica follows the primary, and every Sentinel knows it. */
    settled,

    /**
     * Resolves to the new primary, once the old one follows it. With `crash` the old one is killed, and
     * started again after Sentinel has replaced it. Without, it takes writes for a moment too long.
     */
    async failOver({ crash = false } = {}) {
      await settled();
      const old = await primary();
      if (crash) await old.kill();
      await eventually(async () => {
        if ((await primary()) !== old) return;
        // Sentinel refuses while a failover is under way, and may also give one up.
        if (!crash) await ask(watchers[0], "FAILOVER");
        assert.fail("Sentinel still names the old primary");
      }, TIMEOUT);
      if (crash) await old.start();
      await settled();
      return primary();
    },

    async stop() {
      await Promise.all([...watchers, ...servers].map((each) => each.stop()));
    },
  };
}

/** A Redis Cluster of one shard: `servers` are its primary and its replica. */
export async function startShard() {
  const servers = [];
  const buses = await freePorts(2);
  for (const bus of buses)
    servers.push(await startRedis({ args: ["--cluster-enabled", "yes", "--cluster-port", String(bus)] }));
  const [primary, replica] = servers;
  await primary.call("CLUSTER", "ADDSLOTSRANGE", 0, 16383);
  await replica.call("CLUSTER", "MEET", HOST, primary.port, buses[0]);
  const id = await primary.call("CLUSTER", "MYID");
  await eventually(() => replica.call("CLUSTER", "REPLICATE", id), TIMEOUT);
  await eventually(async () => {
    assert.match(await replica.call("INFO", "replication"), /master_link_status:up/);
    for (const { call } of servers) assert.match(await call("CLUSTER", "INFO"), /cluster_state:ok/);
  }, TIMEOUT);
  return {
    url: `redis+cluster://${servers.map(({ port }) => `${HOST}:${port}`).join(",")}`,
    servers,
    stop: () => Promise.all(servers.map((each) => each.stop())),
  };
}

async function startSentinel(primaryPort, quorum, password) {
  const settings = [
    `sentinel monitor ${PRIMARY_NAME} ${HOST} ${primaryPort} ${quorum}`,
    `sentinel down-after-milliseconds ${PRIMARY_NAME} 1000`,
    `sentinel failover-timeout ${PRIMARY_NAME} 2000`,
    ...(password ? [`sentinel auth-pass ${PRIMARY_NAME} ${JSON.stringify(password)}`] : []),
  ];
  const sentinel = await startServer({ settings, args: ["--sentinel"], password, ready: /\+monitor/ });
  // At its usual pace Sentinel takes ten seconds to see a replica, and sits out thirty after a stall.
  // Its peers undo a promotion that they have not heard of within four publish periods.
  const publish = quorum > 1 ? 1000 : 100;
  const pace = { "info-period": 200, "ping-period": 100, "publish-period": publish, "tilt-period": 1000 };
  await sentinel.call("SENTINEL", "DEBUG", ...Object.entries(pace).flat());
  return sentinel;
}

async function startServer({ settings, args, password, ready }) {
  const path = await program("redis-server");
  const [port] = await freePorts(1);
  const folder = mkdtempSync(join(tmpdir(), "quorate-redis-"));
  // Sentinel writes each server's role into this file, so the role lasts through a restart.
  const file = join(folder, "redis.conf");
  const guard = password ? [`requirepass ${JSON.stringify(password)}`] : [];
  writeFileSync(file, [`bind ${HOST}`, `port ${port}`, ...guard, ...settings, ""].join("\n"));

  let running;
  const server = {
    url: `redis://${credentials(password)}${HOST}:${port}`,
    port,
    /** Runs one command on a connection of its own. */
    call: (...command) => callOnce({ port, password }, command),
    /** The log since the latest start. */
    output: () => running.output(),
    kill: () => running.stop("SIGKILL"),

    /** Starts it again after `kill`, on the same port and with the same folder. */
    async start(...more) {
      running = startProcess(path, [file, ...args, ...more], { cwd: folder });
      await running.until(() => assert.match(running.output(), ready));
    },

    async stop() {
      await server.kill();
      rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
    },
  };
  await server.start();
  return server;
}

async function callOnce(options, [name, ...args]) {
  const client = new Redis({
    host: HOST,
    protocol: 2,
    enableReadyCheck: false,
    retryStrategy: null,
    ...options,
  });
  // The call fails too, and that is what the test sees.
  client.on("error", () => undefined);
  try {
    return await client.call(name, ...args);
  } finally {
    client.disconnect();
  }
}

function credentials(password) {
  return password ? `:${encodeURIComponent(password)}@` : "";
}

function fieldOf(namesAndValues, name) {
  return namesAndValues[namesAndValues.indexOf(name) + 1];
}
