import assert from "node:assert/strict";
import { HOUR, MINUTE, SECOND } from "../../../src/model/limits.js";
import { fleetSchema } from "../../../src/fleet/schema.js";
import { anAsk, aQuota, someNodes } from "../../support/builders.js";
import { refuses } from "../../support/cluster.js";
import { aFleet, HUB_IDENTITY, reasonsOf } from "../../support/fleet.js";
import {
  aCapiCluster,
  aMachineDeployment,
  aNamespace,
  aProfile,
  OTHER_SET_LABEL,
} from "../../support/fleet-objects.js";

const tenNodes = aQuota("general", { nodes: 10 });

async function inventoriesOf({ api }) {
  const { inventories } = await api.listInventories({});
  return inventories.map((each) => [
    each.name,
    each.clusterSet,
    each.clusterCount,
    ...reasonsOf(each.problems),
  ]);
}

describe("an inventory", () => {
  it("keeps its prod apart from another's", async () => {
    const fleet = await aFleet([aProfile("eu/prod"), aProfile("us/prod")]);
    const eu = await fleet.watch("eu/prod", [tenNodes, ...someNodes(2)]);
    const us = await fleet.watch("us/prod", [tenNodes, ...someNodes(7)]);
    await eu.reserve(anAsk(3));

    assert.deepEqual([await eu.room(anAsk(1)), await us.room(anAsk(1))], [5, 3]);
    assert.deepEqual(await fleet.names(), ["eu/prod", "local", "us/prod"]);
    assert.deepEqual(await fleet.names({ inventory: "us" }), ["us/prod"]);
  });

  it("has a ClusterProfile and a Cluster of one name as one cluster, until both are gone", async () => {
    const profile = aProfile("eu/prod", { labels: { tier: "gold" }, version: "1.31.0" });
    const capi = aCapiCluster("eu/prod", { labels: { tier: "tin", cni: "calico" }, version: "v1.30.0" });
    const fleet = await aFleet([profile, capi]);
    const { labels, kubernetesVersion } = await fleet.cluster("eu/prod");
    assert.deepEqual([labels, kubernetesVersion], [{ tier: "gold", cni: "calico" }, "1.31.0"]);

    await fleet.delete(profile);
    assert.deepEqual(await inventoriesOf(fleet), [["eu", "", 1]]);
    await fleet.delete(capi);
    assert.deepEqual(await inventoriesOf(fleet), []);
  });

  it("is not answered for until the hub has been read through", async () => {
    const fleet = await aFleet([aProfile("eu/prod")], { loading: true });
    await refuses(fleet.names({ inventory: "eu" }), "CLUSTER_NOT_CURRENT");
    await refuses(fleet.cluster("eu/other"), "CLUSTER_NOT_CURRENT");
    await refuses(fleet.api.listInventories({}), "CLUSTER_NOT_CURRENT");
    await refuses(fleet.machines(), "CLUSTER_NOT_CURRENT");
    await refuses(fleet.eligible(), "CLUSTER_NOT_CURRENT");
  });

  it("reports a manager's label that differs from the spec", async () => {
    const labelled = (name, label) =>
      aProfile(name, { manager: "ocm", labels: { "x-k8s.io/cluster-manager": label } });
    const fleet = await aFleet([labelled("eu/a", "ocm"), labelled("eu/b", "kubefleet")]);
    assert.deepEqual([await fleet.problems("eu/a"), await fleet.problems("eu/b")], [[], ["ManagerMismatch"]]);
  });

  it("gives the oldest version that a control plane runs in an upgrade", async () => {
    const fleet = await aFleet([
      aCapiCluster("eu/a", { version: "v1.31.0", running: ["v1.31.0", "v1.9.2"] }),
    ]);
    assert.equal((await fleet.cluster("eu/a")).kubernetesVersion, "v1.9.2");
  });
});

