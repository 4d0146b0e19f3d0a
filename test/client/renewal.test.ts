import assert from "node:assert/strict";
import { once } from "node:events";
import { Connection } from "../../clients/typescript/connection.js";
import { HOUR, MINUTE } from "../../src/model/limits.js";
import { anAsk, aQuota } from "../support/builders.js";
import { eventually } from "../support/eventually.js";
import { aStage } from "../support/stage.js";

describe("a reservation that the client keeps renewing", () => {
  const stage = aStage();
  const { pause } = Connection.prototype;
  let cluster, proxy, client, sleepers;

  beforeEach(async () => {
    const service = await stage.service([aQuota("general", { nodes: 10 })]);
    proxy = await stage.proxy(service.address);
    [cluster, client, sleepers] = [service.cluster, stage.client(proxy.address), []];
    await client.reserve({ id: "slow", asks: [anAsk(4)], ttl: "1m" });
    // A long pause lasts until the test ends it.
    Connection.prototype.pause = function (milliseconds, signal) {
      const paused = pause.call(this, milliseconds, signal);
      if (milliseconds < MINUTE) return paused;
      return Promise.race([paused, new Promise((wake) => sleepers.push({ milliseconds, wake, signal }))]);
    };
  });
  afterEach(() => (Connection.prototype.pause = pause));

  const nextSleeper = () => eventually(() => sleepers.shift() ?? assert.fail("it has not paused"));

  it("outlasts its ttl for as long as the work takes, and then expires", async () => {
    const result = await client.whileRenewing({ id: "slow", ttl: "3h" }, async (lost) => {
      for (let hours = 0; hours < 5; hours++) {
        const { milliseconds, wake } = await nextSleeper();
        assert.ok(milliseconds <= HOUR);
        await cluster.pass(HOUR);
        wake();
      }
      await eventually(() => assert.equal(sleepers.length, 1));
      assert.equal(lost.aborted, false);
      return "launched";
    });
    assert.equal(result, "launched");
    assert.deepEqual(await cluster.slots("slow"), ["OPEN", 4]);

    assert.equal(sleepers[0].signal.aborted, true);
    await cluster.pass(3 * HOUR);
    assert.deepEqual(await cluster.slots("slow"), ["EXPIRED", 0]);
  });

  it("stops being renewed when the work fails", async () => {
    const failing = client.whileRenewing({ id: "slow" }, () => assert.fail("out of stock"));
    await assert.rejects(failing, /out of stock/);
    assert.equal(sleepers[0].signal.aborted, true);
  });

  it("tells the work when it is released, and starts no work after that", async () => {
    const { reason } = await client.whileRenewing({ id: "slow" }, async (lost) => {
      await client.releaseReservation({ id: "slow" });
      (await nextSleeper()).wake();
      await once(lost, "abort");
      return lost.reason;
    });
    assert.equal(reason, "RESERVATION_ENDED");
    await assert.rejects(client.whileRenewing({ id: "slow" }, assert.fail), { reason: "RESERVATION_ENDED" });
  });

  it("tells the work when no renewal has got through for a whole ttl", async () => {
    const error = await client.whileRenewing({ id: "slow", ttl: "150ms" }, async (lost) => {
      proxy.refuse();
      await once(lost, "abort");
      return lost.reason;
    });
    assert.equal(error.unanswered, true);
  });
});
