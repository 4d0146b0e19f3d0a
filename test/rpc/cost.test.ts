import assert from "node:assert/strict";
import { messageFor } from "../../src/controllers/events/message.js";
import { denials } from "../../src/quota/decision/denials.js";
import { Metrics } from "../../src/telemetry/metrics.js";
import { admissionOf } from "../support/admission.js";
import { aFleetQuota, anAsk, aNode, aQuota, someNodes, TYPE, ZONE } from "../support/builders.js";
import { refuses } from "../support/cluster.js";
import { reasonsOf } from "../support/fleet.js";
import { aFleetWith, asTenant } from "../support/fleet-quotas.js";
import { COST, listPrices } from "../support/prices.js";
import { aStage } from "../support/stage.js";

const REGION = "topology.kubernetes.io/region";
const ofType = (type, labels) => ({ labels: { [TYPE]: type, ...labels } });
const figures = (cost) => cost && [cost.hourly, cost.currency, cost.unpricedCount];
const advice = ({ findings }) => findings.map(({ reason, remedies }) => [reason, remedies[0].action]);

describe("cost in the API", () => {
  it("is given for clusters, nodes, holders and metrics once there are prices, with no cost limit", async () => {
    const { fleet, euA } = await aFleetWith([]);
    await euA.apply(aQuota("few", { nodes: 4 }), ...someNodes(3, ofType("m5")), aNode("odd", ofType("x9")));
    const shown = async () => {
      const request = { cluster: "eu/a" };
      const { findings, clusters } = await fleet.api.explain(request);
      const { nodes } = await fleet.api.listNodes(request);
      const { cluster } = await fleet.api.getCluster(request);
      const some = ["m5", "x9"].map((type) => nodes.find(({ shape }) => shape.labels[TYPE] === type));
      return [cluster, ...clusters, ...findings[0].holders, ...some].map(({ cost }) => figures(cost));
    };
    assert.deepEqual(await shown(), Array(6).fill(undefined));

    await listPrices(fleet, [["m5", 0.1]]);
    const [all, unpriced] = [
      ["0.3", "USD", 1],
      ["0", "USD", 1],
    ];
    assert.deepEqual(await shown(), [all, all, ["0.3", "USD", 0], unpriced, ["0.1", "USD", 0], unpriced]);
    const { text } = await new Metrics(fleet.ledger).page();
    assert.match(text, /^quorate_cluster_hourly_cost\{cluster="eu\/a",currency="USD"\} 0\.3$/m);
    assert.match(text, /^quorate_cluster_unpriced_nodes\{cluster="eu\/a"\} 1$/m);
  });

  it("gives a quota the problem of its nodes without a price, and a tenant only that of its own", async () => {
    const { fleet, euA, usA } = await aFleetWith([aFleetQuota("budget", { [COST]: 9 })]);
    await listPrices(fleet, [["m5", 0.1]]);
    await euA.apply(aNode("a", ofType("m5")));
    await usA.apply(aQuota("budget", { [COST]: 9 }), aNode("b", ofType("secret")));
    for (const cluster of ["*", "us/a"]) {
      const { quota } = await fleet.api.getQuota({ cluster, name: "budget" });
      assert.match(quota.problems[0].message, /^1 node has no price.* "secret"$/);
    }
    assert.deepEqual(advice(await fleet.api.explain({})), Array(2).fill(["NodesWithoutPrice", "ListPrice"]));
    assert.match(
      (await new Metrics(fleet.ledger).page()).text,
      /cluster="\*",quota="budget",reason="NodesWithoutPrice"\} 1/,
    );

    const tenant = asTenant(fleet, "eu");
    assert.deepEqual((await tenant.getQuota({ cluster: "*", name: "budget" })).quota.problems, []);
    assert.deepEqual((await tenant.explain({})).findings, []);
  });

  it("says that a cost limit has no price list, and how to give one", async () => {
    const { fleet, hub } = await aFleetWith([]);
    const warnings = async () => {
      const subject = { case: "spec", value: { limits: { resources: { [COST]: "9" } } } };
      const answers = [
        await admissionOf(hub).quota(aQuota("new", { [COST]: 9 })),
        await fleet.api.validateQuota({ cluster: "local", name: "new", subject }),
        await fleet.api.validateQuota({ cluster: "*", name: "new", subject }),
      ];
      return answers.map((answer) => /no price list.*--prices/.test(answer.warnings.join()));
    };
    assert.deepEqual(await warnings(), [true, true, true]);
    await hub.apply(aQuota("budget", { [COST]: 9 }));
    await hub.reserve(anAsk(1, ofType("x9")));
    const explanation = await fleet.api.explain({ cluster: "local" });
    assert.deepEqual(advice(explanation), [["PriceUnknown", "GivePrices"]]);
    assert.match(explanation.findings[0].remedies[0].description, /--prices$/);

    await listPrices(fleet, [["m5", 0.1]]);
    assert.deepEqual(await warnings(), [false, false, false]);
    assert.deepEqual(reasonsOf((await hub.quota("budget")).problems), []);
    const ask = anAsk(1, ofType("x9"));
    assert.deepEqual(advice(await fleet.api.explain({ cluster: "local", ask })), [
      ["PriceUnknown", "ListPrice"],
    ]);
  });

  it("orders clusters by what the nodes would cost in their region, with the unpriced last", async () => {
    const { fleet, euA, euB, usA } = await aFleetWith([]);
    await listPrices(fleet, [
      ["m5", 2, { region: "eu-west-1" }],
      ["m5", 1, { region: "us-east-1" }],
    ]);
    await euA.apply(aNode("a", { labels: { [REGION]: "unlisted" } }));
    await euB.apply(aNode("b", { labels: { [REGION]: "eu-west-1" } }));
    await usA.apply(aNode("c", { labels: { [ZONE]: "us-east-1a" } }));
    const by = { case: "cost", value: true };
    const ordered = async (descending, labels) => {
      const request = { roomFor: anAsk(3, ofType("m5", labels)), order: [{ by, descending }] };
      const { eligible } = await fleet.api.listEligibleClusters(request);
      return eligible.map(({ cluster, cost }) => `${cluster.name} ${cost.unpricedCount ? "?" : cost.hourly}`);
    };
    assert.deepEqual(await ordered(false), ["us/a 3", "eu/b 6", "eu/a ?"]);
    assert.deepEqual(await ordered(true), ["eu/b 6", "us/a 3", "eu/a ?"]);
    assert.deepEqual(await ordered(false, { [REGION]: "us-east-1" }), ["eu/a 3", "eu/b 3", "us/a 3"]);
    await usA.apply(aNode("d", { labels: { [REGION]: "eu-west-1" } }));
    assert.deepEqual(await ordered(false), ["eu/b 6", "us/a 6", "eu/a ?"]);
    await refuses(
      fleet.api.listEligibleClusters({ order: [{ by }] }),
      "INVALID_FIELD",
      /cost: needs room_for/,
    );
  });
});