describe("a cluster's health", () => {
  const profile = (conditions) => aProfile("eu/a", { conditions });
  const capi = (conditions, api) => aCapiCluster("eu/a", { conditions, api });
  const up = { ControlPlaneAvailable: "True", RemoteConnectionProbe: "True" };
  for (const [health, story, ...objects] of [
    ["HEALTHY", "by its profile", profile({ ControlPlaneHealthy: "True", Joined: "False" })],
    ["UNHEALTHY", "by its profile", profile({ ControlPlaneHealthy: "False" })],
    ["UNKNOWN", "when its profile does not know", profile({ ControlPlaneHealthy: "Unknown" })],
    ["UNKNOWN", "without a condition", profile({})],
    ["HEALTHY", "in v1beta2, whatever Available says", capi({ ...up, Available: "False" })],
    ["UNHEALTHY", "in v1beta2 when the probe fails", capi({ ...up, RemoteConnectionProbe: "False" })],
    ["UNKNOWN", "in v1beta2 with only Ready", capi({ Ready: "True" })],
    ["HEALTHY", "in v1beta1", capi({ Ready: "True" }, "v1beta1")],
    ["UNHEALTHY", "in v1beta1", capi({ Ready: "False" }, "v1beta1")],
    ["UNHEALTHY", "when one of two objects says so", capi(up), profile({ ControlPlaneHealthy: "False" })],
    ["HEALTHY", "when one of two objects is silent", capi(up), profile({})],
  ]) {
    it(`is ${health} ${story}`, async () => {
      assert.equal(await (await aFleet(objects)).health("eu/a"), health);
    });
  }

  it("follows whether it is CURRENT, if nobody reports it", async () => {
    const fleet = await aFleet([
      profile({}),
      aProfile("eu/b", { conditions: { ControlPlaneHealthy: "Unknown" } }),
    ]);
    const { id } = await fleet.watch("eu/a");
    await fleet.watch("eu/b");
    const healths = () => Promise.all(["eu/a", "eu/b", "local"].map((name) => fleet.health(name)));
    assert.deepEqual(await healths(), ["HEALTHY", "UNKNOWN", "UNKNOWN"]);
    assert.deepEqual(await fleet.eligible(), ["eu/a"]);

    await fleet.mirror.cluster(id).reportError({ message: "forbidden", permanent: true });
    assert.equal(await fleet.health("eu/a"), "UNKNOWN");
  });
});

describe("a ClusterSet", () => {
  const inSets = (sets, options) =>
    aFleet(
      Object.entries(sets).flatMap(([name, set]) => [
        aNamespace(name, { set }),
        aProfile(`${name}/a`, options),
      ]),
    );

  it("spans namespaces, in either spelling of its label", async () => {
    const fleet = await inSets({ eu: "prod", lab: "test", us: undefined });
    await fleet.apply(aNamespace("us", { labels: { [OTHER_SET_LABEL]: "prod" } }));
    assert.deepEqual(await fleet.names({ clusterSet: "prod" }), ["eu/a", "us/a"]);
    assert.deepEqual(await fleet.eligible({ clusterSet: "prod" }), ["eu/a", "us/a"]);
  });

  it("does not offer a watched cluster that is also in another, until that is fixed", async () => {
    const fleet = await inSets({ eu: "prod", us: "test" });
    for (const name of ["eu/a", "us/a"]) await fleet.watch(name, [], { identity: "same" });
    assert.deepEqual(await fleet.problems("us/a"), ["ClusterSetConflict"]);
    assert.deepEqual(await fleet.excluded({ clusterSet: "prod" }), { "eu/a": ["ClusterSetConflict"] });
    assert.deepEqual(await fleet.eligible(), ["eu/a"]);

    await fleet.apply(aNamespace("us", { set: "prod" }));
    assert.deepEqual(await fleet.problems("eu/a"), []);
    assert.deepEqual(await fleet.eligible({ clusterSet: "prod" }), ["eu/a"]);
  });

  it("does not offer the clusters of a namespace whose two labels disagree", async () => {
    const fleet = await aFleet([
      aNamespace("eu", { set: "a", labels: { [OTHER_SET_LABEL]: "b" } }),
      aProfile("eu/a"),
    ]);
    assert.deepEqual(await inventoriesOf(fleet), [["eu", "", 1, "ClusterSetConflict"]]);
    for (const clusterSet of ["a", "b"])
      assert.deepEqual(await fleet.excluded({ clusterSet }), { "eu/a": ["ClusterSetConflict"] });
  });

  it("takes in a cluster by its property clusterset.k8s.io, which must agree with all else", async () => {
    const saying = (place, set) => aProfile(place, { properties: { "clusterset.k8s.io": set } });
    const fleet = await aFleet([
      aNamespace("us", { set: "prod" }),
      saying("eu/a", "prod"),
      saying("us/a", "prod"),
      saying("us/b", "test"),
    ]);
    assert.deepEqual(await fleet.eligible({ clusterSet: "prod" }), ["eu/a", "us/a"]);
    assert.deepEqual(await fleet.excluded({ clusterSet: "prod" }), { "us/b": ["ClusterSetConflict"] });

    for (const name of ["eu/a", "us/a"]) await fleet.watch(name, [], { identity: "same" });
    await fleet.apply(saying("eu/a", "test"));
    assert.deepEqual(await fleet.problems("us/a"), ["ClusterSetConflict"]);
    await fleet.apply(saying("eu/a", "prod"));
    assert.deepEqual(await fleet.problems("us/a"), []);
  });

  it("takes an id property to be unique within itself and no further", async () => {
    const fleet = await inSets({ eu: "prod", lab: "test", us: "prod" }, { properties: { "id.k8s.io": "1" } });
    assert.deepEqual(await fleet.eligible(), ["eu/a", "lab/a"]);
    assert.deepEqual(await fleet.excluded(), { "us/a": ["Duplicate"] });
    assert.deepEqual(await fleet.problems("lab/a"), []);

    for (const name of ["eu/a", "us/a"]) await fleet.watch(name);
    assert.deepEqual(await fleet.eligible(), ["eu/a", "lab/a", "us/a"]);
  });
});

