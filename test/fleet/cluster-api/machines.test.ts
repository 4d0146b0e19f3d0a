import assert from "node:assert/strict";
import { NodePhase } from "../../../src/gen/quorate/v1/node_pb.js";
import { HOUR } from "../../../src/model/limits.js";
import { anAsk, aNode, aQuota, GPU, TYPE, ZONE } from "../../support/builders.js";
import { aFleet, reasonsOf } from "../../support/fleet.js";
import {
  aCapiCluster,
  aMachine,
  aMachineDeployment,
  aMachinePool,
  aMachineSet,
  aTemplate,
  someMachines,
} from "../../support/fleet-objects.js";

const general = aQuota("general", { nodes: 20, cpu: 200 });
const workers = (options) =>
  aMachineDeployment("eu/workers", { cluster: "prod", shape: { cpu: 4 }, ...options });
const aSet = (name, options) =>
  aMachineSet(`eu/${name}`, { cluster: "prod", owners: { MachineDeployment: "workers" }, ...options });
const ofWorkers = { cluster: "prod", owners: { MachineDeployment: "workers" } };

/** The watched cluster eu/prod, with these objects on the hub and those in it. */
async function prodWith(onHub, inMember = []) {
  const fleet = await aFleet([aCapiCluster("eu/prod"), ...onHub]);
  return { fleet, prod: await fleet.watch("eu/prod", [general, ...inMember]) };
}

describe("a Machine", () => {
  const placesOf = async (fleet) =>
    Object.fromEntries(
      (await fleet.machines()).map((each) => [each.name, each.cluster || reasonsOf(each.problems)[0]]),
    );

  it("belongs to a cluster in its namespace by its spec, else its label, else its owners", async () => {
    const labels = { "cluster.x-k8s.io/cluster-name": "b" };
    const fleet = await aFleet([
      ...["eu/a", "eu/b", "us/c"].map((name) => aCapiCluster(name)),
      aMachine("eu/spec", { cluster: "a", labels }),
      aMachine("eu/label", { labels, owners: { Cluster: "a" } }),
      aMachine("eu/owner", { owners: { Cluster: "a" } }),
      aMachine("eu/chain", { owners: { MachineSet: "set" } }),
      aMachine("eu/stray", { cluster: "c" }),
    ]);
    await fleet.apply(aSet("set", { cluster: undefined }));
    await fleet.apply(workers({ cluster: "b" }));
    assert.deepEqual(await placesOf(fleet), {
      spec: "eu/a",
      label: "eu/b",
      owner: "eu/a",
      chain: "eu/b",
      stray: "ClusterNotFound",
    });
    assert.deepEqual(
      (await fleet.machines("eu/b")).map(({ name }) => name),
      ["chain", "label"],
    );
  });

  it("that names no cluster joins the only one, and is never guessed among several", async () => {
    const fleet = await aFleet([aMachine("eu/m")]);
    assert.deepEqual(await placesOf(fleet), { m: "ClusterNotFound" });
    await fleet.apply(aCapiCluster("eu/a"));
    const a = await fleet.watch("eu/a", [general]);
    assert.deepEqual([await placesOf(fleet), await a.usage("general")], [{ m: "eu/a" }, [1, 0]]);
    await fleet.apply(aCapiCluster("eu/b"));
    assert.deepEqual([await placesOf(fleet), await a.usage("general")], [{ m: "ClusterAmbiguous" }, [0, 0]]);
    await fleet.delete(aCapiCluster("eu/a"));
    assert.deepEqual(await placesOf(fleet), { m: "eu/b" });
  });

  for (const api of ["v1beta2", "v1beta1"]) {
    it(`of ${api} counts once, from before its Node joins until both are gone`, async () => {
      const machine = (options) => aMachine("eu/m", { api, ...ofWorkers, ...options });
      const { fleet, prod } = await prodWith([
        workers({ api, replicas: 0, shape: {} }),
        aTemplate("eu/test", { cpu: 4 }),
        machine(),
      ]);
      const seen = async () => [
        ...(await prod.nodes()).map(({ phase }) => NodePhase[phase]),
        (await prod.usage("general", "cpu"))[0],
      ];
      assert.deepEqual(await seen(), ["PROVISIONING", 4]);

      await fleet.apply(machine({ providerID: "test://1" }));
      await prod.apply(aNode("n", { providerID: "test://1", capacity: { cpu: 6 } }));
      assert.deepEqual(await seen(), ["REGISTERED", 6]);
      await fleet.apply(machine({ providerID: "test://1", node: "n", deleting: true }));
      await prod.delete("Node", "n");
      assert.deepEqual(await seen(), ["TERMINATING", 6]);
      await fleet.delete(machine());
      assert.deepEqual(await seen(), [0]);
    });
  }

  it("speaks for the devices and launch labels that its Node has yet to report, but for no sibling's own label", async () => {
    const labels = { [TYPE]: "large", [ZONE]: "a", canary: "yes" };
    const quotas = Object.entries({
      typed: { [TYPE]: "large" },
      zoned: { [ZONE]: "b" },
      canary: { canary: "yes" },
    });
    const { prod } = await prodWith(
      [workers({ replicas: 2 }), ...["a", "b"].map((node) => aMachine(`eu/${node}`, { ...ofWorkers, node }))],
      [
        ...quotas.map(([name, select]) => aQuota(name, { [GPU]: 99 }, { select })),
        aNode("a", { labels, capacity: { cpu: 4, [GPU]: 2 } }),
      ],
    );
    const used = () => Promise.all(quotas.map(async ([name]) => (await prod.usage(name, GPU))[0]));
    assert.deepEqual(await used(), [4, 2, 4]);
    await prod.apply(aNode("b"));
    assert.deepEqual(await used(), [4, 2, 2]);
    await prod.apply(aNode("b", { labels: { [ZONE]: "a" } }));
    assert.deepEqual(await used(), [4, 0, 2]);
  });

  it("of a group fills nobody else's slots, even if its Node is seen first", async () => {
    const { fleet, prod } = await prodWith([workers({ replicas: 2 })]);
    await prod.reserve(anAsk(2), { id: "job" });
    await fleet.apply(aMachine("eu/early", ofWorkers));
    assert.deepEqual(await prod.slots("job"), ["OPEN", 2]);
    await prod.apply(aNode("n"));
    await fleet.apply(aMachine("eu/late", { ...ofWorkers, node: "n" }));
    assert.deepEqual(
      [await prod.slots("job"), await prod.usage("general")],
      [
        ["OPEN", 2],
        [2, 2],
      ],
    );

    await fleet.apply(aMachine("eu/named", { ...ofWorkers, labels: { "quorate.dev/reservation": "job" } }));
    assert.deepEqual(await prod.slots("job"), ["OPEN", 1]);
  });
});

