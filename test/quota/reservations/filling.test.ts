import assert from "node:assert/strict";
import { MINUTE } from "../../../src/model/limits.js";
import { aClaim, anAsk, aNode, aQuota, GPU, TYPE, ZONE } from "../../support/builders.js";
import { aCluster } from "../../support/cluster.js";

const ALL = aQuota("all", { nodes: 10, cpu: 1000 });
const inZone = (zone) => ({ labels: { [ZONE]: zone } });
const zoneQuota = (zone) => aQuota(zone, { nodes: 5 }, { select: { [ZONE]: zone } });

describe("a new node", () => {
  it("turns a slot into usage in one commit", async () => {
    const cluster = await aCluster([ALL]);
    await cluster.reserve(anAsk(1), { id: "x" });
    const before = cluster.ledger.state.cursor.number;
    await cluster.apply(aNode("new"));

    assert.equal(cluster.ledger.state.cursor.number, before + 1);
    assert.deepEqual(
      [await cluster.slots("x"), await cluster.usage("all")],
      [
        ["FILLED", 0],
        [1, 0],
      ],
    );
    assert.equal((await cluster.nodes())[0].reservation, "x");
  });

  for (const [story, slot, node, open] of [
    ["of 4 CPUs does not fill a slot of 96", { capacity: { cpu: 96 } }, {}, 1],
    ["fills a slot whose CPUs round up to its own", { capacity: { cpu: "3900m" } }, {}, 0],
    ["fills a slot that names no CPUs", { capacity: {} }, {}, 0],
    ["fills a larger slot of an undecided type", { capacity: { cpu: 96 }, undecided: { [TYPE]: [] } }, {}, 0],
    [
      "does not fill a slot with another label value",
      { labels: { pool: "a" } },
      { labels: { pool: "b" } },
      1,
    ],
    [
      "does not fill a slot whose choices leave it out",
      { undecided: { [ZONE]: ["a", "b"] } },
      inZone("c"),
      1,
    ],
    ["may lack a label that no quota selects by", { labels: { pool: "a" } }, {}, 0],
    ["may not lack one that a quota selects by", inZone("a"), {}, 1],
    ["may not lack one that the slot has choices for", { undecided: { [ZONE]: ["b", "c"] } }, {}, 1],
    ["that is being deleted fills nothing", {}, { deleting: true }, 1],
    [
      "may have another hostname",
      ...["a", "b"].map((name) => ({ labels: { "kubernetes.io/hostname": name } })),
      0,
    ],
    [
      "fills the reservation that it names, however unlike",
      { capacity: { cpu: 96 } },
      { reservation: "x" },
      0,
    ],
    ["may name it by a label", { capacity: { cpu: 96 } }, { labels: { "quorate.dev/reservation": "x" } }, 0],
    ["that names another reservation fills no other", {}, { reservation: "y" }, 1],
  ]) {
    it(story, async () => {
      const cluster = await aCluster([ALL, zoneQuota("a")]);
      await cluster.reserve(anAsk(1, slot), { id: "x" });
      await cluster.apply(aNode("new", node));
      assert.equal((await cluster.slots("x"))[1], open);
    });
  }

  it("fills nothing if it was there before the grant", async () => {
    const cluster = await aCluster([ALL, aNode("old"), aNode("older")]);
    await cluster.reserve(anAsk(2), { id: "x" });
    await cluster.apply(aNode("old", { labels: { touched: "yes" } }), aNode("older", { reservation: "x" }));
    assert.deepEqual(await cluster.slots("x"), ["OPEN", 2]);
  });

  it("fills nothing if its claim was there before the grant, also once that claim has gone", async () => {
    const cluster = await aCluster([ALL, aClaim("claim", { nodeName: "node" })]);
    await cluster.reserve(anAsk(1), { id: "x" });
    await cluster.apply(aNode("node"));
    await cluster.delete("NodeClaim", "claim");
    assert.deepEqual(await cluster.slots("x"), ["OPEN", 1]);
  });

  it("counts even if its slot claimed to be virtual", async () => {
    const cluster = await aCluster([ALL]);
    await cluster.reserve(anAsk(1, { labels: { type: "virtual-kubelet" } }));
    await cluster.apply(aNode("real"));
    assert.deepEqual(await cluster.usage("all"), [1, 0]);
  });

  it("gives a slot back when its launch shows that it is of another size", async () => {
    const cluster = await aCluster([
      ALL,
      aNode("known", { labels: { [TYPE]: "big" }, capacity: { cpu: 96 } }),
    ]);
    await cluster.apply(aNode("known-too", { labels: { [TYPE]: "small" } }));
    await cluster.reserve(anAsk(1, { capacity: { cpu: 96 } }), { id: "x" });
    await cluster.apply(aClaim("claim", { oneOf: { [TYPE]: ["small", "big"] } }));
    assert.deepEqual(await cluster.slots("x"), ["FILLED", 0]);
    await cluster.apply(aClaim("claim", { labels: { [TYPE]: "small" }, capacity: { cpu: 4 } }));
    assert.deepEqual(await cluster.usage("all", "cpu"), [104, 96]);
  });

  it("moves to another slot when a late label shows that the first was not its own", async () => {
    const cluster = await aCluster([ALL]);
    await cluster.reserve(anAsk(1, { labels: { pool: "gpu" } }), { id: "gpu", ttl: { seconds: 60n } });
    await cluster.reserve(anAsk(1, { labels: { pool: "web" } }), { id: "web" });
    await cluster.apply(aNode("node"));
    await cluster.apply(aNode("node", { labels: { pool: "web" } }));
    assert.deepEqual(
      [await cluster.slots("gpu"), await cluster.slots("web")],
      [
        ["OPEN", 1],
        ["FILLED", 0],
      ],
    );
  });

  it("fills its slot when its labels arrive", async () => {
    const cluster = await aCluster([zoneQuota("a")]);
    await cluster.reserve(anAsk(1, inZone("a")));
    await cluster.apply(aNode("new"));
    await cluster.apply(aNode("new", inZone("a")));
    assert.deepEqual(await cluster.usage("a"), [1, 0]);
  });

  it("takes the slot with most labels in common, and then the soonest to expire", async () => {
    const cluster = await aCluster([ALL]);
    await cluster.reserve(anAsk(1), { id: "plain", ttl: { seconds: 1n } });
    await cluster.reserve(anAsk(1, inZone("a")), { id: "late", ttl: { seconds: 99n } });
    await cluster.reserve(anAsk(1, inZone("a")), { id: "soon", ttl: { seconds: 9n } });
    await cluster.apply(...["1", "2", "3"].map((name) => aNode(name, inZone("a"))));
    assert.deepEqual(
      (await cluster.nodes()).map(({ reservation }) => reservation),
      ["soon", "late", "plain"],
    );
  });

  it("gives a slot back when it turns out to belong to a claim that was counted", async () => {
    const cluster = await aCluster([ALL, aClaim("claim", { providerID: "aws://1", capacity: { cpu: 4 } })]);
    await cluster.reserve(anAsk(1), { id: "x" });
    await cluster.apply(aNode("node"));
    assert.deepEqual(
      [await cluster.slots("x"), await cluster.usage("all")],
      [
        ["FILLED", 0],
        [2, 0],
      ],
    );

    await cluster.apply(aNode("node", { providerID: "aws://1" }));
    assert.deepEqual(
      [await cluster.slots("x"), await cluster.usage("all")],
      [
        ["OPEN", 1],
        [1, 1],
      ],
    );
  });

  it("fills one slot with its claim when both name the reservation", async () => {
    const cluster = await aCluster([ALL]);
    await cluster.reserve(anAsk(3), { id: "x" });
    await cluster.apply(
      aClaim("claim", { reservation: "x", providerID: "aws://1" }),
      aNode("node", { reservation: "x" }),
    );
    await cluster.apply(aNode("node", { reservation: "x", providerID: "aws://1" }));
    assert.deepEqual(await cluster.usage("all"), [1, 2]);
  });

  it("gives a matched slot back when it comes to name its own", async () => {
    const cluster = await aCluster([ALL]);
    for (const id of ["a", "b"]) await cluster.reserve(anAsk(1), { id });
    await cluster.apply(aNode("node"));
    await cluster.apply(aNode("node", { reservation: "b" }));
    assert.deepEqual(
      [await cluster.slots("a"), await cluster.slots("b")],
      [
        ["OPEN", 1],
        ["FILLED", 0],
      ],
    );
  });

  it("moves to the right ask of its reservation when its labels arrive", async () => {
    const cluster = await aCluster([zoneQuota("a"), zoneQuota("b")]);
    await cluster.reserve([anAsk(1, inZone("a")), anAsk(1, inZone("b"))], { id: "x" });
    await cluster.apply(aNode("node", { reservation: "x" }));
    await cluster.apply(aNode("node", { reservation: "x", ...inZone("b") }));
    assert.deepEqual(
      [await cluster.usage("a"), await cluster.usage("b")],
      [
        [0, 1],
        [1, 0],
      ],
    );
  });
});

