import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { Quorate, Validity } from "../../clients/typescript/index.js";
import { all } from "../../src/cli/session.js";
import { anAsk, aQuota, aReporter, someNodes } from "../support/builders.js";
import { eventually } from "../support/eventually.js";
import { freePorts } from "../support/ports.js";
import { aStage } from "../support/stage.js";

describe("the client's calls", () => {
  const stage = aStage();
  const general = aQuota("general", { nodes: 10 });

  it("fill in the cluster, the autoscaler and an id, and give a denial as an answer", async () => {
    const { address } = await stage.service([general]);
    const client = stage.client(address, { autoscaler: "karpenter" });

    const { reservation } = await client.reserve({ asks: [anAsk(10)] });
    assert.deepEqual([reservation.cluster, reservation.autoscaler], ["local", "karpenter"]);
    assert.equal((await client.reserve({ asks: [anAsk(1)] })).granted, false);
  });

  it("hold room only once when an answer is lost", async () => {
    const { cluster, address } = await stage.service([general]);
    const proxy = await stage.proxy(address);
    const client = stage.client(proxy.address);
    await client.getCluster({});

    proxy.loseAnswers();
    const reserving = client.reserve({ asks: [anAsk(4)] });
    await eventually(async () => assert.deepEqual(await cluster.usage("general"), [0, 4]));
    proxy.cut();

    assert.deepEqual(await cluster.slots((await reserving).reservation.id), ["OPEN", 4]);
    assert.deepEqual(await cluster.usage("general"), [0, 4]);
  });

  it("page through a list by themselves", async () => {
    const nodes = someNodes(7);
    const { address } = await stage.service(nodes);
    const listed = await all(stage.client(address).listNodes({ pageSize: 2 }));
    assert.deepEqual(
      listed.map(({ name }) => name),
      nodes.map(({ metadata }) => metadata.name),
    );
  });

  it("throw a refusal with its code and reason", async () => {
    const { address } = await stage.service();
    await assert.rejects(stage.client(address, { timeoutMs: 60_000 }).getQuota({ name: "nope" }), {
      name: "QuorateError",
      code: "NOT_FOUND",
      reason: "QUOTA_NOT_FOUND",
      transient: false,
    });
  });

  it("wait for a cluster that is loading, and say so if the time runs out", async () => {
    const { cluster, address } = await stage.service([general], { loading: true });
    const client = stage.client(address);
    const retrying = client.reserve({ asks: [anAsk(1)] });
    await client.getCluster({});
    await assert.rejects(client.reserve({ asks: [anAsk(1)] }, { timeoutMs: 500 }), {
      reason: "CLUSTER_NOT_CURRENT",
    });

    await cluster.confirm();
    assert.equal((await retrying).granted, true);
  });

  it("end at their deadline, or when their signal aborts, if nothing answers", async () => {
    const proxy = await stage.proxy((await stage.service()).address);
    proxy.pause();
    const client = stage.client(proxy.address, { timeoutMs: 60_000 });

    await assert.rejects(client.getCluster({}, { timeoutMs: 100 }), {
      code: "DEADLINE_EXCEEDED",
      message: `no answer from ${proxy.address} (timed out)`,
    });
    await assert.rejects(client.getCluster({}, { signal: AbortSignal.timeout(20) }), {
      name: "TimeoutError",
    });
  });

  it("do not start a wait for a verdict over after a lost connection", async () => {
    const { cluster, address } = await stage.service();
    await cluster.register(aReporter("absent"));
    await cluster.apply(general);
    const proxy = await stage.proxy(address);
    const waits = [];
    const until = cluster.ledger.until.bind(cluster.ledger);
    cluster.ledger.until = (test, wait, signal) => {
      if (waits.push(wait) === 1) proxy.cut();
      return until(test, wait, signal);
    };

    const { generation } = await stage
      .client(proxy.address)
      .validateQuota({ name: "general", wait: { seconds: 1n } });
    assert.equal(generation.validity, Validity.PENDING);
    assert.ok(
      waits.slice(1).every((wait) => wait < waits[0]),
      String(waits),
    );
    assert.equal(proxy.connections(), 2);
  });

  it("go on after a restart that has forgotten all that they were told", async () => {
    const proxy = await stage.proxy((await stage.service([general])).address);
    const client = stage.client(proxy.address);
    await client.reserve({ asks: [anAsk(4)] });

    proxy.pointAt((await stage.service([general])).address);
    proxy.cut();
    assert.equal((await client.getQuota({ name: "general" })).quota.usage.reserved.nodes, "0");
  });

  it("need an address", () => {
    for (const address of ["", []]) assert.throws(() => new Quorate({ address }), /HOST:PORT/);
  });

  it("all end with close(), and so do watches and validators, so that the process exits", async () => {
    const { address } = await stage.service();
    const paused = await stage.proxy(address);
    paused.pause();
    const addresses = [address, paused.address, `127.0.0.1:${await freePorts(1)}`];
    const script = `
      import { Quorate } from "quorate/client";
      const clients = ${JSON.stringify(addresses)}.map((address) => new Quorate({ address, timeoutMs: 600_000 }));
      const work = clients.flatMap((client) => [
        client.validateQuota({ name: "never", wait: { seconds: 60n } }),
        client.runValidator({ name: "idle", judge: () => ({ valid: true }), onError() {} }).done,
        (async () => { for await (const _ of client.watch({}, { signal: new AbortController().signal })); })(),
      ]);
      await clients[0].getCluster({});
      for (const client of clients) client.close();
      work.push(clients[0].getCluster({}));
      console.log(JSON.stringify((await Promise.allSettled(work)).map(({ reason }) => reason?.message ?? "ended")));`;

    const { stdout, stderr } = await promisify(execFile)(
      process.execPath,
      ["--input-type=module", "-e", script],
      {
        timeout: 15_000,
      },
    );
    const closed = "the client is closed";
    assert.deepEqual(JSON.parse(stdout), [...addresses.flatMap(() => [closed, "ended", "ended"]), closed]);
    assert.equal(stderr, "");
  });
});
