import assert from "node:assert/strict";
import { aClaim, anAsk, aNode, aQuota } from "../../support/builders.js";
import { aCluster } from "../../support/cluster.js";

const [GPU, TYPE] = ["nvidia.com/gpu", "node.kubernetes.io/instance-type"];
const MINUTE = 60_000;

const labels = { [TYPE]: "new.large", "karpenter.sh/nodepool": "default" };
const SIGNS = {
  label: { labels },
  taint: {
    labels: { [TYPE]: "new.large" },
    taints: [{ key: "karpenter.sh/unregistered", effect: "NoExecute" }],
  },
};

for (const [sign, node] of Object.entries(SIGNS))
  describe(`a new type whose first Node has Karpenter's ${sign}, and shows no GPUs`, () => {
    const ask = anAsk(1, { labels: { [TYPE]: "new.large" }, capacity: {} });
    const setUp = () =>
      aCluster([aQuota("gpus", { [GPU]: 6 }), aNode("first", { ...node, providerID: "aws:///a/i-1" })]);
    const launched = (capacity) => aClaim("claim", { labels, capacity, providerID: "aws:///a/i-1" });

    it("is not known until the launch of its claim is seen", async () => {
      const cluster = await setUp();
      assert.equal(await cluster.room(ask), 0);
      await cluster.apply(launched({ cpu: 4, [GPU]: 2 }));
      assert.equal(await cluster.room(ask), 2);
    });

    it("has no GPUs if its claim has none", async () => {
      const cluster = await setUp();
      await cluster.apply(launched({ cpu: 4 }));
      assert.equal(await cluster.room(ask), 1000);
    });

    it("has no GPUs if no claim comes while the Node starts", async () => {
      const cluster = await setUp();
      await cluster.pass(21 * MINUTE);
      assert.equal(await cluster.room(ask), 1000);
    });
  });

describe("a new type whose first Node shows no GPUs, and cannot fill its slot yet", () => {
  it("is not known until the Node has reported them", async () => {
    const [ofType, red] = [{ [TYPE]: "new.large" }, { [TYPE]: "new.large", team: "red" }];
    const cluster = await aCluster([
      aQuota("gpus", { [GPU]: 6 }),
      aQuota("red", { nodes: 9 }, { select: { team: "red" } }),
    ]);
    await cluster.reserve(anAsk(1, { labels: red, capacity: { cpu: 4, [GPU]: 2 } }));
    const room = () => cluster.room(anAsk(1, { labels: ofType, capacity: {} }));
    await cluster.apply(aNode("first", { labels: ofType }));
    assert.equal(await room(), 0);
    await cluster.apply(aNode("first", { labels: red, capacity: { cpu: 4, [GPU]: 2 } }));
    assert.equal(await room(), 2);
  });
});
