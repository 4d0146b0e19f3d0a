import assert from "node:assert/strict";
import { MINUTE } from "../../../src/model/limits.js";
import { aClaim, anAsk, aNode, aQuota, someNodes } from "../../support/builders.js";
import { aCluster } from "../../support/cluster.js";

const full = (maxSurge) => aCluster([aQuota("all", { nodes: 3, cpu: 12 }), ...someNodes(3)], { maxSurge });
const replacing = (...replaces) => anAsk(1, { replaces });

describe("replacing a node in a full quota", () => {
  it("is refused without --max-surge", async () => {
    assert.equal(await (await full(0)).granted(replacing("node-0")), 0);
  });

  for (const [failure, fail] of Object.entries({
    "is released": (cluster) => cluster.release("first"),
    expires: (cluster) => cluster.pass(20 * MINUTE),
    async "is claimed and fails to launch"(cluster) {
      await cluster.apply(aClaim("doomed", { reservation: "first" }));
      assert.equal(await cluster.granted(replacing("node-1")), 0);
      await cluster.delete("NodeClaim", "doomed");
    },
  })) {
    it(`lets one through, not a second, and another after the first ${failure}`, async () => {
      const cluster = await full(1);
      assert.equal(await cluster.granted(replacing("node-0"), { id: "first" }), 1);
      assert.equal(await cluster.granted(replacing("node-1")), 0);
      await fail(cluster);
      assert.equal(await cluster.granted(replacing("node-1")), 1);
      assert.deepEqual(await cluster.usage("all"), [3, 1]);
    });
  }

  it("lets the next one through only when the old node has gone", async () => {
    const cluster = await full(1);
    await cluster.reserve(replacing("node-0"));
    await cluster.apply(aNode("new"));
    await cluster.pass(120 * MINUTE);
    assert.equal(await cluster.granted(replacing("node-1")), 0);
    await cluster.delete("Node", "node-0");
    assert.equal(await cluster.granted(replacing("node-1")), 1);
  });

  it("lets one slot at a time surge for a node, and surges for at most N nodes", async () => {
    const cluster = await full(2);
    assert.equal(await cluster.granted(anAsk(2, { minCount: 1, replaces: ["node-0", "node-0"] })), 1);
    assert.equal(await cluster.granted(replacing("node-0")), 0);
    assert.equal(await cluster.granted(anAsk(2, { minCount: 1, replaces: ["node-1", "node-2"] })), 1);
  });

  it("surges by no more than the old nodes have", async () => {
    const cluster = await full(2);
    const large = (...replaces) => anAsk(1, { capacity: { cpu: 8 }, replaces });
    assert.equal(await cluster.granted(large("node-0")), 0);
    assert.equal(await cluster.granted(large("node-0", "node-1")), 1);
  });

  it("surges for the node that frees most, whatever their order", async () => {
    const sized = (cpu) => ({ capacity: { cpu } });
    const cluster = await aCluster(
      [aQuota("all", { cpu: 10 }), aNode("small", sized(2)), aNode("large", sized(8))],
      { maxSurge: 1 },
    );
    assert.equal(await cluster.granted(anAsk(1, { ...sized(8), replaces: ["small", "large"] })), 1);
  });

  it("does not surge for a node that is unknown or outside the quota", async () => {
    const labels = { pool: "a" };
    const cluster = await aCluster([aQuota("a", { nodes: 0 }, { select: labels }), aNode("outside")], {
      maxSurge: 5,
    });
    assert.equal(await cluster.granted(anAsk(1, { labels, replaces: ["outside", "unknown"] })), 0);
  });

  it("never turns a surge into room for an ordinary ask", async () => {
    const cluster = await full(1);
    await cluster.reserve(replacing("node-0"));
    await cluster.delete("Node", "node-2");
    assert.equal(await cluster.granted(anAsk(1)), 0);
  });

  it("leaves the free room to an ask that cannot surge", async () => {
    const cluster = await full(1);
    await cluster.delete("Node", "node-2");
    assert.deepEqual(await cluster.granted([replacing("node-0"), anAsk(1)]), [1, 1]);
  });
});
