import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";
import { promisify } from "node:util";
import { Code } from "@connectrpc/connect";
import { credentials, makeGenericClientConstructor } from "@grpc/grpc-js";
import { service as healthService } from "grpc-health-check";
import { Ledger } from "../../../src/ledger/ledger.js";
import { fields } from "../../../src/model/codec.js";
import { SCHEMA } from "../../../src/server/ledger.js";
import { aClaim, anAsk, aNode, TYPE } from "../../support/builders.js";
import { QUIET } from "../../support/cluster.js";
import { eventually } from "../../support/eventually.js";
import { readFeed } from "../../support/feed.js";
import { freePorts } from "../../support/ports.js";
import { needsRelease } from "../../support/released.js";
import { launch } from "../../support/service.js";
import { aRig, cluster, COMMITS, held, logged, RECORDS, reserve, TIMEOUT } from "./rig.js";

const LONGEST_REFUSAL = 15_000;
const BACKUP = "{quorate}:before-upgrade";
/** The chart's Redis has one user, who may not run COPY or DEL. */
const COPY =
  "redis.call('UNLINK',KEYS[2]) local r=redis.call('HGETALL',KEYS[1]) for i=1,#r,2 do redis.call('HSET',KEYS[2],r[i],r[i+1]) end";

describe("an upgrade from the released commit", function () {
  this.timeout(120_000);
  const release = needsRelease();
  const rig = aRig();
  const released = (redis, options) => rig.replica(redis, { ...options, main: release.main });
  const usageOf = async ({ quota }) => (await quota.getQuota({ cluster, name: "all" })).quota.usage;

  function aClient(address) {
    const client = new release.client.Quorate({ address, autoscaler: "load", timeoutMs: TIMEOUT });
    rig.keep({ stop: () => client.close() });
    return client;
  }

  /** Each client reserves one node after another, and keeps them. It retries a refused call by itself. */
  function aLoad(clients) {
    const load = { granted: [], failures: [], longestCall: 0 };
    const rounds = clients.map(() => 0);
    let stopped = false;
    const loops = clients.map(async (client, index) => {
      for (; !stopped; await setTimeout(25)) {
        const [id, start] = [`${index}-${rounds[index]}`, performance.now()];
        try {
          assert.equal((await client.reserve({ id, asks: [anAsk(1)] })).granted, true);
          load.granted.push(id);
        } catch (error) {
          load.failures.push(error);
        }
        load.longestCall = Math.max(load.longestCall, performance.now() - start);
        rounds[index]++;
      }
    });
    load.goesOn = () => {
      const before = [...rounds];
      return eventually(() => assert.ok(rounds.every((count, at) => count > before[at] + 3)), TIMEOUT);
    };
    load.stop = () => ((stopped = true), Promise.all(loops));
    return rig.keep(load);
  }

  it("loses no grant and no change under traffic, and refuses calls for at most 15 seconds", async () => {
    rig.setQuota({ nodes: 100_000 });
    const redis = await rig.redis();
    const address = (await freePorts(4)).map((port) => `127.0.0.1:${port}`);
    const at = (index) => ({ args: ["--grpc-listen", address[index]] });
    const old = await Promise.all([released(redis, at(0)), released(redis, at(1))]);

    const feed = aClient(address).watch({});
    const updates = [(await feed.next()).value];
    const load = aLoad([aClient(address), aClient(address), aClient(address)]);
    void (async () => {
      for await (const update of feed) updates.push(update);
    })().catch((error) => load.failures.push(error));
    await load.goesOn();
    assert.equal(await redis.call("HGET", RECORDS, "#format"), "1");

    // As in a Deployment, an old replica is stopped only once a new one is ready.
    const first = await rig.replica(redis, at(2));
    await logged(first, /took the lease/);
    assert.equal(await redis.call("HGET", RECORDS, "#format"), "2");
    await Promise.all(old.map((each) => assert.rejects(reserve(each, "late"), /is in format 2/)));
    await load.goesOn();
    await old[0].stop("SIGTERM");
    const second = await rig.replica(redis, at(3));
    await old[1].stop("SIGTERM");
    await load.goesOn();
    await load.stop();

    console.log(
      `      ${load.granted.length} grants; the longest call took ${Math.round(load.longestCall)} ms`,
    );
    assert.deepEqual(load.failures, []);
    assert.ok(load.longestCall <= LONGEST_REFUSAL, `a call took ${load.longestCall} ms`);

    const { cursor: last } = await reserve(second, "last");
    const granted = [...load.granted, "last"].sort();
    const listed = [];
    for await (const { id } of aClient(address).listReservations({ atLeast: last })) listed.push(id);
    assert.deepEqual(listed.sort(), granted);
    assert.equal((await usageOf(second)).reserved.nodes, String(granted.length));

    await eventually(() => assert.equal(updates.at(-1).cursor, last), TIMEOUT);
    assert.equal(updates.filter(({ reset }) => reset).length, 1);
    const watched = updates
      .flatMap(({ changes }) => changes)
      .filter(({ object }) => object.case === "reservation");
    assert.deepEqual(watched.map(({ object }) => object.value.id).sort(), granted);
  });

  it("counts a launched NodeClaim again, and can be rolled back to a copy of the ledger", async () => {
    const labels = { [TYPE]: "large" };
    rig.setQuota({ cpu: 100 });
    rig.folder.write("node.json", aNode("node", { labels, capacity: { cpu: 16 } }));
    rig.folder.write("claim.json", aClaim("claim", { labels, providerID: "kwok://1", capacity: { cpu: 1 } }));
    const redis = await rig.redis();
    const old = await released(redis);
    const { cursor } = await reserve(old, "before");
    assert.equal((await usageOf(old)).used.cpu, "17");
    await redis.call("EVAL", COPY, 2, RECORDS, BACKUP);

    const upgraded = await rig.replica(redis);
    await old.stop();
    await logged(upgraded, /recomputed stored records/);
    assert.equal((await usageOf(upgraded)).used.cpu, "32");
    const { cursor: after } = await reserve(upgraded, "after");
    const since = await readFeed(upgraded.feed, { cursor }, (message) => message.cursor === after);
    const usages = since.flatMap(({ changes }) => changes).filter(({ object }) => object.case === "usage");
    assert.equal(usages[0].object.value.used.cpu, "32");
    await upgraded.stop("SIGTERM");

    const refused = rig.keep(launch(["--redis", redis.url, "--manifests", rig.folder.path()], release));
    assert.equal((await refused.exited).code, 2);
    assert.match(refused.output(), /is in format 2, and this release reads format 1/);

    await redis.call("RENAME", BACKUP, RECORDS);
    await redis.call("UNLINK", COMMITS);
    const rolledBack = await released(redis);
    await reserve(rolledBack, "again");
    assert.deepEqual((await held(rolledBack)).sort(), ["again", "before"]);
    await assert.rejects(readFeed(rolledBack.feed, { cursor: after }), { code: Code.OutOfRange });
  });
});

