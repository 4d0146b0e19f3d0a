import assert from "node:assert/strict";
import { admissionOf } from "../../support/admission.js";
import { anAsk, aNode, aQuota } from "../../support/builders.js";
import { refuses } from "../../support/cluster.js";
import { eventually } from "../../support/eventually.js";
import { aFleet } from "../../support/fleet.js";
import {
  aCapiCluster,
  aMachineDeployment,
  aMachinePool,
  aMachineSet,
  someMachines,
} from "../../support/fleet-objects.js";

const workers = (replicas, more) =>
  aMachineDeployment("eu/workers", { cluster: "prod", replicas, shape: { cpu: 4 }, ...more });

async function setUp(objects, { limits = { nodes: 10 }, enforce } = {}) {
  const fleet = await aFleet([aCapiCluster("eu/prod"), aCapiCluster("eu/far"), ...objects]);
  const prod = await fleet.watch("eu/prod", [aQuota("all", limits)]);
  const admission = admissionOf(fleet, { enforce });
  /** As Cluster Autoscaler does it. */
  const scale = (from, to, { name = "workers", base = "1", ...request } = {}) => {
    const metadata = { namespace: "eu", name, resourceVersion: base };
    const aScale = (replicas) => ({
      apiVersion: "autoscaling/v1",
      kind: "Scale",
      metadata,
      spec: { replicas: replicas || undefined },
    });
    const resource = { group: "cluster.x-k8s.io", resource: "machinedeployments" };
    return admission.scale(aScale(to), {
      oldObject: aScale(from),
      resource,
      subResource: "scale",
      ...request,
    });
  };
  return { fleet, prod, admission, scale };
}