describe("a cluster with two names", () => {
  it("has one headroom, is offered once, and answers under the name that was asked for", async () => {
    const fleet = await aFleet([aProfile("eu/a"), aProfile("us/b")]);
    const eu = await fleet.watch("eu/a", [tenNodes, ...someNodes(2)], { identity: "same" });
    const us = await fleet.watch("us/b", [], { identity: "same" });
    assert.deepEqual([await eu.granted(anAsk(5)), await us.granted(anAsk(5))], [5, 0]);

    assert.equal((await us.quota("general")).cluster, "us/b");
    assert.deepEqual(await fleet.eligible({ roomFor: anAsk(3) }), ["eu/a"]);
    assert.deepEqual(await fleet.eligible({ current: ["us/b"] }), ["us/b"]);
    assert.deepEqual(await fleet.eligible({ inventory: "us" }), ["us/b"]);
    assert.equal((await fleet.api.getInventory({})).totalCapacity.nodes, "2");
    assert.equal((await fleet.api.listNodes({})).nodes.length, 2);
  });

  it("may be the hub, which lists itself", async () => {
    const fleet = await aFleet([aProfile("eu/hub")]);
    await fleet.hub.apply(tenNodes);
    const listed = await fleet.watch("eu/hub", [], { identity: HUB_IDENTITY });
    await listed.reserve(anAsk(4));
    assert.equal(await fleet.hub.room(anAsk(1)), 6);
    assert.deepEqual(await fleet.eligible({ includeUnhealthy: true }), ["eu/hub"]);

    await fleet.delete(aProfile("eu/hub"));
    await fleet.pass(2 * MINUTE);
    assert.deepEqual(await fleet.hub.usage("general"), [0, 4]);
  });
});

describe("a name that leads to another cluster", () => {
  it("inherits no nodes, quotas or reservations, and says so for a day", async () => {
    const fleet = await aFleet([aProfile("eu/a")]);
    const old = await fleet.watch("eu/a", [tenNodes, ...someNodes(2)]);
    await old.reserve(anAsk(3), { id: "job" });

    const present = await fleet.watch("eu/a", [], { identity: "other", loading: true });
    await refuses(present.reserve(anAsk(1)), "CLUSTER_NOT_CURRENT");
    await refuses(old.apply(...someNodes(3)), "CLUSTER_NOT_FOUND");
    await present.confirm();
    assert.deepEqual([await present.nodes(), await present.slots("job")], [[], undefined]);
    await refuses(present.quota("general"), "QUOTA_NOT_FOUND");

    await fleet.pass(24 * HOUR - SECOND);
    assert.deepEqual(await fleet.problems("eu/a"), ["IdentityChanged"]);
    await fleet.pass(SECOND);
    assert.deepEqual(await fleet.problems("eu/a"), []);
  });
});

describe("a cluster that leaves", () => {
  const recordsOf = ({ ledger }) =>
    fleetSchema.tables.map((table) => [table.kind, [...ledger.state.scan(table, [])].length]);

  it("takes its records with it, once the hub is confirmed a minute later", async () => {
    const objects = [aCapiCluster("eu/a"), aMachineDeployment("eu/workers", { cluster: "a", replicas: 2 })];
    const fleet = await aFleet();
    const without = recordsOf(fleet);
    await fleet.apply(...objects);
    const member = await fleet.watch("eu/a", [tenNodes, ...someNodes(2)]);
    assert.equal(await member.granted(anAsk(9, { minCount: 1 })), 6);

    await fleet.delete(...objects);
    await refuses(member.reserve(anAsk(1)), "CLUSTER_NOT_FOUND");
    assert.deepEqual((await fleet.api.listReservations({})).reservations, []);
    const left = recordsOf(fleet);
    await fleet.pass(HOUR, { unseen: [fleet.hub] });
    assert.deepEqual(recordsOf(fleet), left);
    await fleet.pass(SECOND);
    assert.deepEqual(recordsOf(fleet), without);
  });

  it("keeps its reservations if it turns up in another inventory, where it is read again first", async () => {
    const fleet = await aFleet([aProfile("eu/a")]);
    await (await fleet.watch("eu/a", [tenNodes], { identity: "same" })).reserve(anAsk(3));
    await fleet.delete(aProfile("eu/a"));
    await fleet.pass(30 * SECOND);

    await fleet.apply(aProfile("us/a"));
    const moved = await fleet.watch("us/a", [], { identity: "same", loading: true });
    await fleet.pass(MINUTE);
    assert.equal(await fleet.sync("us/a"), "LOADING");
    await moved.confirm();
    assert.equal(await moved.room(anAsk(1)), 7);
  });
});
