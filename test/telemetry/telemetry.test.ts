import assert from "node:assert/strict";
import { keepAudit } from "../../src/telemetry/audit.js";
import { Metrics } from "../../src/telemetry/metrics.js";
import { admissionOf } from "../support/admission.js";
import { aFleetQuota, anAsk, aNode, aPolicy, aQuota, aReporter, someNodes } from "../support/builders.js";
import { collect, connectTo, refused } from "../support/clients.js";
import { aCluster } from "../support/cluster.js";
import { eventually } from "../support/eventually.js";
import { aFleet } from "../support/fleet.js";
import { aCapiCluster, aMachine, aMachineDeployment } from "../support/fleet-objects.js";
import { aFleetWith } from "../support/fleet-quotas.js";
import { listening } from "../support/listening.js";

function audited(cluster) {
  const lines = [];
  const record = (fields, msg) => lines.push(JSON.parse(JSON.stringify({ msg, ...fields })));
  cluster.log = { info: record, warn: record, error: record };
  keepAudit(cluster.ledger, cluster.log);
  return (message) => lines.filter(({ msg }) => msg.includes(message)).map(({ msg, ...fields }) => fields);
}

describe("the audit trail", () => {
  const editedBy = (manager, quota) => ({
    ...quota,
    metadata: { ...quota.metadata, managedFields: [{ manager, fieldsV1: { "f:spec": {} } }] },
  });

  it("says who raised a limit, from what, and who used the room", async () => {
    const select = { pool: "a" };
    const cluster = await aCluster([
      aQuota("general", { nodes: 2 }, { select }),
      ...someNodes(2, { labels: select }),
    ]);
    const linesOf = audited(cluster);
    const [oldObject, object] = [2, 6].map((nodes) => aQuota("general", { nodes }, { select }));
    await admissionOf(cluster, cluster).quota(object, { oldObject, userInfo: { username: "on-call" } });
    await cluster.apply(editedBy("argocd", aQuota("general", { nodes: 6 }, { select })));
    await cluster
      .as("karpenter")
      .reserve({ cluster: "local", id: "r", autoscaler: "k", asks: [anAsk(3, { labels: select })] });
    await cluster.apply(
      aNode("reserved", { labels: select }),
      aNode("elsewhere"),
      aNode("late", { capacity: { cpu: 8 } }),
    );
    await cluster.apply(aNode("late", { labels: select, capacity: { cpu: 8 } }));
    await cluster.apply(aNode("late", { labels: { ...select, more: "labels" }, capacity: { cpu: 8 } }));

    const generation = (number, nodes) => ({ generation: number, limits: { nodes }, selector: "pool=a" });
    assert.deepEqual(linesOf("enforced limit"), [
      {
        actor: "test",
        cluster: "local",
        quota: "general",
        from: generation(1, "2"),
        to: generation(2, "6"),
        changedBy: "argocd",
      },
    ]);
    assert.deepEqual(
      linesOf("admitted").map(({ actor, from, to }) => [actor, from.limits, to.limits]),
      [["on-call", { nodes: "2" }, { nodes: "6" }]],
    );
    assert.deepEqual(
      linesOf("granted").map(({ actor, slots }) => [actor, slots]),
      [["karpenter", [{ count: 3, each: { cpu: "4" }, quotas: ["general"] }]]],
    );
    assert.deepEqual(
      linesOf("without a reservation").map(({ node, quotas }) => [node, quotas]),
      [["late", ["general"]]],
    );
  });

  it("has each change of validity, of a validator and of a source, and a quota's deletion", async () => {
    const cluster = await aCluster([aQuota("general", { nodes: 2 })]);
    const linesOf = audited(cluster);
    await cluster.as("judge").registerValidator({ validator: aReporter("slow") });
    await cluster.as("judge").unregisterValidator({ cluster: "*", name: "slow" });
    await cluster.pass(61_000, { unseen: true });
    await cluster.delete("CapacityQuota", "general");

    assert.deepEqual(
      linesOf("validity").map(({ actor, from, to, validators }) => [actor, from, to, validators]),
      [
        ["judge", "valid", "pending", ["slow"]],
        ["judge", "pending", "valid", undefined],
      ],
    );
    assert.deepEqual(
      [linesOf("validator was registered").length, linesOf("validator was removed").length],
      [1, 1],
    );
    assert.deepEqual(
      linesOf("source").map(({ from, to }) => [from, to]),
      [["current", "stale"]],
    );
    assert.deepEqual(
      linesOf("enforced limit").map(({ to, deleted }) => [to, deleted]),
      [[null, true]],
    );
  });

  it("has a FleetQuota's coverage and shares, and the room that a cluster frees by leaving it", async () => {
    const { fleet, hub, euA, usA } = await aFleetWith([aFleetQuota("all", { nodes: 9 })]);
    const linesOf = audited(fleet);
    await usA.apply(aQuota("all", { nodes: 5 }), ...someNodes(2));
    for (const cluster of [usA, euA]) await cluster.reserve(anAsk(1));
    const shares = [{ name: "batch", guaranteed: { nodes: 2 } }];
    await hub.apply(aFleetQuota("all", { nodes: 9 }, { clusters: { inventories: ["eu"] }, shares }));
    await hub.delete("FleetQuota", "all");

    assert.deepEqual(linesOf("granted")[0].slots[0].quotas, ["all", "*/all"]);
    const ofFleet = (message) => linesOf(message).filter(({ cluster }) => cluster === "*");
    const [{ to }] = ofFleet("enforced limit");
    assert.deepEqual([to.clusters.inventories, to.shares[0].guaranteed], [["eu"], { nodes: "2" }]);
    assert.deepEqual(
      ofFleet("validity").map(({ generation, to }) => [generation, to]),
      [[2, "valid"]],
    );
    assert.deepEqual(
      linesOf("left a fleet quota").map(({ cluster, quota, freed }) => [cluster, quota, freed]),
      [["us/a", "all", { nodes: "3" }]],
    );
  });

  it("says that it has a gap, and fails no command, if a line cannot be made", async () => {
    const cluster = await aCluster([aQuota("general", { nodes: 2 })]);
    const linesOf = audited(cluster);
    cluster.log.info = () => assert.fail("broken");
    await cluster.granted(anAsk(1));
    assert.equal(await cluster.granted(anAsk(1)), 1);
    assert.equal(linesOf("missing from the audit trail").length, 2);
  });

  it("names the group that takes room, and says nothing of a first listing's nodes", async () => {
    const fleet = await aFleet([aCapiCluster("eu/prod")]);
    const linesOf = audited(fleet);
    await fleet.watch("eu/prod", [aQuota("all", { nodes: 9 }), ...someNodes(3)]);
    await fleet.apply(aMachineDeployment("eu/workers", { cluster: "prod", replicas: 2 }));
    await fleet.apply(aMachine("eu/m", { cluster: "prod", owners: { MachineDeployment: "workers" } }));
    assert.deepEqual(
      linesOf("group holds").map(({ group, holds }) => [group, holds]),
      [["eu/workers", 2]],
    );
    assert.deepEqual(
      linesOf("without a reservation").map(({ node, group }) => [node, group]),
      [["m", "eu/workers"]],
    );
  });
});