describe("a group", () => {
  it("that wants 10 and has 5 holds the other 5 however long they take, and its cluster stays eligible", async () => {
    const ofSet = { cluster: "prod", owners: { MachineSet: "set" } };
    const { fleet, prod } = await prodWith([
      workers({ replicas: 10 }),
      aSet("set", { replicas: 10 }),
      ...someMachines(5, "eu/m", ofSet),
    ]);
    const conditions = { Available: "False", ControlPlaneAvailable: "True", RemoteConnectionProbe: "True" };
    await fleet.apply(aCapiCluster("eu/prod", { conditions }));
    await fleet.pass(48 * HOUR);
    assert.deepEqual(await prod.usage("general", "cpu"), [20, 20]);
    assert.deepEqual(
      (await fleet.groups("eu/prod")).map(({ name, reserved }) => [name, reserved]),
      [
        ["workers", 5],
        ["set", 0],
      ],
    );
    assert.deepEqual(await fleet.eligible({ roomFor: anAsk(10) }), ["eu/prod"]);
    assert.deepEqual(await fleet.eligible({ roomFor: anAsk(11) }), []);

    await fleet.apply(...someMachines(7, "eu/m", ofSet));
    assert.deepEqual(await prod.usage("general"), [7, 3]);
    await fleet.apply(aMachine("eu/m-0", { ...ofSet, deleting: true }));
    assert.deepEqual(await prod.usage("general"), [7, 4]);
    await fleet.apply(workers({ replicas: 10, deleting: true }));
    assert.deepEqual(await prod.usage("general"), [7, 0]);
  });

  it("takes its shape from its annotations, else its template, else a node, which it outlasts", async () => {
    const machine = aMachine("eu/m", { ...ofWorkers, node: "n" });
    const { fleet, prod } = await prodWith([workers({ replicas: 2, shape: {} }), machine]);
    const held = async () => [
      (await prod.usage("general", "cpu"))[1],
      ...reasonsOf((await fleet.groups("eu/prod"))[0].problems),
    ];
    assert.deepEqual(await held(), [0, "SizeUnknown"]);
    await prod.apply(aNode("n", { capacity: { cpu: 2 } }));
    assert.deepEqual(await held(), [2]);
    await fleet.delete(machine);
    await prod.delete("Node", "n");
    assert.deepEqual(await held(), [4]);
    await fleet.apply(aTemplate("eu/test", { cpu: 8 }));
    assert.deepEqual(await held(), [16]);
    await fleet.apply(workers({ replicas: 2, shape: { cpu: 16 } }));
    assert.deepEqual(await held(), [32]);
  });

  it("reads every annotation for scaling from zero, and reports one that it cannot", async () => {
    const shape = {
      cpu: "many",
      memory: "8Gi",
      "ephemeral-disk": "1Gi",
      "gpu-count": 2,
      labels: "pool=a, x=",
    };
    const [{ node, problems }] = await (await prodWith([workers({ shape })])).fleet.groups("eu/prod");
    assert.deepEqual(node.capacity, { memory: "8Gi", "ephemeral-storage": "1Gi", [GPU]: "2" });
    assert.deepEqual([node.labels, reasonsOf(problems)], [{ pool: "a", x: "" }, ["Malformed"]]);
  });

  it("in a rolling update counts each machine at its own template's size", async () => {
    const old = (name, options) =>
      aMachine(`eu/${name}`, { cluster: "prod", owners: { MachineSet: "old" }, ...options });
    const { fleet, prod } = await prodWith([
      ...[aTemplate("eu/small", { cpu: 2 }), aTemplate("eu/large", { cpu: 8 })],
      ...[
        workers({ replicas: 2, shape: {}, template: "small" }),
        aSet("old", { replicas: 2, template: "small" }),
      ],
      ...[old("a"), old("b")],
    ]);
    await fleet.apply(
      workers({ replicas: 2, shape: {}, template: "large" }),
      aSet("new", { replicas: 1, template: "large" }),
    );
    assert.deepEqual(await prod.usage("general", "cpu"), [4, 0]);
    await fleet.apply(aMachine("eu/c", { cluster: "prod", owners: { MachineSet: "new" } }));
    assert.deepEqual(await prod.usage("general", "cpu"), [12, 0]);
    await fleet.apply(old("a", { deleting: true }), old("b", { deleting: true }));
    assert.deepEqual(await prod.usage("general", "cpu"), [12, 8]);
  });

  it("does not take an old template's node for its present one's, when the set is seen last", async () => {
    const machine = aMachine("eu/m", {
      ...ofWorkers,
      owners: { MachineSet: "old", ...ofWorkers.owners },
      node: "n",
    });
    const { fleet } = await prodWith([workers({ shape: {}, template: "new" }), machine], [aNode("n")]);
    await fleet.apply(aSet("old", { template: "old" }));
    const shapes = (await fleet.groups("eu/prod")).map(({ name, node }) => [name, node?.capacity]);
    assert.deepEqual(shapes, [
      ["workers", undefined],
      ["old", { cpu: "4" }],
    ]);
  });

  it("holds room as a MachineSet that nobody owns", async () => {
    const { prod } = await prodWith([aSet("alone", { owners: {}, replicas: 3 })]);
    assert.deepEqual(await prod.usage("general"), [0, 3]);
  });

  it("counts a MachinePool by its provider ids, until it has Machines", async () => {
    const pool = (...providerIDs) =>
      aMachinePool("eu/pool", { cluster: "prod", replicas: 3, shape: { cpu: 4 }, providerIDs });
    const { fleet, prod } = await prodWith(
      [pool("test://1", "test://2")],
      [aNode("n", { providerID: "test://1" })],
    );
    assert.deepEqual([await prod.usage("general", "cpu"), await fleet.machines()], [[8, 4], []]);
    await fleet.apply(pool("test://1"));
    assert.deepEqual(await prod.usage("general"), [1, 2]);

    const owners = { MachinePool: "pool" };
    await fleet.apply(aMachine("eu/a", { owners, providerID: "test://1" }), aMachine("eu/b", { owners }));
    assert.deepEqual(await prod.usage("general"), [2, 1]);
  });
});
