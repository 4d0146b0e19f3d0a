import assert from "node:assert/strict";
import { PodSchema } from "../../src/gen/autoscaler/pod_pb.js";
import { MINUTE, SECOND } from "../../src/model/limits.js";
import { selects } from "../../src/model/selector.js";
import { HUB } from "../../src/quota/clusters/clusters.js";
import { markTrimReady, trimming, trimQuotasOf } from "../../src/quota/reservations/trims.js";
import { anAsk, aNode, aQuota, GPU, someNodes, ZONE } from "../support/builders.js";
import { aCluster } from "../support/cluster.js";
import { eventually } from "../support/eventually.js";
import { listening } from "../support/listening.js";
import { anExpander, stoppedAfterEach } from "../support/plug-ins.js";
import { anAutoscaler } from "../support/stand-ins/cluster-autoscaler.js";
import { aTemplate } from "../support/stand-ins/provider.js";
import { tcpProxy } from "../support/tcp-proxy.js";
import { encode } from "../../src/runtime/grpc.js";

const inZone = (id) => ({ id, labels: { [ZONE]: id, pool: "gpu" }, capacity: { cpu: 4, [GPU]: 1 } });
const GROUPS = [
  { id: "large", labels: { pool: "large" }, capacity: { cpu: 8 } },
  { id: "small", labels: { pool: "small" }, capacity: { cpu: 2 } },
  ...["a", "b", "c"].map(inZone),
];
const POD = encode(PodSchema, {
  spec: { containers: [{ resources: { requests: { cpu: { text: "2" } } } }] },
});