describe("what a node has not reported yet", () => {
  const gpuNode = anAsk(1, { capacity: { cpu: 4, [GPU]: 1 } });

  it("counts from its slot, so no second GPU node is granted before the driver starts", async () => {
    const cluster = await aCluster([aQuota("gpus", { [GPU]: 1 })]);
    await cluster.reserve(gpuNode);
    for (const capacity of [{ cpu: 4 }, { cpu: 4, [GPU]: 0 }, { cpu: 4, [GPU]: 1 }]) {
      await cluster.apply(aNode("gpu", { capacity }));
      assert.deepEqual([await cluster.usage("gpus", GPU), await cluster.granted(gpuNode)], [[1, 0], 0]);
    }
  });

  it("counts from its slot only until the reservation's expire time, as renewed", async () => {
    const cluster = await aCluster([aQuota("gpus", { [GPU]: 2 })]);
    await cluster.reserve({ ...gpuNode, count: 2 }, { id: "x" });
    await cluster.apply(aNode("no-gpu-after-all"));
    await cluster.api.renewReservation({ cluster: "local", id: "x", ttl: { seconds: 1800n } });
    await cluster.pass(29 * MINUTE);
    assert.deepEqual(await cluster.usage("gpus", GPU), [1, 1]);
    await cluster.pass(MINUTE);
    assert.deepEqual(await cluster.usage("gpus", GPU), [0, 0]);
  });

  it("counts from its claim", async () => {
    const cluster = await aCluster([
      aQuota("gpus", { [GPU]: 1 }, { select: { pool: "gpu" } }),
      aClaim("claim", { labels: { pool: "gpu" }, nodeName: "node", capacity: { cpu: 4, [GPU]: 1 } }),
      aNode("node"),
    ]);
    assert.deepEqual(await cluster.usage("gpus", GPU), [1, 0]);
  });

  it("is its slot's size for a claim, until its Node reports the real one", async () => {
    const cluster = await aCluster([ALL]);
    await cluster.reserve(anAsk(1, { capacity: { cpu: 96 } }), { id: "x" });
    await cluster.apply(aClaim("claim", { reservation: "x", requests: { cpu: 1 } }));
    assert.deepEqual(await cluster.usage("all", "cpu"), [96, 0]);
    await cluster.apply(aClaim("claim", { reservation: "x", capacity: { cpu: 8 } }));
    assert.deepEqual(await cluster.usage("all", "cpu"), [96, 0]);
    await cluster.apply(aNode("node", { owner: "claim", capacity: { cpu: 8 } }));
    assert.deepEqual(await cluster.usage("all", "cpu"), [8, 0]);
  });
});
