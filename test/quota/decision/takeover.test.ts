import assert from "node:assert/strict";
import { anAsk, aQuota, GPU, someNodes } from "../../support/builders.js";
import { aCluster } from "../../support/cluster.js";

const labels = { pool: "gpu" };
const job = (count, gpus = 8) => anAsk(count, { labels, capacity: { [GPU]: gpus } });
const machines = (count, more) => anAsk(count, { labels, capacity: { cpu: 96, [GPU]: 8 }, ...more });

/** 32 of 64 GPUs are in use. */
function halfFull() {
  return aCluster([aQuota("gpus", { [GPU]: 64 }), ...someNodes(4, { capacity: { [GPU]: 8 } })]);
}

describe("a claimable reservation", () => {
  it("of the last 32 GPUs does not block the autoscaler that asks for those nodes", async () => {
    const cluster = await halfFull();
    await cluster.reserve(job(4), { id: "job", claimable: true });

    assert.equal(await cluster.room(machines(1)), 4);
    assert.equal(await cluster.granted(machines(4)), 4);
    assert.deepEqual(
      [await cluster.slots("job"), await cluster.usage("gpus", GPU)],
      [
        ["FILLED", 0],
        [32, 32],
      ],
    );
    assert.equal(await cluster.granted(machines(1)), 0);
  });

  it("blocks other schedulers, and asks for other nodes", async () => {
    const cluster = await halfFull();
    await cluster.reserve(job(4), { claimable: true });

    assert.equal(await cluster.granted(job(1), { claimable: true }), 0);
    assert.equal(await cluster.granted(machines(1, { labels: { pool: "other" } })), 0);
    assert.equal(await cluster.granted(machines(1, { labels: {} })), 0);
    assert.equal(
      await cluster.granted(machines(1, { labels: {}, undecided: { pool: ["gpu", "other"] } })),
      1,
    );
  });

  it("is not taken by a node that lacks a resource that it names", async () => {
    const cluster = await aCluster([aQuota("all", { nodes: 1 })]);
    await cluster.reserve(job(1), { claimable: true });
    assert.equal(await cluster.granted(anAsk(1, { labels })), 0);
  });

  it("loses only what covers the grant, oldest first, and nothing to a denial", async () => {
    const cluster = await halfFull();
    await cluster.reserve(job(6, 1), { id: "older", claimable: true });
    await cluster.reserve(job(5, 2), { id: "newer", claimable: true });

    assert.equal(await cluster.granted(machines(5)), 0);
    assert.deepEqual(
      [await cluster.slots("older"), await cluster.slots("newer")],
      [
        ["OPEN", 6],
        ["OPEN", 5],
      ],
    );
    assert.equal(await cluster.granted(machines(1)), 1);
    assert.deepEqual(
      [await cluster.slots("older"), await cluster.slots("newer")],
      [
        ["FILLED", 0],
        ["OPEN", 4],
      ],
    );
  });

  it("loses more if that is what it takes to stay within a limit", async () => {
    const cluster = await aCluster([aQuota("all", { nodes: 4 })]);
    await cluster.reserve(job(4, 16), { id: "job", claimable: true });
    assert.equal(await cluster.granted(machines(3)), 3);
    assert.deepEqual(
      [await cluster.slots("job"), await cluster.usage("all")],
      [
        ["OPEN", 1],
        [0, 4],
      ],
    );
  });

  it("of many sizes and kinds still loses its slots oldest first", async () => {
    const cluster = await aCluster([aQuota("all", { nodes: 300 })]);
    const sized = (memory, more) => anAsk(1, { labels: { ...labels, ...more }, capacity: { memory } });
    const jobs = (from, more) => Array.from({ length: 100 }, (_, index) => sized(from + index, more));
    await cluster.reserve(jobs(1000), { id: "first", claimable: true });
    await cluster.reserve(jobs(1050, { zone: "a" }), { id: "second", claimable: true });
    await cluster.reserve(jobs(950), { id: "third", claimable: true });

    assert.equal(await cluster.granted({ ...sized(1, { zone: "a" }), count: 250 }), 250);
    const open = async (id) => (await cluster.slots(id)).slice(1).reduce((sum, each) => sum + each);
    assert.deepEqual([await open("first"), await open("second"), await open("third")], [0, 0, 50]);
    assert.deepEqual(await cluster.usage("all"), [0, 300]);
  });

  it("gives no room to another ask that travels with the one that claims it", async () => {
    const cluster = await halfFull();
    await cluster.reserve(job(4), { claimable: true });
    assert.deepEqual(await cluster.granted([machines(1), machines(3, { labels: {}, minCount: 0 })]), [1, 0]);
  });
});
