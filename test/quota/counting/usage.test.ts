import assert from "node:assert/strict";
import { NodePhase } from "../../../src/gen/quorate/v1/node_pb.js";
import { aClaim, anAsk, aNode, aQuota, GPU, someNodes, TYPE, ZONE } from "../../support/builders.js";
import { aCluster } from "../../support/cluster.js";

const ALL = aQuota("all", { nodes: 100, cpu: 1000 });

describe("usage", () => {
  it("counts a claim that launched and never joined, and counts it once when its Node does", async () => {
    const cluster = await aCluster([ALL, aClaim("claim", { providerID: "aws://1", capacity: { cpu: 8 } })]);
    const [claimed] = await cluster.nodes();
    assert.equal(claimed.phase, NodePhase.PROVISIONING);
    assert.deepEqual(await cluster.usage("all", "cpu"), [8, 0]);

    await cluster.apply(aNode("node", { providerID: "aws://1", capacity: { cpu: 8 } }));
    assert.deepEqual(
      (await cluster.nodes()).map(({ id, name, phase }) => [id, name, phase]),
      [[claimed.id, "node", NodePhase.REGISTERED]],
    );
    assert.deepEqual(await cluster.usage("all", "cpu"), [8, 0]);
  });

  it("takes two Nodes and a claim, none with a provider id, for three machines", async () => {
    const cluster = await aCluster([ALL, aNode("a"), aNode("b"), aClaim("a")]);
    assert.deepEqual(await cluster.usage("all"), [3, 0]);
  });

  it("takes Nodes that were copied with their provider id for as many machines", async () => {
    const cluster = await aCluster([ALL, ...someNodes(3, { providerID: "aws://1" })]);
    assert.deepEqual(await cluster.usage("all"), [3, 0]);
  });

  it("joins by a reference either way, but not against provider ids", async () => {
    const cluster = await aCluster([
      ALL,
      ...[aNode("a"), aClaim("claim-a", { nodeName: "a" })],
      ...[aClaim("claim-b"), aNode("b", { owner: "claim-b" })],
      ...[aClaim("old", { nodeName: "c", providerID: "aws://old" }), aNode("c", { providerID: "aws://new" })],
    ]);
    assert.deepEqual((await cluster.nodes()).map(({ name }) => name).sort(), ["a", "b", "c", "old"]);
  });

  it("gives a virtual-kubelet node no part", async () => {
    const virtual = aNode("virtual", { labels: { type: "virtual-kubelet" }, capacity: { cpu: 10_000 } });
    const cluster = await aCluster([ALL, virtual]);
    assert.deepEqual(await cluster.usage("all", "cpu"), [0, 0]);
    assert.equal(await cluster.room(anAsk(1)), 100);
  });

  it("counts a draining node until it and its claim are gone", async () => {
    const cluster = await aCluster([
      aQuota("all", { nodes: 1 }),
      aNode("node", { deleting: true }),
      aClaim("claim", { nodeName: "node", deleting: true }),
    ]);
    await cluster.pass(86_400_000);
    assert.equal((await cluster.nodes())[0].phase, NodePhase.TERMINATING);
    await cluster.delete("Node", "node");
    assert.equal(await cluster.room(anAsk(1)), 0);
    await cluster.delete("NodeClaim", "claim");
    assert.equal(await cluster.room(anAsk(1)), 1);
  });

  it("shows the overage of a lowered limit, and lets other resources through", async () => {
    const cluster = await aCluster([
      aQuota("all", { cpu: 100, [GPU]: 8 }),
      ...someNodes(2, { capacity: { cpu: 4, [GPU]: 4 } }),
    ]);
    await cluster.apply(aQuota("all", { cpu: 100, [GPU]: 2 }));

    const { headroom, overage } = (await cluster.quota("all")).usage;
    assert.deepEqual([headroom, overage], [{ cpu: "92", [GPU]: "0" }, { [GPU]: "6" }]);
    assert.equal(await cluster.room(anAsk(1, { capacity: { cpu: 4, [GPU]: 1 } })), 0);
    assert.equal(await cluster.room(anAsk(1, { capacity: { cpu: 4, [GPU]: 0 } })), 23);
  });

  it("sums exactly where doubles would not", async () => {
    const cluster = await aCluster([
      aQuota("all", { memory: "9007199254740993", cpu: 1 }),
      ...someNodes(3, { capacity: { memory: "3002399751580330", cpu: "0.1" } }),
    ]);
    assert.deepEqual((await cluster.quota("all")).usage.headroom, { cpu: "700m", memory: "3" });
  });

  it("follows a selector on hostnames, whether the quota or the node comes first", async () => {
    const named = (name) => ({ labels: { "kubernetes.io/hostname": name } });
    const selector = {
      matchExpressions: [{ key: "kubernetes.io/hostname", operator: "In", values: ["a", "c"] }],
    };
    const cluster = await aCluster([aNode("a", named("a")), aNode("b", named("b"))]);
    await cluster.apply(aQuota("some", { nodes: 5 }, { selector }));
    await cluster.apply(aNode("c", named("c")), aNode("d", named("d")));
    assert.deepEqual(await cluster.usage("some"), [2, 0]);
  });

  it("commits nothing for a heartbeat", async () => {
    const node = aNode("a");
    const cluster = await aCluster([ALL, node]);
    const { state } = cluster.ledger;
    await cluster.apply(
      { ...node, status: { ...node.status, conditions: [{ lastHeartbeatTime: "now" }] } },
      ALL,
    );
    assert.equal(cluster.ledger.state, state);
  });
});

describe("a claim that is not launched", () => {
  const claim = aClaim("claim", {
    requests: { cpu: 1 },
    oneOf: { [TYPE]: ["small", "large"], [ZONE]: ["a", "b"] },
  });
  const typed = (type, cpu) => aNode(type, { labels: { [TYPE]: type }, capacity: { cpu } });
  const problems = async (cluster) =>
    (await cluster.nodes()).flatMap((node) => node.problems.map(({ reason }) => reason));

  it("counts against every quota that may select it, until the launch decides", async () => {
    const zones = ["a", "b", "c"];
    const cluster = await aCluster([
      ...zones.map((zone) => aQuota(zone, { nodes: 5 }, { select: { [ZONE]: zone } })),
      claim,
    ]);
    const used = () => Promise.all(zones.map(async (zone) => (await cluster.usage(zone))[0]));
    assert.deepEqual(await used(), [1, 1, 0]);

    await cluster.apply(
      aClaim("claim", { labels: { [ZONE]: "b" }, oneOf: { [ZONE]: ["a", "b"] }, capacity: { cpu: 2 } }),
    );
    assert.deepEqual(await used(), [0, 1, 0]);
  });

  it("counts with its requests, and then with the largest size as its types become known", async () => {
    const cluster = await aCluster([ALL, claim]);
    assert.deepEqual([await cluster.usage("all", "cpu"), await problems(cluster)], [[1, 0], ["SizeUnknown"]]);

    await cluster.apply(typed("small", 2), typed("large", 96));
    for (const name of ["small", "large"]) await cluster.delete("Node", name);
    assert.deepEqual([await cluster.usage("all", "cpu"), await problems(cluster)], [[96, 0], []]);
  });
});
