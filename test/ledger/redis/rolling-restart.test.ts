import assert from "node:assert/strict";
import { once } from "node:events";
import { connect } from "node:http2";
import { setTimeout } from "node:timers/promises";
import { Quorate, Validity } from "../../../clients/typescript/index.js";
import { anAsk } from "../../support/builders.js";
import { eventually } from "../../support/eventually.js";
import { Picture } from "../../support/feed.js";
import { freePorts } from "../../support/ports.js";
import { aRig, logged, TIMEOUT } from "./rig.js";

/** Sooner than a lease that nobody frees can run out. */
const HAND_OVER_WITHIN = 7000;

describe("three replicas that are restarted in turn under load", function () {
  this.timeout(120_000);
  const rig = aRig();

  /** Repeats `step` until the load is stopped. `rounds` counts how often each loop has begun. */
  function aLoad() {
    const [rounds, failures, loops] = [[], [], []];
    let stopped = false;
    async function repeat(index, step) {
      for (; !stopped; await setTimeout(10))
        await step(rounds[index]++).catch((error) => failures.push(error));
    }
    return rig.keep({
      failures,
      add: (step) => loops.push(repeat(rounds.push(0) - 1, step)),
      async goesOn() {
        const before = [...rounds];
        await eventually(() => assert.ok(rounds.every((count, at) => count > before[at])), TIMEOUT);
      },
      stop: () => ((stopped = true), Promise.all(loops)),
    });
  }

  /** Sends SIGTERM while a call is half sent, which keeps the process there to be asked. */
  async function terminate(replica) {
    const session = connect(`http://${replica.addresses.http}`);
    const statusOf = async (stream) => (await once(stream.resume(), "response"))[0][":status"];
    const readyz = () => statusOf(session.request({ ":path": "/readyz" }));
    const call = session.request({
      ":method": "POST",
      ":path": "/quorate.v1.QuotaService/ListQuotas",
      "content-type": "application/json",
    });
    call.write("{");
    assert.equal(await readyz(), 200);

    const exited = replica.stop("SIGTERM");
    const late = setTimeout(10_000, "still running", { ref: false });
    await logged(replica, /"msg":"stopping"/);
    assert.equal(await readyz(), 503);
    assert.equal(await statusOf(call.end("}")), 200);
    session.close();
    assert.deepEqual(await Promise.race([exited, late]), { code: 0, signal: null });
  }

  it("fail no call, lose and repeat no change, and hand the lease on", async () => {
    const redis = await rig.redis();
    const address = (await freePorts(3)).map((port) => `127.0.0.1:${port}`);
    const start = (at) => rig.replica(redis, { args: ["--grpc-listen", at] });
    const replicas = await Promise.all(address.map(start));
    const aClient = () => {
      const client = new Quorate({ address, autoscaler: "load" });
      rig.keep({ stop: () => client.close() });
      return client;
    };

    const [updates, breaks] = [[], []];
    const feed = aClient().watch({}, { onRetry: (error) => breaks.push(error.code) });
    const { value: present } = await feed.next();
    const load = aLoad();
    void (async () => {
      for await (const update of feed) updates.push(update);
    })().catch((error) => load.failures.push(error));

    const granted = [];
    for (const name of ["a", "b", "c"]) {
      const client = aClient();
      load.add(async (round) => {
        const id = `${name}-${round}`;
        assert.equal((await client.reserve({ id, asks: [anAsk(1)] })).granted, true);
        granted.push(id);
        const { cursor } = await client.releaseReservation({ id });
        await client.getQuota({ name: "all", atLeast: cursor });
      });
    }
    const validator = aClient().runValidator({ name: "judge", judge: () => ({ valid: true }), onError() {} });
    validator.done.catch((error) => load.failures.push(error));
    await eventually(() => assert.equal(validator.status, "active"));
    const editor = aClient();
    load.add(async (round) => {
      const number = round + 2;
      rig.setQuota({ nodes: 10 + number }, { generation: number });
      const subject = { case: "generation", value: BigInt(number) };
      const { generation } = await editor.validateQuota({ name: "all", subject, wait: { seconds: 30n } });
      assert.equal(generation.validity, Validity.VALID);
    });

    const holder = () => replicas.findIndex((each) => each?.process.output().includes("took the lease"));
    const first = holder();
    for (const turn of [0, 1, 2]) {
      await load.goesOn();
      const index = (first + turn) % 3;
      const leaving = replicas[index];
      replicas[index] = undefined;
      await Promise.all([
        terminate(leaving),
        eventually(() => assert.notEqual(holder(), -1), HAND_OVER_WITHIN),
      ]);
      replicas[index] = await start(address[index]);
    }
    await load.goesOn();
    await load.stop();
    assert.deepEqual(load.failures, []);

    // What a reader gets in one piece, now that all is quiet.
    const { cursor: last } = await editor.reserve({ id: "last", asks: [anAsk(1)] });
    const whole = [];
    for await (const update of editor.watch({ cursor: present.cursor })) {
      whole.push(update);
      if (update.cursor === last) break;
    }
    await eventually(() => assert.ok(updates.some(({ cursor }) => cursor === last)));
    const changesOf = (all) => all.flatMap(({ changes }) => changes);
    assert.deepEqual(changesOf(updates), changesOf(whole));
    assert.deepEqual([...new Set(breaks)], ["UNAVAILABLE"]);

    const picture = new Picture().apply(present.changes).apply(changesOf(updates));
    const released = picture.all("reservation").filter(({ state }) => state.endsWith("RELEASED"));
    assert.deepEqual(released.map(({ id }) => id).sort(), granted.sort());
  });
});
