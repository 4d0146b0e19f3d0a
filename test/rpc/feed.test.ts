import assert from "node:assert/strict";
import { toBinary } from "@bufbuild/protobuf";
import FakeTimers from "@sinonjs/fake-timers";
import { Kind, WatchResponseSchema } from "../../src/gen/quorate/v1/feed_pb.js";
import { anAsk, aNode, aQuota, aReporter, someNodes } from "../support/builders.js";
import { collect } from "../support/clients.js";
import { aCluster, refuses } from "../support/cluster.js";
import { eventually } from "../support/eventually.js";
import { readFeed, summary } from "../support/feed.js";

describe("the feed", () => {
  const streams = [];
  afterEach(() => streams.splice(0).forEach((stream) => stream.cancel()));

  async function watching(cluster, request) {
    const stream = collect((options) => cluster.api.watch(request, options));
    streams.push(stream);
    await eventually(() => assert.ok(stream.messages[0].cursor));
    const shows = (...commits) =>
      eventually(() =>
        assert.deepEqual(
          stream.messages.slice(1).map(({ changes }) => changes.map(summary)),
          commits,
        ),
      );
    return { ...stream, shows };
  }

  it("sends all that follows from a change in one message, and no bookkeeping", async () => {
    const cluster = await aCluster([aQuota("all", { nodes: 10 })]);
    const feed = await watching(cluster, {});
    await cluster.reserve(anAsk(1), { id: "x" });
    await cluster.pass(1000);
    await cluster.apply(
      aQuota("all", { nodes: 10 }, { conditions: [{ type: "A", status: "True", observedGeneration: 1 }] }),
    );
    await cluster.apply(aNode("new"));

    assert.deepEqual(feed.messages[0].changes.map(summary), [
      "ADDED cluster local",
      "ADDED quota all",
      "ADDED usage all",
    ]);
    await feed.shows(
      ["ADDED reservation x", "MODIFIED usage all"],
      ["ADDED node new", "MODIFIED reservation x", "MODIFIED usage all"],
    );
    assert.deepEqual(
      feed.messages.slice(1).map(({ changes }) => changes[0].actor),
      ["anonymous", "test"],
    );
  });

  it("adds and deletes an object as it enters and leaves the selector", async () => {
    const cluster = await aCluster([aNode("old", { labels: { pool: "a" } })]);
    const feed = await watching(cluster, { changesOnly: true, selector: { matchLabels: { pool: "a" } } });
    for (const labels of [{}, { pool: "a" }, { pool: "a", constructor: "x" }, { pool: "b" }])
      await cluster.apply(aNode("n", { labels }));

    assert.deepEqual(feed.messages[0].changes, []);
    await feed.shows(["ADDED node n"], ["MODIFIED node n"], ["DELETED node n"]);
  });

  it("shows a quota that was made again as deleted and added", async () => {
    const cluster = await aCluster([aQuota("q", {}, { uid: "b" })]);
    const feed = await watching(cluster, { kinds: [Kind.QUOTA] });
    await cluster.apply(aQuota("q", {}, { uid: "a" }));
    await feed.shows(["DELETED quota q", "ADDED quota q"]);
  });

  it("shows a cluster going stale, and only the validators that apply to it", async () => {
    const cluster = await aCluster();
    const feed = await watching(cluster, { cluster: "local" });
    await cluster.register(aReporter("elsewhere", { cluster: "eu/*" }));
    await cluster.register(aReporter("everywhere"));
    await cluster.pass(61_000, { unseen: true });
    await feed.shows(["ADDED validator everywhere"], ["MODIFIED cluster local"]);
  });

  it("sends a large state in bounded messages, with a cursor only on the last", async () => {
    const labels = Object.fromEntries(
      Array.from({ length: 30 }, (_, index) => [`key-${index}`, "v".repeat(60)]),
    );
    const messages = await readFeed((await aCluster(someNodes(600, { labels }))).api, { kinds: [Kind.NODE] });

    assert.ok(messages.length > 3);
    assert.equal(messages.flatMap(({ changes }) => changes).length, 600);
    assert.ok(messages.every((message) => toBinary(WatchResponseSchema, message).length < 300_000));
  });

  it("moves a quiet stream's cursor on with a bookmark within 10 seconds", async () => {
    const cluster = await aCluster();
    const clock = FakeTimers.install({ toFake: ["setTimeout", "clearTimeout", "performance"] });
    try {
      const feed = cluster.api.watch({ kinds: [Kind.QUOTA] });
      await feed.next();
      const next = feed.next();
      const { cursor } = await cluster.register(aReporter("unseen"));
      await clock.tickAsync(10_000);
      const { value } = await next;
      assert.deepEqual([value.changes, value.cursor], [[], cursor]);
    } finally {
      clock.uninstall();
    }
  });

  it("refuses a cursor that is too old, another history's, or no cursor at all", async () => {
    const cluster = await aCluster([], { historyBytes: 1 });
    const [{ cursor }] = await readFeed(cluster.api, {});
    for (const name of ["a", "b"]) await cluster.apply(aNode(name));

    await refuses(readFeed(cluster.api, { cursor }), "CURSOR_OUT_OF_RANGE", /older than the history/);
    await refuses(
      readFeed((await aCluster()).api, { cursor }),
      "CURSOR_OUT_OF_RANGE",
      /not from this history/,
    );
    await refuses(readFeed(cluster.api, { cursor: "yesterday" }), "INVALID_FIELD");
  });

  it("cuts off a reader that falls far behind, at a place that it can resume from", async () => {
    const cluster = await aCluster([], { historyBytes: 100_000 });
    const stalled = cluster.api.watch({});
    const { cursor } = (await stalled.next()).value;
    for (const node of someNodes(80)) await cluster.apply(node);

    await refuses(stalled.next(), "READER_TOO_SLOW");
    const head = (await cluster.api.listQuotas({})).cursor;
    const resumed = await readFeed(cluster.api, { cursor }, (message) => message.cursor === head);
    assert.equal(resumed.flatMap(({ changes }) => changes).length, 80);
  });
});