describe("a replica beside a newer release", function () {
  this.timeout(60_000);
  const rig = aRig();

  async function healthOf({ addresses }) {
    const Health = makeGenericClientConstructor(healthService, "Health");
    const client = new Health(addresses.grpc, credentials.createInsecure());
    return (await promisify(client.check.bind(client))({}).finally(() => client.close())).status;
  }

  it("restores records that it does not know, and stops being ready at one that it must understand", async () => {
    const redis = await rig.redis();
    const replica = await rig.replica(redis);
    const prices = { kind: "price", codec: fields({}), key: () => [] };
    const budgets = { ...prices, kind: "budget", mustUnderstand: { budgets: () => true } };
    async function writeAsNewer(table) {
      const store = await rig.store(redis);
      const ledger = await Ledger.open(
        store,
        { ...SCHEMA, tables: [...SCHEMA.tables, prices, budgets] },
        QUIET,
      );
      await ledger.submit((draft) => draft.put(table, { amount: 1 }), "test");
      await ledger.close();
      await store.close();
    }

    await writeAsNewer(prices);
    await reserve(replica, "served");
    await redis.call("FLUSHALL");
    await logged(replica, /wrote its state back/);
    assert.equal(await redis.call("HGET", RECORDS, 'price ""'), '{"amount":1}');

    assert.equal(await healthOf(replica), "SERVING");
    await writeAsNewer(budgets);
    await assert.rejects(reserve(replica, "refused"), /needs the feature "budgets"/);
    assert.deepEqual([await replica.readyz(), await healthOf(replica)], [503, "NOT_SERVING"]);
  });
});
