// A test for each row of "When Redis fails" in docs/redis.md.
import assert from "node:assert/strict";
import { Kind } from "../../../src/gen/quorate/v1/feed_pb.js";
import { anAsk, aPolicy } from "../../support/builders.js";
import { refused } from "../../support/clients.js";
import { eventually } from "../../support/eventually.js";
import { readFeed, summary } from "../../support/feed.js";
import { startSentinels } from "../../support/redis.js";
import { aRig, cluster, COMMITS, held, logged, RECORDS, reserve, reservePatiently } from "./rig.js";

/** Long enough for every replica to be heard on a busy machine. */
const recovery = "2s";

const unavailable = (call, message) => refused(call, "Unavailable", "STORE_UNAVAILABLE", message);

/** What the feed says of reservations after one answer, up to another. */
async function between({ feed }, { cursor }, last) {
  const isLast = (message) => message.cursor === last.cursor;
  const messages = await readFeed(feed, { cursor, kinds: [Kind.RESERVATION] }, isLast);
  return messages.flatMap(({ changes }) => changes.map(summary));
}

describe("when Redis", function () {
  this.timeout(90_000);
  const rig = aRig();

  it("is unreachable or silent, reads go on, writes fail, and both recover by themselves", async () => {
    const proxy = await rig.proxyTo(await rig.redis());
    const replica = await rig.replica(proxy);
    const ids = [];
    for (const fault of ["refuse", "pause"]) {
      const { cursor } = await reserve(replica, `${fault}-before`);
      ids.push(`${fault}-before`);
      proxy[fault]();
      await unavailable(reserve(replica, `${fault}-during`), /Redis at 127\.0\.0\.1/);
      assert.deepEqual([await held(replica, cursor), await replica.readyz()], [ids.toSorted(), 200]);

      proxy.cut();
      assert.equal((await reservePatiently(replica, `${fault}-during`)).granted, true);
      ids.push(`${fault}-during`);
    }
  });

  it("is unreachable or silent, Explain says so, and still knows of the plug-in that called another replica", async () => {
    const redis = await rig.redis();
    const proxy = await rig.proxyTo(redis);
    const [other, replica] = await Promise.all([rig.replica(redis), rig.replica(proxy)]);
    await other.capacity.checkCapacity({ cluster, asks: [anAsk(1)], plugIn: { name: "proxy" } });
    const says = async (reasons) => {
      const { findings, clusters } = await replica.capacity.explain({ cluster });
      assert.deepEqual(
        [findings.map(({ reason }) => reason), clusters[0].plugIns.map(({ name }) => name)],
        [reasons, ["proxy"]],
      );
    };
    for (const fault of ["refuse", "pause"]) {
      await eventually(() => says([]));
      proxy[fault]();
      await says(["StoreUnavailable"]);
      proxy.cut();
    }
  });

  it("is not there yet, a replica waits for it, and can be stopped meanwhile", async () => {
    const redis = await rig.redis();
    await redis.kill();
    const impatient = rig.launch(redis);
    const starting = rig.replica(redis);
    await logged(impatient, /waiting to start: Redis at .*ECONNREFUSED/);
    assert.deepEqual(await impatient.process.stop("SIGTERM"), { code: 0, signal: null });

    await redis.start();
    assert.equal((await reserve(await starting, "a")).granted, true);
  });

  it("restarts with its data, nothing is lost, even if no replica outlives it", async () => {
    const redis = await rig.redis({ appendOnly: true, args: ["--appendfsync", "always"] });
    const first = await rig.replica(redis);
    const start = await reserve(first, "a");
    await redis.kill();
    await redis.start();
    await reservePatiently(first, "b");

    await redis.kill();
    await first.stop();
    await redis.start();
    const second = await rig.replica(redis);
    const last = await reserve(second, "c");
    assert.deepEqual(await held(second), ["a", "b", "c"]);
    assert.deepEqual(await between(second, start, last), ["ADDED reservation b", "ADDED reservation c"]);
  });

  it("fails over, every answer was on a copy first, even a repeated one", async () => {
    const password = "sentinel/s3cret";
    const redis = rig.keep(await startSentinels({ password }));
    const replica = await rig.replica(redis, { args: ["--redis-min-replicas", "1"] });
    await reservePatiently(replica, "a");

    const [, copy] = redis.servers;
    await copy.kill();
    for (const id of ["b", "b", "a"]) await unavailable(reserve(replica, id), /0 of its replicas confirmed/);
    await copy.start();
    await reservePatiently(replica, "b");

    assert.equal(await redis.failOver({ crash: true }), copy);
    await reservePatiently(replica, "c");
    assert.deepEqual(await held(await rig.replica(redis)), ["a", "b", "c"]);
    assert.doesNotMatch(replica.process.output(), /s3cret|wrote its state back/);
  });

  it("is flushed, the furthest replica writes everything back, and nothing is granted meanwhile", async () => {
    const redis = await rig.redis();
    const proxy = await rig.proxyTo(redis);
    const replicas = await Promise.all([redis, redis, proxy].map((way) => rig.replica(way, { recovery })));
    const [furthest, , lagging] = replicas;
    const early = await reserve(lagging, "a", 4);
    proxy.refuse();
    await furthest.validator.registerValidator({ validator: aPolicy("policy", {}) });
    const latest = await reserve(furthest, "b", 6);
    assert.deepEqual(await held(lagging), ["a"]);

    await redis.call("FLUSHALL");
    proxy.cut();
    for (const answer of await Promise.all(replicas.map((each) => reservePatiently(each, "too-many"))))
      assert.equal(answer.granted, false);

    for (const replica of [...replicas, await rig.replica(redis)]) {
      assert.deepEqual(await held(replica), ["a", "b"]);
      assert.equal((await replica.validator.listValidators({})).validators[0].name, "policy");
    }
    const last = await lagging.capacity.releaseReservation({ cluster, id: "a" });
    await refused(between(lagging, early, last), "OutOfRange");
    assert.deepEqual(await between(furthest, early, last), ["ADDED reservation b", "MODIFIED reservation a"]);
    // A renewal of the lease may have come after this cursor, and gone with the history.
    await between(lagging, latest, last).then(
      (changes) => assert.deepEqual(changes, ["MODIFIED reservation a"]),
      (error) => refused(Promise.reject(error), "OutOfRange"),
    );
  });

  it("comes back from an old backup, a replica brings it up to date; with none left, the rest is gone", async () => {
    const redis = await rig.redis();
    const survivor = await rig.replica(redis);
    await reserve(survivor, "saved");
    await redis.call("SAVE");
    const unsaved = await reserve(survivor, "unsaved");
    await redis.kill();
    await redis.start();
    await logged(survivor, /wrote its state back/);
    const witness = await rig.replica(redis);
    assert.deepEqual(await held(witness), ["saved", "unsaved"]);

    await Promise.all([survivor.stop(), witness.stop()]);
    await redis.kill();
    await redis.start();
    const newcomer = await rig.replica(redis);
    assert.deepEqual(await held(newcomer), ["saved"]);
    await refused(held(newcomer, unsaved.cursor), "OutOfRange");
  });

  it("is out of memory with no history to drop, or read-only, writes fail with the cause, and none is half written", async () => {
    const redis = await rig.redis();
    const nowhere = await rig.proxyTo(redis);
    nowhere.refuse();
    const replica = await rig.replica(redis);
    // A hash has no order, and even a read may change the one in which it is listed.
    async function dump() {
      const all = await redis.call("HGETALL", RECORDS);
      const records = all.flatMap((field, at) => (at % 2 === 0 ? [[field, all[at + 1]]] : []));
      return [new Map(records), await redis.call("XLEN", COMMITS)];
    }
    const faults = {
      OOM: [
        ["CONFIG", "SET", "maxmemory", 1],
        ["CONFIG", "SET", "maxmemory", 0],
      ],
      READONLY: [
        ["REPLICAOF", ...nowhere.address.split(":")],
        ["REPLICAOF", "NO", "ONE"],
      ],
    };

    for (const [cause, [begin, end]] of Object.entries(faults)) {
      await redis.call(...begin);
      const before = await dump();
      await unavailable(reserve(replica, cause), new RegExp(cause));
      assert.deepEqual(await dump(), before);
      await redis.call(...end);
      assert.equal((await reservePatiently(replica, cause)).granted, true);
    }
  });
});