describe("admitting a scale-up", () => {
  it("holds room up to the new number once, however often it is asked, and refuses beyond the quota", async () => {
    const { fleet, prod, scale } = await setUp([
      workers(4),
      ...someMachines(2, "eu/m", { cluster: "prod", owners: { MachineDeployment: "workers" } }),
    ]);
    for (const base of ["1", "1", "2"]) assert.equal((await scale(4, 9, { base })).refusal, undefined);
    assert.deepEqual(await prod.usage("all"), [2, 7]);
    assert.equal(
      (await scale(4, 11)).refusal,
      'quota "all" allows 10 nodes: 2 used, 7 reserved, 2 more asked for',
    );
    await fleet.apply(workers(9));
    assert.deepEqual(await prod.usage("all"), [2, 7]);
  });

  for (const hasWebhook of [true, false]) {
    it(`takes over the slots that the expander holds for the group, ${hasWebhook ? "at admission" : "once it is seen"}`, async () => {
      const { fleet, prod, scale } = await setUp([workers(0)]);
      await prod.reserve(anAsk(7), { id: "ours", nodeGroups: ["MachineDeployment/eu/workers"] });
      await prod.reserve(anAsk(3), { id: "other", nodeGroups: ["MachineDeployment/eu/other"] });
      if (hasWebhook) {
        assert.match((await scale(0, 8)).refusal, /allows 10 nodes/);
        assert.equal((await scale(0, 6)).refusal, undefined);
        assert.deepEqual(await prod.usage("all"), [0, 10]);
      }
      await fleet.apply(workers(6));
      assert.deepEqual(await prod.usage("all"), [0, 10]);
      assert.deepEqual(
        [await prod.slots("ours"), await prod.slots("other")],
        [
          ["OPEN", 1],
          ["OPEN", 3],
        ],
      );
    });
  }

  it("gives room back after 30 seconds if the Machines of a scale-up are never seen", async () => {
    const { fleet, prod, scale } = await setUp([workers(0)]);
    await scale(0, 8);
    await fleet.apply(workers(8));
    assert.deepEqual([await scale(8, 0), await prod.usage("all")], [{}, [0, 8]]);
    await fleet.apply(workers(0));
    // The watch of Machines may be behind, and some may be draining.
    assert.deepEqual(await prod.usage("all"), [0, 8]);
    await fleet.pass(30_000);
    assert.deepEqual(await prod.usage("all"), [0, 0]);

    await scale(0, 8, { base: "3" });
    await fleet.pass(31_000, { unseen: [fleet.hub] });
    assert.deepEqual(await prod.usage("all"), [0, 8]);
    await fleet.pass(0);
    assert.deepEqual(await prod.usage("all"), [0, 0]);
  });

  it("keeps the room of a scale-up through a lowering that came before it and is seen after", async () => {
    const { fleet, prod, scale } = await setUp([workers(10)]);
    await scale(5, 10);
    await fleet.apply(workers(5));
    assert.equal(await prod.granted(anAsk(1)), 0);
  });

  const machine = (options) =>
    someMachines(1, "eu/m", { cluster: "prod", owners: { MachineDeployment: "workers" }, ...options });

  it("charges once for an increase that the API server first tries on an outdated copy", async () => {
    const { fleet, prod, scale } = await setUp([workers(0)], { limits: { nodes: 2 } });
    await scale(0, 1);
    await fleet.apply(workers(1));
    for (const [from, base] of [
      [0, "1"],
      [1, "2"],
    ])
      assert.equal((await scale(from, 2, { base })).refusal, undefined);
    assert.deepEqual(await prod.usage("all"), [0, 2]);
  });

  it("charges for the successor of a Machine whose deletion has not been seen", async () => {
    const { fleet, scale } = await setUp([workers(1), ...machine()], { limits: { nodes: 1 } });
    await fleet.apply(workers(0));
    assert.match((await scale(0, 1)).refusal, /1 used/);
  });

  it("does not take a second increase for a retry once a Machine of the first has been seen", async () => {
    const { fleet, scale } = await setUp([workers(0)], { limits: { nodes: 1 } });
    await scale(0, 1);
    await fleet.apply(...machine({ deleting: true }));
    assert.match((await scale(0, 1, { base: "3" })).refusal, /1 used/);
  });

  it("does not take a second increase for a retry after a scale-down that only the webhook has seen", async () => {
    const { prod, scale } = await setUp([workers(0)], { limits: { nodes: 3 } });
    await scale(0, 1);
    assert.deepEqual(await scale(1, 0, { base: "2", dryRun: true }), {});
    await scale(0, 1, { base: "2" });
    assert.deepEqual(await prod.usage("all"), [0, 1]);

    assert.deepEqual(await scale(1, 0, { base: "3" }), {});
    assert.match((await scale(0, 3, { base: "4" })).refusal, /1 reserved, 3 more asked for/);
    assert.equal((await scale(0, 1, { base: "4" })).refusal, undefined);
    assert.deepEqual(await prod.usage("all"), [0, 2]);
  });

  it("lets a group that has shrunk unseen grow back only if no stranger has taken the room", async () => {
    const { prod, scale } = await setUp([workers(2)], { limits: { nodes: 2 } });
    await prod.apply(aNode("stranger"));
    assert.match((await scale(1, 2)).refusal, /allows 2 nodes: 1 used/);
    await prod.delete("Node", "stranger");
    assert.equal((await scale(1, 2)).refusal, undefined);
    assert.deepEqual(await prod.usage("all"), [0, 2]);
  });

  it("covers creation and edits of each kind, but not a MachineSet that has an owner", async () => {
    const { prod, admission, scale } = await setUp([], { limits: { cpu: 16 } });
    const options = { cluster: "prod", shape: { cpu: 4 } };
    for (const aGroup of [aMachineDeployment, aMachinePool, aMachineSet]) {
      assert.match(
        (await admission.scale(aGroup("eu/big", { ...options, replicas: 5 }))).refusal,
        /20 more asked for/,
      );
    }
    assert.deepEqual(
      await admission.scale(
        aMachineSet("eu/owned", { ...options, replicas: 5, owners: { MachineDeployment: "x" } }),
      ),
      {},
    );

    await admission.scale(workers(2));
    await scale(2, 3);
    assert.deepEqual(await prod.usage("all", "cpu"), [0, 12]);
    assert.ok((await admission.scale(workers(5), { oldObject: workers(3) })).refusal);
  });

  it("lets no scale-up use the room of an earlier one for smaller machines", async () => {
    const { prod, admission } = await setUp([workers(0)], { limits: { cpu: 30 } });
    const raise = (replicas, cpu) =>
      admission.scale(workers(replicas, { shape: { cpu } }), { oldObject: workers(0) });
    await raise(3, 4);
    assert.match((await raise(3, 96)).refusal, /288 more asked for/);
    assert.equal((await raise(2, 8)).refusal, undefined);
    assert.deepEqual(await prod.usage("all", "cpu"), [0, 28]);
  });

  it("decides by the shape that the group has when its turn comes", async () => {
    const { fleet, scale } = await setUp([workers(0)], { limits: { cpu: 30 } });
    const [, { refusal }] = await Promise.all([fleet.apply(workers(0, { shape: { cpu: 96 } })), scale(0, 1)]);
    assert.match(refusal, /96 more asked for/);
  });

  it("lets a provider write down the size of a pool that is scaled from outside", async () => {
    const { admission } = await setUp([]);
    const pool = (replicas, manager) => {
      const annotations = { "cluster.x-k8s.io/replicas-managed-by": manager };
      const plain = aMachinePool("eu/pool", { cluster: "prod", replicas });
      return { ...plain, metadata: { ...plain.metadata, annotations } };
    };
    const raise = (manager) => admission.scale(pool(11, manager), { oldObject: pool(1, manager) });
    assert.match((await raise("")).warnings[0], /replicas-managed-by/);
    assert.ok((await raise("false")).refusal);
    assert.ok((await admission.scale(pool(11, "external-autoscaler"))).refusal);
  });

  it("checks a group of unknown size against nodes alone, and one of an unwatched cluster not at all", async () => {
    const { admission } = await setUp([], { limits: { nodes: 3, cpu: 0 } });
    assert.match(
      (await admission.scale(workers(3, { shape: {} }))).warnings[0],
      /only limits on nodes were checked/,
    );
    assert.ok((await admission.scale(workers(4, { shape: {} }))).refusal);
    assert.match(
      (await admission.scale(workers(99, { cluster: "far" }))).warnings[0],
      /"eu\/far" is not watched/,
    );
  });

  it("takes over a scheduler's claimable room, and holds nothing in a dry run", async () => {
    const { prod, scale } = await setUp([workers(0)]);
    await prod.reserve(anAsk(10), { claimable: true, id: "job" });
    await scale(0, 3, { dryRun: true });
    assert.deepEqual(await prod.slots("job"), ["OPEN", 10]);
    assert.equal((await scale(0, 3)).refusal, undefined);
    assert.deepEqual(
      [await prod.slots("job"), await prod.usage("all")],
      [
        ["OPEN", 7],
        [0, 10],
      ],
    );
  });

  it("does not decide for a group that it has not seen, or from a hub that is not current", async () => {
    const { fleet, admission, scale } = await setUp([]);
    await refuses(scale(0, 1), "CLUSTER_NOT_CURRENT", /has not been seen yet/);
    await fleet.pass(61_000, { unseen: [fleet.hub] });
    await refuses(admission.scale(workers(1, { cluster: "far" })), "CLUSTER_NOT_CURRENT", /STALE/);
  });

  it("goes by the mode of the group's own cluster", async () => {
    const { fleet, prod, scale } = await setUp([workers(0)], { enforce: ["local"] });
    assert.match((await scale(0, 11)).warnings[0], /would refuse/);
    assert.deepEqual([await scale(0, 1, { name: "unseen" }), await prod.usage("all")], [{}, [0, 0]]);
    await eventually(async () =>
      assert.ok((await fleet.api.listDenials({ cluster: "eu/prod" })).denials[0].dryRun),
    );
  });
});