describe("the expander with --hold", () => {
  const keep = stoppedAfterEach();

  async function aStage(
    objects,
    { publishLimits = true, prefer = ["least-waste"], configMaps, ...mode } = {},
  ) {
    const cluster = await aCluster(objects);
    const service = keep(await listening(cluster, { publishLimits, enforce: ["*"] }));
    const network = keep(await tcpProxy(service.addresses.grpc));
    const reads = { count: 0 };
    const readConfigMap = configMaps && (async (_, key) => (reads.count++, configMaps[key] ?? ""));
    const hold = { prefer, ttl: 20 * MINUTE, statusConfigMapName: "status", readConfigMap };
    const { address } = keep(await anExpander({ server: network.address, hold, ...mode }));
    const connect = () => keep(anAutoscaler({ address, expander: { address, timeoutMs: 2400 } })).expander;
    const connection = connect();

    /** The group that it leaves, of options with these counts. */
    async function ask(counts, { expander = connection, groups = GROUPS } = {}) {
      const options = Object.entries(counts).map(([group, count]) => ({ group, count, pods: [POD] }));
      const templates = Object.fromEntries(groups.map((group) => [group.id, aTemplate(group)]));
      return (await expander.bestOptions({ options, templates })).options.map(({ group }) => group).join();
    }
    const asking = () => cluster.ledger.state.list(trimming, [HUB]);
    const quotas = () => asking().flatMap((each) => trimQuotasOf(cluster.ledger.state, each));
    /** The lowest limit on nodes that would be published for each of these groups. */
    const published = (...ids) =>
      ids.map((id) => {
        const labels = new Map(Object.entries(GROUPS.find((group) => group.id === id).labels));
        return Math.min(
          ...quotas().flatMap(({ selector, nodes }) => (selects(selector, labels) ? nodes : [])),
        );
      });
    /** A loop that is vetoed, during which the autoscaler marks the published quotas valid. */
    async function vetoed(counts, options) {
      const answer = ask(counts, options);
      const unready = () => asking().find(({ trim }) => !trim.ready) ?? assert.fail("no trim");
      await cluster.ledger.submit(markTrimReady(await eventually(unready)), "test");
      assert.equal(await answer, "");
    }
    return { cluster, network, connect, reads, ask, vetoed, published, quotas };
  }

  it("leaves every option, and holds nothing, during a bypass", async () => {
    const { cluster, ask } = await aStage([aQuota("q", { nodes: 2 })]);
    await cluster.api.startBypass({ cluster: "local", duration: { seconds: 600n }, reason: "test" });
    assert.equal(await ask({ large: 1, small: 5 }), "large,small");
    assert.deepEqual(await cluster.usage("q"), [0, 0]);
  });

  it("leaves the option that wastes least, and holds all of its nodes until they come", async () => {
    const { cluster, ask } = await aStage([aQuota("q", { nodes: 10 })]);
    assert.equal(await ask({ large: 1, small: 1 }), "small");
    assert.deepEqual(await cluster.usage("q"), [0, 1]);
    await cluster.apply(aNode("n", GROUPS[1]));
    assert.deepEqual(await cluster.usage("q"), [1, 0]);
  });

  it("connects to the service before the autoscaler's first call, which has no time to spare", async () => {
    const { network } = await aStage([]);
    await eventually(() => assert.equal(network.connections(), 1));
  });

  it("goes by the priority expander's ConfigMap, and on to the next group when that one is full", async () => {
    const configMaps = { priorities: "10:\n  - .*\n50:\n  - ^lar\n" };
    const quota = aQuota("q", { nodes: 1 }, { select: { pool: "large" } });
    const { ask } = await aStage([quota], { prefer: ["priority", "least-waste"], configMaps });
    assert.equal(await ask({ small: 1, large: 1, a: 1 }), "large");
    assert.equal(await ask({ small: 1, large: 1, a: 1 }), "small");
  });

  it("holds the part that fits, and lets it through in the loop after the autoscaler has seen its quota", async () => {
    const { cluster, ask, vetoed, published, quotas } = await aStage([
      aQuota("q", { [GPU]: 5 }),
      ...someNodes(2, inZone("a")),
    ]);
    await vetoed({ a: 8 });
    assert.deepEqual(
      [await cluster.usage("q", GPU), published("a", "small")],
      [
        [2, 3],
        [5, Infinity],
      ],
    );
    assert.equal(await ask({ a: 8 }), "a");
    assert.deepEqual(quotas(), []);
    await cluster.pass(10 * MINUTE);
    assert.deepEqual(await cluster.usage("q", GPU), [2, 3]);
  });

  it("vetoes the loop in which it first finds the quota valid, as the autoscaler read its quotas before", async () => {
    const { ask, vetoed } = await aStage([aQuota("q", { nodes: 2 })]);
    assert.equal(await ask({ small: 5 }), "");
    await vetoed({ small: 5 });
    assert.equal(await ask({ small: 5 }), "small");
  });

  it("allows for the nodes that the autoscaler still waits for, unless it has restarted and forgotten them", async () => {
    const { cluster, connect, ask, vetoed, published } = await aStage([aQuota("q", { nodes: 5 })]);
    assert.equal(await ask({ small: 3 }), "small");
    await vetoed({ small: 4 });
    assert.deepEqual(published("small"), [5]);
    await cluster.apply(aNode("n", GROUPS[1]));
    assert.deepEqual([published("small"), await cluster.usage("q")], [[5], [1, 4]]);
    await vetoed({ small: 4 }, { expander: connect() });
    assert.deepEqual([published("small"), await cluster.usage("q")], [[3], [1, 4]]);
  });

  it("gives a trim back when its option is gone, and the surplus when its count has shrunk", async () => {
    const { cluster, ask, vetoed } = await aStage([aQuota("q", { nodes: 4 })]);
    await vetoed({ small: 5 });
    await vetoed({ large: 5 });
    assert.equal(await ask({ large: 1 }), "large");
    await eventually(async () => assert.deepEqual(await cluster.usage("q"), [0, 1]));
  });

  it("takes only options that fit whole when the service publishes no limits", async () => {
    const { ask } = await aStage([aQuota("q", { cpu: 8 })], { publishLimits: false });
    assert.equal(await ask({ small: 5, large: 2 }), "");
    assert.equal(await ask({ small: 5, large: 1 }), "large");
  });

  describe("with groups that the autoscaler may balance", () => {
    const zoneA = (limit) => aQuota("a", { [GPU]: limit }, { select: { [ZONE]: "a" } });

    it("holds slots that count in every zone and that a node of any fills, when all have room", async () => {
      const { cluster, ask } = await aStage([zoneA(9)]);
      assert.match(await ask({ a: 3, b: 3, c: 3 }), /^[abc]$/);
      assert.deepEqual(await cluster.usage("a", GPU), [0, 3]);
      await cluster.apply(...["a", "b", "c"].map((id) => aNode(id, inZone(id))));
      assert.deepEqual(await cluster.usage("a", GPU), [1, 0]);
    });

    it("gives a tight zone its share alone, and then shuts it out of the rest", async () => {
      const { cluster, ask, vetoed, published } = await aStage([zoneA(5)]);
      await vetoed({ a: 9, b: 9, c: 9 });
      assert.deepEqual(published("a", "b", "c"), [3, 0, 0]);
      assert.equal(await ask({ a: 9 }), "a");

      await vetoed({ a: 6, b: 6, c: 6 });
      assert.deepEqual(published("a", "b", "c"), [0, 9, 9]);
      assert.match(await ask({ b: 6, c: 6 }), /^[bc]$/);
      assert.deepEqual(await cluster.usage("a", GPU), [0, 3]);
    });

    it("starts again when a group turns up that the published quotas do not cover", async () => {
      const { vetoed, published } = await aStage([zoneA(0), aQuota("q", { nodes: 2 })]);
      await vetoed({ b: 5 });
      assert.deepEqual(published("a", "b"), [Infinity, 2]);
      await vetoed({ a: 5, b: 5 });
      assert.deepEqual(published("a", "b"), [0, 2]);
    });
  });

  it("lets a node of another zone fill the slot of a group that spans zones", async () => {
    const { cluster, ask } = await aStage([aQuota("q", { nodes: 5 })]);
    assert.equal(await ask({ a: 1 }), "a");
    await cluster.apply(aNode("n", inZone("b")));
    assert.deepEqual(await cluster.usage("q"), [1, 0]);
  });

  it("keeps other callers off the room that it holds", async () => {
    const { cluster, ask } = await aStage([aQuota("q", { nodes: 10 })]);
    assert.equal(await ask({ small: 8 }), "small");
    assert.equal(await cluster.room(anAsk(1, GROUPS[1])), 2);
  });

  it("gives back what the autoscaler's status shows that it did not add", async () => {
    const statusAt = (time, target) =>
      JSON.stringify({
        time: new Date(time).toISOString().replace("T", " ").replace("Z", "000 +0000 UTC"),
        nodeGroups: [
          {
            name: "small",
            health: { cloudProviderTarget: target, nodeCounts: { registered: { total: 1 } } },
          },
        ],
      });
    const configMaps = { status: statusAt(Date.now() - SECOND, 1) };
    const { cluster, reads, ask } = await aStage([aQuota("q", { nodes: 10 })], { configMaps });
    await eventually(() => assert.ok(reads.count > 0));
    assert.equal(await ask({ small: 5 }), "small");
    configMaps.status = statusAt(Date.now() + SECOND, 3);
    await eventually(async () => assert.deepEqual(await cluster.usage("q"), [0, 2]));
  });

  it("holds nothing as a shadow", async () => {
    const { cluster, ask } = await aStage([aQuota("q", { nodes: 10 })], { enforce: false });
    assert.equal(await ask({ large: 1, small: 1 }), "large,small");
    assert.deepEqual(await cluster.usage("q"), [0, 0]);
  });

  for (const [whenUnavailable, left] of [
    ["allow", "large,small"],
    ["deny", ""],
  ]) {
    it(`answers in time while the service hangs, with ${whenUnavailable}`, async () => {
      const { network, ask } = await aStage([], { whenUnavailable });
      network.pause();
      assert.equal(await ask({ large: 1, small: 1 }), left);
    });
  }
});
