import assert from "node:assert/strict";
import { Kind, QuorateError } from "../../clients/typescript/index.js";
import { BackOff } from "../../clients/typescript/back-off.js";
import { Replicas } from "../../clients/typescript/replicas.js";
import { all } from "../../src/cli/session.js";
import { Refusal } from "../../src/model/refusal.js";
import { anAsk, aNode, aQuota, someNodes } from "../support/builders.js";
import { eventually } from "../support/eventually.js";
import { withMethods } from "../support/faulty-store.js";
import { freePorts } from "../support/ports.js";
import { anotherReplica } from "../support/replicas.js";
import { aStage } from "../support/stage.js";

describe("a client with several addresses", () => {
  const stage = aStage();

  /** A replica behind a proxy, whose store can be slow to tell it of commits. */
  async function aReplica(cluster) {
    const news = { held: false, tell: () => undefined };
    const store = {
      follow(onHead, signal) {
        const tell = (head) => (news.held ? (news.tell = () => onHead(head)) : onHead(head));
        cluster.store.follow(tell, signal);
      },
      // Being asked for a commit that it has not heard of is what ends the lag, so no test has to time it.
      locate: (cursor) => (news.tell(), cluster.store.locate(cursor)),
    };
    const { ledger } = await anotherReplica(cluster, (real) => withMethods(real, store));
    const listener = await stage.listen({ ledger });
    const proxy = await stage.proxy(listener.address);
    return { ledger, proxy, stop: listener.stop, lag: () => (news.held = true) };
  }

  async function twoReplicas(objects = [], options = {}) {
    const { cluster } = await stage.service([aQuota("general", { nodes: 10 }), ...objects]);
    const both = [await aReplica(cluster), await aReplica(cluster)];
    const client = stage.client(
      both.map(({ proxy }) => proxy.address),
      options,
    );
    await client.getCluster({});
    const [used, spare] = both[0].proxy.connections() > 0 ? both : both.toReversed();
    return { cluster, client, used, spare };
  }

  const FAULTS = {
    "is gone": ({ proxy }) => proxy.stop(),
    "is paused": ({ proxy }) => proxy.pause(),
    "is shutting down": ({ ledger }) => ledger.close(),
    "has lost its store": ({ ledger }) =>
      (ledger.submit = () => Promise.reject(new Refusal("STORE_UNAVAILABLE", "the store does not answer"))),
  };

  for (const [fault, cause] of Object.entries(FAULTS)) {
    it(`moves on from a replica that ${fault}, and stays with the next`, async () => {
      const { cluster, client, used, spare } = await twoReplicas([], { timeoutMs: 2000 });
      await cause(used);

      const answers = await Promise.all([1, 2, 3].map((count) => client.reserve({ asks: [anAsk(count)] })));
      assert.ok(answers.every(({ granted }) => granted));
      assert.equal((await client.getQuota({ name: "general" })).quota.usage.reserved.nodes, "6");
      assert.deepEqual([used.proxy.connections(), spare.proxy.connections()], [1, 1]);
      await eventually(async () => assert.deepEqual(await cluster.usage("general"), [0, 6]));
    });
  }

  it("stays when a refusal is one that every replica would give", async () => {
    const { cluster, client, used, spare } = await twoReplicas();
    await cluster.mirror.reportError({ message: "forbidden", permanent: true });
    let tries = 0;
    const submit = used.ledger.submit.bind(used.ledger);
    used.ledger.submit = (...command) => (tries++, submit(...command));
    const reserving = client.reserve({ asks: [anAsk(1)] });
    await eventually(() => assert.ok(tries >= 2));
    await cluster.confirm();
    assert.equal((await reserving).granted, true);
    assert.equal(spare.proxy.connections(), 0);
  });

  it("reads its own write on a replica that is behind", async () => {
    const { client, used, spare } = await twoReplicas();
    spare.lag();
    await client.reserve({ id: "mine", asks: [anAsk(4)] });
    used.proxy.stop();
    assert.deepEqual(
      (await all(client.listReservations())).map(({ id }) => id),
      ["mine"],
    );
  });

  it("never reads an older state than it has seen", async () => {
    const { cluster, client, used, spare } = await twoReplicas();
    spare.lag();
    await cluster.apply(aNode("new"));
    await eventually(async () => assert.equal((await all(client.listNodes())).length, 1));
    used.proxy.stop();
    assert.equal((await all(client.listNodes())).length, 1);
  });

  it("finishes a list on the next replica", async () => {
    const { client, used } = await twoReplicas(someNodes(5));
    const names = [];
    for await (const { name } of client.listNodes({ pageSize: 2 }))
      if (names.push(name) === 1) used.proxy.stop();
    assert.deepEqual(names, ["node-0", "node-1", "node-2", "node-3", "node-4"]);
  });

  it("resumes the feed on the next replica", async () => {
    const { cluster, client, used } = await twoReplicas([aNode("before")]);
    const feed = client.watch({ kinds: [Kind.NODE] });
    await feed.next();
    await used.stop();
    await cluster.apply(aNode("after"));

    const updates = [];
    for await (const update of feed) if (updates.push(update) && update.changes.length > 0) break;
    assert.deepEqual(
      updates.flatMap(({ changes }) => changes.map(({ object }) => object.value.name)),
      ["after"],
    );
    assert.ok(updates.every(({ reset }) => !reset));
  });

  it("does not wait for a paused replica to start a stream", async () => {
    const { client, used } = await twoReplicas([], { timeoutMs: 600 });
    used.proxy.pause();
    const errors = [];
    const { value } = await client.watch({}, { onRetry: ({ message }) => errors.push(message) }).next();
    assert.equal(value.reset, true);
    assert.equal(errors[0], `no answer from ${used.proxy.address} (timed out)`);
  });

  it("takes its validator along, to a replica that has not heard of it", async () => {
    const { cluster, client, used, spare } = await twoReplicas();
    spare.lag();
    const running = client.runValidator({ name: "mine", judge: () => ({ valid: true }), onError() {} });
    await eventually(() => assert.equal(running.status, "active"));
    await used.stop();
    await cluster.apply(aQuota("general", { nodes: 20 }));
    // Its lag ends here, with the validator's stream open or about to be.
    await spare.ledger.reach(cluster.ledger.state.cursor);
    await eventually(async () => assert.deepEqual(await cluster.standing("general"), ["VALID", 2]));
  });

  it("names every address when none answers", async () => {
    const addresses = (await freePorts(3)).map((port) => `127.0.0.1:${port}`);
    await assert.rejects(stage.client(addresses, { timeoutMs: 600 }).getCluster({}), ({ message }) => {
      assert.deepEqual(message.match(/127[\d.:]+/g), addresses);
      return true;
    });
  });

  it("waits only once it has tried them all", () => {
    const backOff = new BackOff(3);
    const waits = (reason, count) =>
      Array.from({ length: count }, () => backOff.next(new QuorateError("UNAVAILABLE", reason, "")) > 0);
    assert.deepEqual(waits("SHUTTING_DOWN", 6), [false, false, true, false, false, true]);
    assert.deepEqual(waits("CLUSTER_NOT_CURRENT", 2), [true, true]);
  });

  it("starts with any of them", () => {
    const addresses = ["127.0.0.1:1", "127.0.0.1:2", "127.0.0.1:3"];
    const firsts = Array.from({ length: 100 }, () => {
      const replicas = new Replicas(addresses, false);
      const { address } = replicas.current();
      replicas.close();
      return address;
    });
    assert.deepEqual(new Set(firsts), new Set(addresses));
  });
});
