import assert from "node:assert/strict";
import { setImmediate } from "node:timers/promises";
import { StorageProbe } from "../../src/apiserver/storage-probe.js";
import { stretchFor, TIMINGS } from "../../src/apiserver/timings.js";
import { LastHeard } from "../../src/ledger/last-heard.js";
import { MINUTE, SECOND } from "../../src/model/limits.js";
import { Priority } from "../../src/sources/members/priority.js";
import { Starts, STARTS_AT_ONCE } from "../../src/sources/members/starts.js";
import { throttle } from "../../src/sources/throttle.js";
import { anAsk } from "../support/builders.js";
import { QUIET, refuses } from "../support/cluster.js";
import { aFleet } from "../support/fleet.js";
import { aProfile } from "../support/fleet-objects.js";

describe("starting members", () => {
  /** Every place is taken, and "a", "b" and "c" wait. */
  async function aQueue() {
    const queue = { idle: 0, started: [], members: new Map() };
    const starts = new Starts(() => queue.idle);
    for (const name of [...Array(STARTS_AT_ONCE).keys(), "a", "b", "c"]) {
      const member = { stopping: new AbortController() };
      queue.members.set(name, member);
      starts.enter(name, member.stopping.signal).then(
        (done) => (queue.started.push(name), (member.done = done)),
        (error) => (member.error = error),
      );
    }
    const next = () => setImmediate().then(() => queue.started.slice(STARTS_AT_ONCE));
    assert.deepEqual(await next(), []);
    return Object.assign(queue, { starts, next });
  }

  it("lets one more start for each that is done, the lowest rank first", async () => {
    const { starts, members, next } = await aQueue();
    starts.review((name) => (name === "c" ? 0 : 1));
    members.get(0).done();
    members.get(0).done();
    assert.deepEqual(await next(), ["c"]);
    members.get(1).stopping.abort();
    assert.deepEqual(await next(), ["c", "a"]);
  });

  it("does not wait for silent members once the thread has had nothing to do", async () => {
    const queue = await aQueue();
    queue.starts.review(() => 0);
    assert.deepEqual(await queue.next(), []);
    queue.idle += SECOND;
    queue.starts.review(() => 0);
    assert.deepEqual(await queue.next(), ["a", "b", "c"]);
  });

  it("gives no place to one that was stopped while it waited", async () => {
    const { members, next } = await aQueue();
    members.get("a").stopping.abort();
    members.get(0).done();
    assert.deepEqual(await next(), ["b"]);
    assert.equal(members.get("a").error.name, "AbortError");
  });

  it("puts first those that another replica was asked about, even in vain, and last the unreachable", async () => {
    const names = ["eu/down", "eu/quiet", "eu/unread", "eu/asked"];
    const fleet = await aFleet(names.map((name) => aProfile(name)));
    await fleet.mirror.watchMembers("all");
    await fleet.mirror.failedToReach("eu/down", { reason: "Unreachable", message: "down", lasting: false });
    await (await fleet.watch("eu/asked")).room(anAsk(1));
    await refuses(
      fleet.api.reserve({ cluster: "eu/unread", id: "x", asks: [anAsk(1)] }),
      "CLUSTER_NOT_CURRENT",
    );

    const priority = new Priority(new LastHeard(fleet.store));
    const ranksAfter = async (milliseconds) => {
      await priority.refresh(fleet.clock.time + milliseconds);
      return names.map((name) => priority.rankOf(fleet.ledger.state, name));
    };
    assert.deepEqual(await ranksAfter(0), [3, 2, 0, 0]);
    assert.deepEqual(await ranksAfter(3 * MINUTE), [3, 2, 2, 2]);
  });

  it("keeps only a few commands ahead of a call, and drops the rest when the term ends", async () => {
    const { ledger } = await aFleet();
    const [order, stopping] = [[], new AbortController()];
    const members = throttle(ledger, 2, stopping.signal);
    const submit = (writer, name) => writer.submit(() => void order.push(name), "test");
    await Promise.all([...[1, 2, 3, 4, 5].map((each) => submit(members, each)), submit(ledger, "call")]);
    assert.deepEqual(order, [1, 2, "call", 3, 4, 5]);

    const outcomes = Promise.allSettled([6, 7, 8].map((each) => submit(members, each)));
    stopping.abort();
    assert.deepEqual(
      (await outcomes).map(({ status }) => status),
      ["fulfilled", "fulfilled", "rejected"],
    );
  });
});

describe("proving that a cluster is current", () => {
  it("takes longer watches only in a large fleet", () => {
    const seconds = (members) => (TIMINGS.watch + stretchFor(members, TIMINGS)) / SECOND;
    assert.deepEqual([0, 89, 90, 155, 250, 10_000].map(seconds), [8, 8, 9, 15, 25, 25]);
  });

  it("counts no watch that ended while storage was away, even after it is back", async () => {
    const stopping = new AbortController();
    const answers = [true, false, true];
    let time = 0;
    const get = async () => {
      if (answers.length === 1) stopping.abort();
      if (!answers.shift()) throw new Error("away");
      return { metadata: { resourceVersion: "1" } };
    };
    const probe = new StorageProbe({
      client: { get },
      timings: { watch: 0, firstRetry: 0, longestRetry: 0 },
      log: QUIET,
      signal: stopping.signal,
      now: () => time,
      onProgress: () => (time += 10),
    });
    time = 10;
    await probe.run();
    assert.deepEqual(
      [5, 25, 30, 35].map((each) => probe.backedUntil(each)),
      [5, 10, 30, 30],
    );
  });
});
