import assert from "node:assert/strict";
import { Kind } from "../../../src/gen/quorate/v1/feed_pb.js";
import { Validity } from "../../../src/gen/quorate/v1/quota_pb.js";
import { MIB } from "../../../src/model/limits.js";
import { anAsk, aPolicy, aReporter } from "../../support/builders.js";
import { collect, connectTo, refused, TRANSPORTS } from "../../support/clients.js";
import { eventually } from "../../support/eventually.js";
import { presentState, readFeed, summary } from "../../support/feed.js";
import { aRig, cluster, editRecord, held, logged, preloading, reserve } from "./rig.js";

const range = (count) => Array.from({ length: count }, (_, index) => index);

describe("replicas that share a Redis", function () {
  this.timeout(90_000);
  const rig = aRig();
  let redis;
  beforeEach(async () => (redis = await rig.redis()));

  /** Answers the review of one generation, with its stream on one replica and its verdict to another. */
  async function judge(generation, validity, { streamFrom, reportTo }) {
    const reporter = { cluster, validator: "reporter" };
    const stream = collect((options) => streamFrom.validator.watchReviews(reporter, options));
    const isWanted = ({ review }) => review?.generation === generation;
    const { quota, uid } = await eventually(() => stream.messages.find(isWanted).review);
    stream.cancel();
    return reportTo.validator.reportVerdict({ ...reporter, quota, uid, generation, validity });
  }

  it("grant exactly the limit to 300 callers at once, none of whom sees a conflict", async () => {
    const replicas = await rig.replicas(3, redis);
    const answers = await Promise.all(range(300).map((at) => reserve(replicas[at % 3], `r${at}`)));

    const granted = answers.flatMap(({ reservation }) => reservation?.id ?? []).sort();
    assert.equal(granted.length, 10);
    const { cursor } = await reserve(replicas[0], "last");
    for (const replica of replicas) assert.deepEqual(await held(replica, cursor), granted);
  });

  it("each get at least a quarter of an even share of commits under full load", async () => {
    rig.setQuota({ nodes: 1e6 });
    const replicas = await rig.replicas(3, redis);
    const shares = [0, 0, 0];
    let left = 1200;
    async function keepReserving(at) {
      for (; left > 0; shares[at]++) assert.ok((await reserve(replicas[at], `r${left--}`)).granted);
    }
    await Promise.all(range(48).map((caller) => keepReserving(caller % 3)));
    assert.ok(Math.min(...shares) >= 400 / 4, `the shares are ${shares.join(", ")}`);
  });

  it("wait for another replica's commit with at_least, and resume its feed", async () => {
    const proxy = await rig.proxyTo(redis);
    const writer = await rig.replica(redis);
    const lagging = await rig.replica(proxy);
    const start = await reserve(lagging, "a");

    proxy.refuse();
    await reserve(writer, "b");
    const { cursor } = await reserve(writer, "c");
    assert.deepEqual(await held(lagging), ["a"]);
    await refused(held(lagging, cursor), "Unavailable", "STORE_UNAVAILABLE");
    proxy.cut();
    assert.deepEqual(await eventually(() => held(lagging, cursor)), ["a", "b", "c"]);

    for (const at of range(20)) {
      const registered = await writer.validator.registerValidator({ validator: aPolicy(`v${at}`, {}) });
      const { validators } = await lagging.validator.listValidators({ atLeast: registered.cursor });
      assert.equal(validators.length, at + 1);
    }
    const request = { cursor: start.cursor, kinds: [Kind.RESERVATION] };
    const messages = await readFeed(lagging.feed, request, (message) => message.cursor === cursor);
    assert.deepEqual(
      messages.flatMap(({ changes }) => changes.map(summary)),
      ["ADDED reservation b", "ADDED reservation c"],
    );
  });

  it("send reviews from any replica, and take the verdict on any other", async () => {
    const holder = await rig.replica(redis);
    const other = await rig.replica(redis);
    await holder.validator.registerValidator({ validator: aReporter("reporter") });
    const judging = judge(2n, Validity.VALID, { streamFrom: other, reportTo: holder });
    rig.setQuota({ nodes: 20 }, { generation: 2 });

    await judging;
    assert.equal((await reserve(holder, "a", 20)).granted, true);
  });

  it("have everything as it was after kill -9 of them all", async () => {
    const replicas = await rig.replicas(3, redis);
    const [streamFrom, reportTo, writer] = replicas;
    await writer.validator.registerValidator({ validator: aReporter("reporter") });
    await writer.validator.registerValidator({
      validator: aPolicy("policy", { allowedResources: ["nodes"] }),
    });
    await judge(1n, Validity.VALID, { streamFrom, reportTo });
    const { cursor } = await reserve(writer, "a", 4);
    rig.setQuota({ nodes: 99 }, { generation: 2 });
    await judge(2n, Validity.INVALID, { streamFrom, reportTo });
    const last = await reserve(writer, "b", 5);

    const viewOf = async ({ feed }) => ({
      state: await presentState(feed),
      history: await readFeed(feed, { cursor }, (message) => message.cursor === last.cursor),
    });
    const before = await viewOf(writer);
    const [{ latest, enforced }] = before.state.all("quota");
    assert.deepEqual([latest.number, latest.validity, enforced.number], ["2", "VALIDITY_INVALID", "1"]);
    await Promise.all(replicas.map((replica) => replica.stop("SIGKILL")));

    // This saves waiting for the dead holder's lease to run out.
    await editRecord(redis, "lease", { until: 0 });
    const restarted = await rig.replica(redis);
    await logged(restarted, /took the lease[^]*read the manifests/);
    assert.deepEqual(await viewOf(restarted), before);
    assert.equal((await reserve(restarted, "c", 2)).granted, false);
    assert.equal((await reserve(restarted, "d", 1)).granted, true);
  });

  it("cut off feed readers that stop reading, and keep nothing for them", async () => {
    const args = ["--history-size", "1Mi"];
    const replica = await rig.replica(redis, { args, ...preloading("memory-gauge") });
    const readings = () => [...replica.process.output().matchAll(/holding (\d+) bytes/g)];
    function bytesHeld() {
      const { length } = readings();
      replica.process.child.kill("SIGUSR2");
      return eventually(() => Number(readings()[length][1]));
    }

    const labels = Object.fromEntries(range(250).map((at) => [`${"k".repeat(59)}${at}`, "v".repeat(63)]));
    await reserve(replica, "large", 1, { asks: range(8).map(() => anAsk(1, { labels })) });
    let renewals = 0n;
    /** Each renewal sends every reader the reservation, which is a quarter of a mebibyte. */
    async function feed(mebibytes) {
      for (let left = 4 * mebibytes; left > 0; left--)
        await replica.capacity.renewReservation({
          cluster,
          id: "large",
          ttl: { seconds: 3600n + ++renewals },
        });
    }

    const stalled = [];
    for (const transport of TRANSPORTS) {
      const client = connectTo(replica.addresses, transport);
      rig.keep({ stop: client.disconnect });
      const stream = client.feed.watch({ changesOnly: true })[Symbol.asyncIterator]();
      await stream.next();
      stalled.push(stream);
    }
    // The sockets' buffers fill first.
    await feed(16);
    const before = await bytesHeld();
    await feed(24);
    const growth = (await bytesHeld()) - before;
    assert.ok(growth < 6 * MIB, `it grew by ${growth} bytes`);

    const drain = async (stream) => (await stream.next()).done || drain(stream);
    for (const stream of stalled) await refused(drain(stream), "ResourceExhausted", "READER_TOO_SLOW");
  });
});
