import assert from "node:assert/strict";
import { slices } from "../../../src/quota/counting/slices.js";
import { aNode, anAsk, aQuota, aSlice, GPU, TYPE } from "../../support/builders.js";
import { aCluster } from "../../support/cluster.js";

const AMD = "amd.com/gpu";
const PCI = "resource.kubernetes.io/pciBusID";
const QUOTA = aQuota("gpus", { [GPU]: 16, [AMD]: 16 });
const used = async (cluster, resource = GPU) => (await cluster.usage("gpus", resource))[0];
const mig = (parentUUID, uuid) => ({ type: "mig", parentUUID, uuid });

describe("GPUs in ResourceSlices", () => {
  const beta = aSlice("s", "a", [mig("0", "x"), mig("0", "y")]);
  beta.spec.devices = beta.spec.devices.map(({ name, ...basic }) => ({ name, basic }));
  const partitions = ["0", "0", "1", "1"].map((parentPciAddr) => ({
    type: "amdgpu-partition",
    parentPciAddr,
  }));

  for (const [what, count, given, { capacity = {}, resource = GPU } = {}] of [
    ["whole GPUs", 2, [aSlice("s", "a", 2)]],
    ["those that a device plug-in lists too", 4, [aSlice("s", "a", 4)], { capacity: { [GPU]: 2 } }],
    ["fewer than a device plug-in lists", 4, [aSlice("s", "a", 2)], { capacity: { [GPU]: 4 } }],
    ["MIG partitions", 2, [aSlice("s", "a", [mig("0", "x"), mig("0", "y"), mig("1", "z")])]],
    ["a GPU and its possible partitions", 1, [aSlice("s", "a", [{ type: "gpu", uuid: "0" }, mig("0", "")])]],
    [
      "a GPU that is also offered for passthrough",
      1,
      [
        aSlice(
          "s",
          "a",
          ["gpu", "vfio"].map((type) => ({ type, uuid: type, [PCI]: "0000:01:00.0" })),
        ),
      ],
    ],
    ["a pool of several slices", 3, [0, 1, 2].map((gpus) => aSlice(`s${gpus}`, "a", gpus, { of: 3 }))],
    ["a pool that lacks a slice", 2, [aSlice("s", "a", 2, { of: 2 })]],
    ["two generations of a pool", 2, [aSlice("old", "a", 4), aSlice("new", "a", 2, { generation: 2 })]],
    ["a slice in v1beta1", 1, [beta]],
    ["AMD's partitions", 2, [aSlice("s", "a", partitions, { driver: "gpu.amd.com" })], { resource: AMD }],
    ["another node's slice", 0, [aSlice("s", "b", 2)]],
  ]) {
    it(`counts ${count} for ${what}, in either order`, async () => {
      const objects = [aNode("a", { capacity: { cpu: 4, ...capacity } }), ...given];
      for (const order of [objects, objects.toReversed()])
        assert.equal(await used(await aCluster([QUOTA, ...order]), resource), count);
    });
  }

  it("commits nothing for another driver's slice, or for one without a node", async () => {
    const cluster = await aCluster([QUOTA, aNode("a")]);
    const { cursor } = cluster.ledger.state;
    const driver = "compute-domain.nvidia.com";
    await cluster.apply(
      aSlice("imex", "a", [{ type: "channel" }], { driver }),
      aSlice("shared", undefined, 2),
    );
    await cluster.delete("ResourceSlice", "imex");
    assert.deepEqual(cluster.ledger.state.cursor, cursor);
  });

  it("keeps counting while the driver restarts, until its pool is whole again", async () => {
    const half = (name, gpus) => aSlice(name, "a", gpus, { of: 2 });
    const cluster = await aCluster([QUOTA, aNode("a"), half("one", 4), half("two", 4)]);
    await cluster.mirror.replace(["ResourceSlice"], []);
    assert.deepEqual(cluster.ledger.state.list(slices, []), []);
    await cluster.pass(3_600_000);
    await cluster.apply(aNode("a", { labels: { changed: "yes" } }), half("three", 4));
    assert.equal(await used(cluster), 8);
    await cluster.apply(half("four", 3));
    assert.equal(await used(cluster), 7);
  });

  it("does not take the first slice of a pool for all that a new node has", async () => {
    const cluster = await aCluster([QUOTA]);
    await cluster.reserve(anAsk(1, { capacity: { cpu: 4, [GPU]: 8 } }));
    await cluster.apply(aNode("a"), aSlice("one", "a", 1, { of: 8 }));
    assert.deepEqual(await cluster.usage("gpus", GPU), [8, 0]);
  });

  it("does not give a new Node the GPUs of an old one of its name", async () => {
    const slice = aSlice("s", "a", 2);
    slice.metadata.ownerReferences = [{ kind: "Node", name: "a", uid: "old" }];
    const cluster = await aCluster([QUOTA, aNode("a", { uid: "old" }), slice]);
    assert.equal(await used(cluster), 2);
    await cluster.apply(aNode("a", { uid: "new" }));
    assert.equal(await used(cluster), 0);
  });

  it("teaches the node's type", async () => {
    const labels = { [TYPE]: "p4" };
    const cluster = await aCluster([QUOTA, aNode("a", { labels }), aSlice("s", "a", 4)]);
    assert.equal(await cluster.room(anAsk(1, { labels })), 3);
  });
});
