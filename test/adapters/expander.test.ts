import assert from "node:assert/strict";
import { aQuota, someNodes, ZONE } from "../support/builders.js";
import { aCluster } from "../support/cluster.js";
import { eventually } from "../support/eventually.js";
import { listening } from "../support/listening.js";
import { anExpander, stoppedAfterEach } from "../support/plug-ins.js";
import { anAutoscaler } from "../support/stand-ins/cluster-autoscaler.js";
import { aProvider, aTemplate } from "../support/stand-ins/provider.js";
import { tcpProxy } from "../support/tcp-proxy.js";

const GROUPS = [
  { id: "large", labels: { [ZONE]: "a" }, capacity: { cpu: 8 } },
  { id: "small", labels: { [ZONE]: "b" }, capacity: { cpu: 2 } },
];
const TEMPLATES = Object.fromEntries(GROUPS.map((group) => [group.id, aTemplate(group)]));
const TEN_CPUS = aQuota("cpu", { cpu: 10 });

describe("the expander", () => {
  const keep = stoppedAfterEach();

  async function aStage(objects, { timeoutMs, ...mode } = {}) {
    const cluster = await aCluster(objects);
    const network = keep(await tcpProxy(keep(await listening(cluster)).addresses.grpc));
    const { address } = keep(await anExpander({ server: network.address, ...mode }));
    const provider = keep(await aProvider({ groups: GROUPS }));
    const autoscaler = keep(anAutoscaler({ address: provider.address, expander: { address, timeoutMs } }));
    /** The groups that it leaves, of options with these counts. */
    async function best(counts, templates = TEMPLATES) {
      const options = Object.entries(counts).map(([group, count]) => ({ group, count }));
      return (await autoscaler.expander.bestOptions({ options, templates })).options.map(
        ({ group }) => group,
      );
    }
    const denied = (...groups) =>
      eventually(async () => {
        const { denials } = await cluster.api.listDenials({ cluster: "local" });
        assert.deepEqual(
          denials.map(({ group, dryRun }) => [group, dryRun]),
          groups.map((group) => [group, mode.enforce === false]),
        );
      });
    return { cluster, network, provider, autoscaler, best, denied };
  }

  it("steers a scale-up to the group whose full count fits, and holds nothing", async () => {
    const { cluster, provider, autoscaler, denied } = await aStage([TEN_CPUS]);
    assert.deepEqual(await autoscaler.scaleUp(3), { added: 3 });
    assert.equal(provider.machines("small").length, 3);
    assert.deepEqual(await cluster.usage("cpu", "cpu"), [0, 0]);
    await denied("large");
  });

  it("leaves every option during a bypass, even in a stale cluster, and vetoes again after it", async () => {
    const { cluster, best } = await aStage([TEN_CPUS], { whenUnavailable: "deny" });
    await cluster.api.startBypass({ cluster: "local", duration: { seconds: 600n }, reason: "test" });
    assert.deepEqual(await best({ large: 9, small: 9 }), ["large", "small"]);
    await cluster.pass(120_000, { unseen: true });
    assert.deepEqual(await best({ large: 9 }), ["large"]);
    await cluster.api.endBypass({ cluster: "local" });
    assert.deepEqual(await best({ large: 9 }), []);
  });

  it("judges each option on its own", async () => {
    const { best } = await aStage([TEN_CPUS]);
    assert.deepEqual(await best({ large: 1, small: 5 }), ["large", "small"]);
  });

  it("vetoes when none fits, and leaves a denial for each", async () => {
    const { autoscaler, denied } = await aStage([TEN_CPUS]);
    assert.deepEqual(await autoscaler.scaleUp(6), { added: 0 });
    await denied("large", "small");
  });

  it("with allowPartial, keeps the options that have room for one node", async () => {
    const { best } = await aStage([TEN_CPUS, ...someNodes(1)], { allowPartial: true });
    assert.deepEqual(await best({ large: 6, small: 6 }), ["small"]);
  });

  it("holds an option without a template to limits on nodes, in any zone", async () => {
    const { best } = await aStage([aQuota("b", { nodes: 2 }, { select: { [ZONE]: "b" } })]);
    assert.deepEqual(await best({ two: 2, three: 3 }, {}), ["two"]);
  });

  it("takes a request far above gRPC's usual 4 MiB", async () => {
    const { autoscaler } = await aStage([TEN_CPUS]);
    const options = [{ group: "large", count: 2, pods: [Buffer.alloc(5_000_000)] }];
    assert.deepEqual((await autoscaler.expander.bestOptions({ options, templates: TEMPLATES })).options, []);
  });

  it("as a shadow, keeps every option and records those that it would have dropped", async () => {
    const { best, denied } = await aStage([TEN_CPUS], { enforce: false });
    assert.deepEqual(await best({ large: 2, small: 2 }), ["large", "small"]);
    await denied("large");
  });

  for (const [whenUnavailable, left] of [
    ["allow", ["large"]],
    ["deny", []],
  ]) {
    it(`answers in time while the service hangs, with ${whenUnavailable}`, async () => {
      const { network, best } = await aStage([TEN_CPUS], { whenUnavailable, timeoutMs: 900 });
      network.pause();
      assert.deepEqual(await best({ large: 1 }), left);
    });
  }
});
