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