describe("cost for people", () => {
  const stage = aStage();

  it("is money in tables, refusals, findings, diffs and Events", async function () {
    this.timeout(60_000);
    const { cluster, run } = await stage.service([
      aQuota("budget", { [COST]: 250 }),
      ...someNodes(4, ofType("p5")),
    ]);
    await listPrices(cluster, [["p5", 53.1]]);
    const input = JSON.stringify(aQuota("budget", { [COST]: 200 }));
    const refusal = "allows $250.00 an hour: $37.60 left, $53.10 asked for";
    await cluster.reserve(anAsk(1, ofType("p5")));

    for (const [words, ...expected] of [
      ["get quotas", "] $212.40 of $250.00 an hour"],
      ["get clusters", "HOURLY-COST", "$212.40"],
      ["get nodes", "HOURLY-COST", "$53.10"],
      ["why", "It allows $250.00 an hour: $212.40 used", "4 nodes of type p5 ($212.40 an hour)", refusal],
      ["diff -f -", `+ limits ${COST}=$200.00`, "$200.00 an hour is below the $212.40", "over by $12.40"],
    ]) {
      const { stdout } = await run(words, { input });
      for (const text of expected) assert.ok(stdout.includes(text), `no ${text} in\n${stdout}`);
    }

    const { state } = cluster.ledger;
    const event = messageFor(state, state.list(denials, [])[0], { kind: "CapacityQuota", name: "budget" });
    assert.ok(event.includes(`${refusal}. The room is held by nodes of type "p5" ($212.40).`), event);
  });
});