describe("/metrics", () => {
  it("follows quotas, validators, sources, calls and readers, and forgets what has gone", async () => {
    const cluster = await aCluster([aQuota("general", { nodes: 3, memory: "1Ki" }), aNode("a")]);
    const service = await listening(cluster, { extras: { meters: new Metrics(cluster.ledger) } });
    const client = connectTo(service.addresses);
    const scrape = async () =>
      (await (await fetch(`http://${service.addresses.http}/metrics`)).text()).split("\n");
    const shows = (...lines) =>
      eventually(async () => {
        const page = await scrape();
        assert.deepEqual(
          lines.filter((line) => !page.includes(`quorate_${line}`)),
          [],
        );
      });
    try {
      for (const id of ["granted", "denied"])
        await client.capacity.reserve({ cluster: "local", id, asks: [anAsk(2)] });
      await refused(client.quota.getQuota({ cluster: "local", name: "none" }), "NotFound");
      await cluster.register(aReporter("slow"));
      await cluster.register(aPolicy("strict", { allowedResources: ["cpu"] }));
      await cluster.pass(7000, { unseen: true });
      const feed = collect((options) => client.feed.watch({}, options));
      const general = 'cluster="local",quota="general"';
      await shows(
        `quota_limit{${general},resource="memory"} 1024`,
        `quota_used{${general},resource="nodes"} 1`,
        `quota_reserved{${general},resource="nodes"} 2`,
        `quota_validity{${general},validity="invalid"} 1`,
        `quota_problem{${general},reason="EnforcedButRejected"} 1`,
        `validator_awaited_seconds{${general},validator="slow"} 7`,
        'source_age_seconds{cluster="local"} 7',
        'grants_total{via="api"} 1',
        'denials_total{via="api",dry_run="false"} 1',
        `refusals_total{${general},mode="enforced"} 1`,
        'calls_total{method="GetQuota",code="NOT_FOUND"} 1',
        'call_duration_seconds_count{method="Reserve"} 2',
        "commit_duration_seconds_count 4",
        "feed_readers 1",
      );

      feed.cancel();
      await cluster.delete("CapacityQuota", "general");
      await shows("feed_readers 0");
      assert.ok(!(await scrape()).some((line) => line.includes("general")));
    } finally {
      client.disconnect();
      await service.stop();
    }
  });
});
