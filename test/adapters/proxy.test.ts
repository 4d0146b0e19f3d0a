import assert from "node:assert/strict";
import { status } from "@grpc/grpc-js";
import { MINUTE } from "../../src/model/limits.js";
import { aQuota, someNodes, TYPE, ZONE } from "../support/builders.js";
import { aCluster, QUIET } from "../support/cluster.js";
import { eventually } from "../support/eventually.js";
import { listening } from "../support/listening.js";
import { aProxy, stoppedAfterEach } from "../support/plug-ins.js";
import { anAutoscaler } from "../support/stand-ins/cluster-autoscaler.js";
import { aProvider, refuse } from "../support/stand-ins/provider.js";
import { tcpProxy } from "../support/tcp-proxy.js";

const TEN = aQuota("ten", { nodes: 10 });
const inZones = (...zones) => zones.map((id) => ({ id, labels: { [TYPE]: "c5.large", [ZONE]: id } }));

describe("the proxy", () => {
  const keep = stoppedAfterEach();

  /** Machines become Nodes only with `registering`. */
  async function aStage(objects, { groups = inZones("a"), registering, templates, timeoutMs, ...mode } = {}) {
    const cluster = await aCluster(objects);
    const network = keep(await tcpProxy(keep(await listening(cluster)).addresses.grpc));
    const makeNode = registering && ((node) => cluster.apply(node));
    const provider = keep(await aProvider({ groups, templates, makeNode }));
    async function connect() {
      const proxy = keep(await aProxy({ server: network.address, provider: provider.address, ...mode }));
      return keep(anAutoscaler({ address: proxy.address, timeoutMs }));
    }
    const autoscaler = await connect();
    return {
      ...{ cluster, network, provider, autoscaler, connect },
      increase: (delta, id = "a") => autoscaler.provider.nodeGroupIncreaseSize({ id, delta }),
      maxSizes: async () => (await autoscaler.look()).map(({ maxSize }) => maxSize),
      sizes: () => groups.map(({ id }) => provider.machines(id).length),
      denials: async () => (await cluster.api.listDenials({ cluster: "local" })).denials,
    };
  }

  describe("before an increase", () => {
    it("reserves, and the nodes fill the slots though their hostnames are not the template's", async () => {
      const { cluster, provider, increase } = await aStage([TEN]);
      await increase(4);
      assert.deepEqual(await cluster.usage("ten"), [0, 4]);
      await cluster.apply(...provider.machines("a"));
      assert.deepEqual(await cluster.usage("ten"), [4, 0]);
    });

    it("acts as in shadow mode during a bypass, and enforces again when its time is up", async () => {
      const { cluster, increase, sizes, maxSizes, denials } = await aStage([TEN]);
      await cluster.api.startBypass({ cluster: "local", duration: { seconds: 600n }, reason: "test" });
      await increase(11);
      assert.deepEqual([sizes(), await cluster.usage("ten")], [[11], [0, 0]]);
      assert.equal((await denials())[0].dryRun, true);
      assert.ok((await maxSizes())[0] > 21);

      await cluster.pass(10 * MINUTE);
      await assert.rejects(increase(11), { code: status.RESOURCE_EXHAUSTED });
      assert.deepEqual(await maxSizes(), [21]);
    });

    it("refuses all of what does not fit, and says why", async () => {
      const { increase, sizes, denials } = await aStage([TEN, ...someNodes(8)]);
      const details = 'quota "ten" allows 10 nodes: 2 left, 3 asked for';
      await assert.rejects(increase(3), { code: status.RESOURCE_EXHAUSTED, details });
      assert.deepEqual(sizes(), [0]);
      const [{ autoscaler, group, dryRun }] = await denials();
      assert.deepEqual([autoscaler, group, dryRun], ["cluster-autoscaler", "a", false]);
    });

    it("counts a template without a zone against every zone's quota", async () => {
      const quota = aQuota("b", { cpu: 8 }, { select: { [ZONE]: "b" } });
      const { autoscaler } = await aStage([quota], { groups: [{ id: "anywhere" }] });
      assert.deepEqual(await autoscaler.scaleUp(5), { added: 2 });
    });

    it("holds a template with illegal entries to the quota all the same", async () => {
      const groups = [
        { id: "x".repeat(300), labels: { "a b": "c", d: "e f" }, capacity: { cpu: 4, odd: "1K" } },
      ];
      const { cluster, autoscaler } = await aStage([aQuota("cpu", { cpu: 8 })], { groups });
      assert.deepEqual(await autoscaler.scaleUp(5), { added: 2 });
      assert.deepEqual(await cluster.usage("cpu", "cpu"), [0, 8]);
    });

    it("takes the shape from the group's nodes if the provider has no templates", async () => {
      const quota = aQuota("c5", { cpu: 20 }, { select: { [TYPE]: "c5.large" } });
      const { cluster, autoscaler, increase } = await aStage([quota], {
        templates: false,
        registering: true,
      });
      await increase(1);
      assert.deepEqual(await autoscaler.scaleUp(9), { added: 4 });
      assert.deepEqual(await cluster.usage("c5", "cpu"), [20, 0]);
    });
  });

  describe("when the provider fails an increase", () => {
    for (const [story, code, made, held] of [
      ["releases after a refusal", status.FAILED_PRECONDITION, 0, 0],
      ["releases after a plain error that left the size alone", status.UNKNOWN, 0, 0],
      ["keeps the slots of the nodes that it added all the same", status.UNKNOWN, 2, 2],
      ["keeps the hold after a timeout", status.DEADLINE_EXCEEDED, 0, 3],
      ["keeps the hold after a broken connection", status.UNAVAILABLE, 0, 3],
    ]) {
      it(story, async () => {
        const { cluster, provider, increase } = await aStage([TEN]);
        const grow = provider.methods.nodeGroupIncreaseSize;
        provider.methods.nodeGroupIncreaseSize = async ({ id }) => {
          if (made > 0) await grow({ id, delta: made });
          refuse("out of stock", code);
        };
        await assert.rejects(increase(3), { code, details: "out of stock" });
        assert.deepEqual(await cluster.usage("ten"), [0, held]);
      });
    }

    it("keeps the hold if the size cannot be read afterwards", async () => {
      const { cluster, provider, increase } = await aStage([TEN]);
      provider.methods.nodeGroupIncreaseSize = () => {
        provider.methods.nodeGroupTargetSize = () => refuse("no cloud");
        refuse("no cloud");
      };
      await assert.rejects(increase(3), { details: "no cloud" });
      assert.deepEqual(await cluster.usage("ten"), [0, 3]);
    });
  });

  describe("maxSize", () => {
    it("stays the same while the group's own nodes are on their way, and when they have come", async () => {
      const { cluster, provider, increase, maxSizes } = await aStage([TEN, ...someNodes(3)]);
      assert.deepEqual(await maxSizes(), [7]);
      await increase(4);
      assert.deepEqual(await maxSizes(), [7]);
      await cluster.apply(...provider.machines("a"));
      assert.deepEqual(await maxSizes(), [7]);
    });

    it("is never below the target size, nor above the provider's own", async () => {
      const { cluster, increase, maxSizes } = await aStage([TEN], { groups: [{ id: "a", maxSize: 8 }] });
      await increase(6);
      assert.deepEqual(await maxSizes(), [8]);
      await cluster.apply(aQuota("one", { nodes: 1 }));
      assert.deepEqual(await maxSizes(), [6]);
    });

    it("is the same for a node's group, which costs the service nothing more in a loop", async () => {
      const { provider, network, autoscaler, increase } = await aStage([TEN]);
      const groupOf = async (providerId) =>
        (await autoscaler.provider.nodeGroupForNode({ node: { providerId } })).group;
      await increase(1);
      await autoscaler.look();
      network.refuse();
      assert.equal((await groupOf(provider.machines("a")[0].spec.providerID)).maxSize, 10);
      assert.equal((await groupOf("stranger")).id, "");
    });

    it("gives a group that only grows to its maximum all of it or nothing", async () => {
      const groups = [10, 11].map((maxSize) => ({ id: `of-${maxSize}`, maxSize, zeroOrMax: true }));
      assert.deepEqual(await (await aStage([TEN], { groups })).maxSizes(), [10, 0]);
    });

    it("leaves one denial for a group that cannot grow, however many loops see it", async () => {
      const { cluster, maxSizes, denials } = await aStage([TEN, ...someNodes(10)]);
      await maxSizes();
      const first = await eventually(async () => (await denials())[0] ?? assert.fail("no denial"));
      assert.deepEqual([first.dryRun, first.shortfalls[0].quota], [false, "ten"]);
      await cluster.pass(MINUTE);
      for (let loop = 0; loop < 3; loop++) assert.deepEqual(await maxSizes(), [0]);
      assert.deepEqual(await denials(), [first]);
    });
  });

  describe("in a scale-up that is balanced over three zones", () => {
    const groups = inZones("a", "b", "c");

    it("keeps to one zone's quota, and the other zones take the rest", async () => {
      const quota = aQuota("b", { nodes: 1 }, { select: { [ZONE]: "b" } });
      const { autoscaler, sizes } = await aStage([quota], { groups, registering: true });
      assert.deepEqual(await autoscaler.scaleUp(9, { balance: true }), { added: 9 });
      assert.deepEqual(sizes(), [4, 1, 4]);
    });

    it("keeps to a quota that they share, and the next loop takes what is left", async () => {
      const { cluster, autoscaler } = await aStage([TEN], { groups, registering: true });
      const { added, error } = await autoscaler.scaleUp(12, { balance: true });
      assert.deepEqual([added, error.code], [8, status.RESOURCE_EXHAUSTED]);
      assert.deepEqual(await autoscaler.scaleUp(4, { among: ["a"] }), { added: 2 });
      assert.deepEqual(await cluster.usage("ten"), [10, 0]);
    });
  });

  describe("when the autoscaler gives up on nodes", () => {
    it("gives back that many of the group's slots, also after a restart", async () => {
      const { cluster, increase, connect } = await aStage([TEN], { groups: inZones("a", "b") });
      for (const [delta, id] of [
        [2, "b"],
        [2, "a"],
        [3, "a"],
      ])
        await increase(delta, id);
      await (await connect()).provider.nodeGroupDecreaseTargetSize({ id: "a", delta: -4 });
      assert.deepEqual(await cluster.usage("ten"), [0, 3]);
    });

    it("gives back the slots of machines that never registered, and none for a node that did", async () => {
      const { cluster, provider, autoscaler, increase } = await aStage([TEN]);
      await increase(4);
      const [arrived, lost] = provider.machines("a");
      await cluster.apply(arrived);
      await autoscaler.removeUnregistered("a", [lost]);
      assert.deepEqual(await cluster.usage("ten"), [1, 2]);
      await autoscaler.provider.nodeGroupDeleteNodes({
        id: "a",
        nodes: [{ providerId: arrived.spec.providerID }],
      });
      assert.deepEqual(await cluster.usage("ten"), [1, 2]);
    });

    it("keeps the slots of later nodes if those of the abandoned ones have expired", async () => {
      const { cluster, autoscaler, increase } = await aStage([TEN]);
      await increase(2);
      await cluster.pass(21 * MINUTE);
      await increase(3);
      await autoscaler.provider.nodeGroupDecreaseTargetSize({ id: "a", delta: -2 });
      assert.deepEqual(await cluster.usage("ten"), [0, 3]);
    });

    it("gives nothing back if the provider refuses", async () => {
      const { cluster, autoscaler, increase } = await aStage([TEN]);
      await increase(2);
      await assert.rejects(
        autoscaler.provider.nodeGroupDecreaseTargetSize({ id: "a", delta: -3 }),
        /out of range/,
      );
      assert.deepEqual(await cluster.usage("ten"), [0, 2]);
    });
  });

  describe("as a shadow", () => {
    it("changes, holds and refuses nothing, and records what it would have refused", async () => {
      const { cluster, autoscaler, maxSizes, denials } = await aStage([TEN], { enforce: false });
      assert.deepEqual(await maxSizes(), [100]);
      assert.deepEqual(await autoscaler.scaleUp(2), { added: 2 });
      assert.deepEqual(await denials(), []);
      assert.deepEqual(await autoscaler.scaleUp(12), { added: 12 });
      assert.deepEqual(await cluster.usage("ten"), [0, 0]);
      const [{ dryRun, asks }] = await denials();
      assert.deepEqual([dryRun, asks[0].count], [true, 12]);
    });

    it("refuses nothing without the service, even if told to deny", async () => {
      const { network, autoscaler } = await aStage([TEN], {
        enforce: false,
        whenUnavailable: "deny",
        timeoutMs: 900,
      });
      network.pause();
      assert.deepEqual(await autoscaler.scaleUp(12), { added: 12 });
    });
  });

  describe("without the service", () => {
    for (const [outage, begin] of [
      ["is away", "refuse"],
      ["hangs", "pause"],
    ]) {
      it(`passes every call on in time while it ${outage}, and warns once`, async () => {
        const warnings = [];
        const log = { ...QUIET, warn: (_, message) => warnings.push(message) };
        const { network, autoscaler, sizes } = await aStage([TEN], { timeoutMs: 900, log });
        network[begin]();
        assert.deepEqual(await autoscaler.scaleUp(12), { added: 12 });
        await autoscaler.provider.nodeGroupDecreaseTargetSize({ id: "a", delta: -1 });
        assert.deepEqual(sizes(), [11]);
        assert.deepEqual(warnings, ["cannot decide, so scale-ups are allowed"]);
      });
    }

    it("with deny, shows groups as full and refuses increases, but lets them shrink", async () => {
      const stage = await aStage([TEN], { whenUnavailable: "deny", timeoutMs: 1500 });
      await stage.increase(2);
      stage.network.pause();
      assert.deepEqual(await stage.maxSizes(), [2]);
      await assert.rejects(stage.increase(1), {
        code: status.UNAVAILABLE,
        details: /^Quorate cannot decide/,
      });
      await stage.autoscaler.provider.nodeGroupDecreaseTargetSize({ id: "a", delta: -1 });
      assert.deepEqual(stage.sizes(), [1]);
    });
  });
});
