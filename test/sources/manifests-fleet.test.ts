import assert from "node:assert/strict";
import { mkdirSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { FleetMirror } from "../../src/sources/fleet-mirror.js";
import { readObjects } from "../../src/sources/manifests/objects.js";
import { startManifests } from "../../src/sources/manifests/source.js";
import { aFleetQuota, anAsk, aNode, aQuota, aSlice, GPU } from "../support/builders.js";
import { QUIET, refuses } from "../support/cluster.js";
import { eventually } from "../support/eventually.js";
import { aFleet } from "../support/fleet.js";
import {
  aCapiCluster,
  aMachine,
  aMachineDeployment,
  aNamespace,
  aProfile,
  aTemplate,
} from "../support/fleet-objects.js";
import { scratchFolder } from "../support/folder.js";

describe("a fleet from manifests", () => {
  const folder = scratchFolder();
  let fleet, source;
  afterEach(() => source?.stop());

  function write(files) {
    for (const [name, objects] of Object.entries(files)) {
      mkdirSync(dirname(folder.path(name)), { recursive: true });
      folder.write(name, objects);
    }
  }

  async function start(files) {
    write(files);
    fleet = await aFleet([], { loading: true });
    const mirror = new FleetMirror(fleet.ledger, "manifests");
    source = await startManifests({ path: folder.path(), mirror: () => mirror, log: QUIET });
  }

  const room = async (cluster) => {
    const asks = [anAsk(100, { minCount: 1 })];
    return (await fleet.api.checkCapacity({ cluster, asks })).allowances[0].count;
  };

  it("counts the GPUs in a member's ResourceSlices", async () => {
    await start({
      "hub.json": [aProfile("eu/prod")],
      "members/eu/prod/all.json": [aQuota("gpus", { [GPU]: 8 }), aSlice("gpus", "a", 3), aNode("a")],
    });
    const { quota } = await fleet.api.getQuota({ cluster: "eu/prod", name: "gpus" });
    assert.equal(quota.usage.used[GPU], "3");
  });

  it("gives each member what is in its folder, and the hub the rest", async () => {
    await start({
      "hub.json": [aProfile("eu/prod"), aProfile("us/prod"), aProfile("us/far"), aQuota("all", { nodes: 1 })],
      "members/eu/prod/all.json": [aQuota("all", { nodes: 5 }), aNode("a"), aProfile("eu/its-own-member")],
      "members/us/prod/deep/er.json": [aQuota("all", { nodes: 9 }), aNode("a")],
    });
    assert.deepEqual(await fleet.names(), ["eu/prod", "local", "us/far", "us/prod"]);
    assert.deepEqual(await Promise.all(["local", "eu/prod", "us/prod"].map(room)), [1, 4, 8]);
    await refuses(room("us/far"), "CLUSTER_NOT_WATCHED");
  });

  it("counts the hub's groups and Machines in their member, with their template's size", async () => {
    await start({
      "hub.json": [
        aCapiCluster("eu/prod"),
        aTemplate("eu/test", { cpu: 8 }),
        aMachineDeployment("eu/workers", { cluster: "prod", replicas: 3 }),
        aMachine("eu/workers-1", { cluster: "prod", owners: { MachineDeployment: "workers" } }),
      ],
      "members/eu/prod/quota.json": aQuota("all", { cpu: 32 }),
    });
    assert.equal(await room("eu/prod"), 2);
  });

  it("takes folders with one kube-system for one cluster, and that may be the hub", async () => {
    const system = (uid) => aNamespace("kube-system", { uid });
    await start({
      "hub.json": [
        system("hub"),
        aQuota("all", { nodes: 2 }),
        ...["eu/a", "us/a", "eu/hub"].map((name) => aProfile(name)),
      ],
      "members/eu/a/all.json": [system("a"), aQuota("all", { nodes: 5 }), aNode("one")],
      "members/us/a/all.json": [system("a"), aNode("one"), aNode("two")],
      "members/eu/hub/all.json": [system("hub"), aNode("one")],
    });
    assert.deepEqual(await Promise.all(["eu/a", "us/a", "local", "eu/hub"].map(room)), [3, 3, 1, 1]);
  });

  it("follows members that come, break and go", async () => {
    await start({ "members/eu/prod/quota.json": aQuota("all", { nodes: 5 }) });
    assert.deepEqual(await fleet.problems("local"), ["MemberNotListed"]);

    write({ "hub.json": aProfile("eu/prod") });
    await eventually(async () => assert.equal(await room("eu/prod"), 5));
    write({ "members/eu/prod/quota.json": "kind: [" });
    await eventually(async () => assert.deepEqual(await fleet.problems("eu/prod"), ["BadManifest"]));
    assert.deepEqual([await room("eu/prod"), await fleet.problems("local")], [5, []]);

    rmSync(folder.path("members"), { recursive: true });
    await eventually(() => refuses(room("eu/prod"), "CLUSTER_NOT_WATCHED"));
  });

  it("follows a FleetQuota in the hub's files, and refuses one in a member's", async () => {
    await start({
      "hub.json": [aProfile("eu/prod"), aQuota("all", { nodes: 1 })],
      "fleet.json": aFleetQuota("all", { nodes: 5 }),
      "members/eu/prod/nodes.json": aNode("a"),
    });
    assert.deepEqual(await Promise.all(["local", "eu/prod"].map(room)), [1, 4]);

    write({ "members/eu/prod/fleet.json": aFleetQuota("own", { nodes: 1 }) });
    await eventually(async () => {
      const [{ message }] = (await fleet.cluster("eu/prod")).problems;
      assert.match(message, /fleet\.json:1: FleetQuota "own" is read only from the hub/);
    });
    rmSync(folder.path("fleet.json"));
    await eventually(async () => assert.equal(await room("eu/prod"), 100));
  });

  it("refuses two objects with one name only within one namespace", async () => {
    const files = { "a.json": [aProfile("eu/prod"), aProfile("us/prod")], "b.json": aProfile("us/prod") };
    await assert.rejects(start(files), /ClusterProfile "prod" is also at .*a\.json/);
  });

  describe("reading the hub's kinds", () => {
    const read = (object) => readObjects(Buffer.from(JSON.stringify(object)), "f").map((each) => each.object);

    it("puts an object without a namespace in default, and reads a typed list by its version", () => {
      const { metadata, status } = aCapiCluster("eu/prod", { api: "v1beta1" });
      const items = [{ metadata: { ...metadata, namespace: undefined }, status }];
      const [{ namespace, health }] = read({
        apiVersion: "cluster.x-k8s.io/v1beta1",
        kind: "ClusterList",
        items,
      });
      assert.deepEqual([namespace, health], ["default", ["healthy"]]);
    });

    it("skips other projects' Clusters and Machines", () => {
      for (const group of ["cluster.karmada.io", "cluster.k8s.io", "kind.x-k8s.io", "postgresql.cnpg.io"]) {
        assert.deepEqual(read({ ...aCapiCluster("eu/prod"), apiVersion: `${group}/v1` }), [], group);
      }
    });

    it("refuses a FleetQuota that is misspelt, has the other quota's group, or has an octal guarantee", () => {
      const [ours, theirs] = [aFleetQuota("q", {}), aQuota("q", {})];
      assert.throws(() => read({ ...ours, kind: "FleetQouta" }), /use "FleetQuota"/);
      assert.throws(() => read({ ...theirs, kind: ours.kind }), /use "quorate.dev\/v1alpha1"/);
      assert.throws(() => read({ ...ours, kind: theirs.kind }), /use "autoscaling.x-k8s.io\/v1beta1"/);
      const spec = "{ shares: [{ guaranteed: { resources: { nodes: 010 } } }] }";
      const text = `{ apiVersion: ${ours.apiVersion}, kind: FleetQuota, metadata: { name: q }, spec: ${spec} }`;
      assert.throws(() => readObjects(Buffer.from(text), "f.yaml"), /as octal/);
    });

    it("refuses what is nearly one of them, or is in an illegal namespace", () => {
      assert.throws(
        () => read({ ...aCapiCluster("eu/prod"), apiVersion: "cluster.xk8s.io/v1beta2" }),
        /unknown apiVersion/,
      );
      assert.throws(() => read({ ...aProfile("eu/prod"), kind: "Clusterprofile" }), /use "ClusterProfile"/);
      assert.throws(() => read(aProfile("e.u/prod")), /metadata\.namespace: "e\.u" is not a legal namespace/);
    });
  });
});
