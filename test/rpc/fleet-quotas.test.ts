import assert from "node:assert/strict";
import { Kind } from "../../src/gen/quorate/v1/feed_pb.js";
import { CoverageState, Validity } from "../../src/gen/quorate/v1/quota_pb.js";
import { MINUTE } from "../../src/model/limits.js";
import {
  aFleetQuota,
  anAsk,
  aPolicy,
  aQuota,
  aReporter,
  someNodes,
  textValues,
} from "../support/builders.js";
import { refuses } from "../support/cluster.js";
import { presentState } from "../support/feed.js";
import { aProfile } from "../support/fleet-objects.js";
import { aFleetWith, asTenant } from "../support/fleet-quotas.js";

const IN_EU = { clusters: { inventories: ["eu"] } };
const IN_US = { clusters: { inventories: ["us"] } };
const aSpec = (limits, more) => ({ limits: { resources: textValues(limits) }, ...more });
const aShare = (name, nodes, more) => ({ name, guaranteed: { resources: textValues({ nodes }) }, ...more });
const nodesIn = ({ clusters }) => clusters.map(({ cluster, used }) => `${cluster} ${used.nodes}`);

describe('the cluster "*"', () => {
  it("lists FleetQuotas, and for a tenant those that cover one of its clusters", async () => {
    const { fleet, euA } = await aFleetWith([
      aFleetQuota("all", { nodes: 9 }),
      aFleetQuota("america", { nodes: 9 }, IN_US),
      aFleetQuota("malformed", { nodes: -1 }),
    ]);
    await euA.apply(aQuota("own", { nodes: 1 }));
    const tenant = asTenant(fleet, "eu");
    const listedBy = async (api) => (await api.listQuotas({ cluster: "*" })).quotas.map(({ name }) => name);
    assert.deepEqual(
      [await listedBy(fleet.api), await listedBy(tenant)],
      [["all", "america", "malformed"], ["all"]],
    );
    for (const name of ["america", "none"])
      for (const call of ["getQuota", "validateQuota", "listClusterUsage"])
        await refuses(
          tenant[call]({ cluster: "*", name }),
          "QUOTA_NOT_FOUND",
          /no fleet quota "\w+" that covers/,
        );
  });

  it("is reviewed by a validator that asks for it, while ValidateQuota waits", async () => {
    const { fleet, hub, all } = await aFleetWith([]);
    await hub.register(aReporter("judge", { fleetQuotas: true }));
    const waiting = fleet.api.validateQuota({ cluster: "*", name: "some", wait: { seconds: 60n } });
    await hub.apply(aFleetQuota("some", { nodes: 9 }, IN_EU));
    for await (const { review } of fleet.api.watchReviews({ cluster: "*", validator: "judge" })) {
      assert.deepEqual([review.cluster, review.spec.clusters.inventories], ["*", ["eu"]]);
      break;
    }
    await all.report("judge", "some", 1, "VALID");
    assert.equal((await waiting).generation.validity, Validity.VALID);

    const { rejected } = await hub.register(
      aPolicy("cpu", { allowedResources: ["cpu"] }, { fleetQuotas: true }),
    );
    assert.deepEqual(
      rejected.map(({ cluster, name }) => [cluster, name]),
      [["*", "some"]],
    );
  });

  it("warns of a spec that is legal but unlikely", async () => {
    const { fleet, euA, usA } = await aFleetWith([]);
    for (const cluster of [euA, usA]) await cluster.apply(...someNodes(2));
    const warningsOf = async (value, api = fleet.api) =>
      (
        await api.validateQuota({ cluster: "*", name: "new", subject: { case: "spec", value } })
      ).warnings.join("\n");
    assert.equal(await warningsOf(aSpec({ nodes: 4 })), "");
    assert.match(await warningsOf(aSpec({ nodes: 3 })), /3 nodes is below the 4 in use/);
    assert.match(await warningsOf(aSpec({ "example.com/fpga": 3 })), /"example.com\/fpga" limits nothing/);
    assert.match(
      await warningsOf(aSpec({ nodes: 4 }, { ...IN_EU, shares: [aShare("far", 1, IN_US)] })),
      /"far" is for none/,
    );
    const misspelt = aSpec({ nodes: 4 }, { clusters: { inventories: ["ue"] } });
    assert.equal(await warningsOf(misspelt), 'there is no inventory "ue"\nit covers no cluster');
    assert.equal(await warningsOf(misspelt, asTenant(fleet, "eu")), "");
  });

  it("has usage by cluster and share, in pages, and a tenant gets the totals and its own part", async () => {
    const shares = [{ name: "west", ...IN_US, guaranteed: { nodes: 2 } }];
    const { fleet, euA, usA } = await aFleetWith([aFleetQuota("all", { nodes: 9 }, { shares })]);
    await euA.apply(...someNodes(1));
    await usA.apply(...someNodes(3));
    await fleet.pass(2 * MINUTE, { unseen: [usA] });

    const first = await fleet.api.listClusterUsage({ name: "all", pageSize: 3 });
    const rest = await fleet.api.listClusterUsage({ name: "all", pageToken: first.nextPageToken });
    assert.deepEqual([...nodesIn(first), ...nodesIn(rest)].sort(), ["eu/a 1", "eu/b 0", "local 0", "us/a 3"]);
    const { clusters } = await fleet.api.listClusterUsage({ name: "all", share: "west" });
    assert.deepEqual(
      clusters.map(({ state, shares }) => [state, shares[0].used.nodes]),
      [[CoverageState.STALE, "3"]],
    );

    const tenant = asTenant(fleet, "eu");
    assert.deepEqual(nodesIn(await tenant.listClusterUsage({ name: "all" })).sort(), ["eu/a 1", "eu/b 0"]);
    const { usage, enforced, problems } = (await tenant.getQuota({ cluster: "*", name: "all" })).quota;
    assert.deepEqual(
      [usage.used.nodes, usage.shares[0].overage, enforced.spec.redacted],
      ["4", { nodes: "1" }, true],
    );
    assert.match(problems[0].message, /1 that you may not see/);
    await refuses(
      tenant.diffQuota({ cluster: "*", name: "all", spec: enforced.spec }),
      "INVALID_FIELD",
      /left out/,
    );
  });

  it("is in the feed only for readers that name its kinds", async () => {
    const { fleet } = await aFleetWith([aFleetQuota("some", { nodes: 9 }, IN_EU)]);
    const countsFor = async (kinds) => {
      const picture = await presentState(fleet.api, { kinds });
      return ["quota", "usage", "fleetQuota", "fleetUsage", "clusterUsage"].map(
        (kind) => picture.all(kind).length,
      );
    };
    assert.deepEqual(await countsFor([]), [0, 0, 0, 0, 0]);
    assert.deepEqual(
      await countsFor([Kind.FLEET_QUOTA, Kind.FLEET_USAGE, Kind.CLUSTER_USAGE]),
      [0, 0, 1, 1, 2],
    );
  });
});

describe("DiffQuota", () => {
  const PROD = { clusters: { selector: { matchLabels: { env: "prod" } } } };

  async function aBusyFleet() {
    const parts = await aFleetWith([aFleetQuota("some", { nodes: 10 }, IN_EU)]);
    for (const [name, count] of Object.entries({ euA: 1, euB: 2, usA: 4 }))
      await parts[name].apply(...someNodes(count));
    const diff = (spec, api = parts.fleet.api) => api.diffQuota({ cluster: "*", name: "some", spec });
    return { ...parts, diff };
  }

  it("says who enters, leaves and is over, and gives the usage that applying it then gives", async () => {
    const { fleet, hub, euA, all, diff } = await aBusyFleet();
    await euA.reserve(anAsk(1));
    const before = fleet.ledger.state;
    const shares = [aShare("west", 1, IN_US), aShare("east", 3, IN_EU)];
    const { changed, current, entering, leaving, over, usage } = await diff(
      aSpec({ nodes: 5 }, { ...PROD, shares }),
    );
    assert.equal(fleet.ledger.state, before);
    assert.deepEqual([changed, current.usage.used, usage.overage], [true, { nodes: "3" }, { nodes: "1" }]);
    assert.deepEqual([entering, leaving, over].map(nodesIn), [["us/a 4"], ["eu/b 2"], ["us/a 4", "eu/a 1"]]);
    assert.deepEqual(
      usage.shares.map(({ overage, atRisk }) => [overage, atRisk]),
      [
        [{ nodes: "3" }, {}],
        [{}, { nodes: "1" }],
      ],
    );

    const written = shares.map((share) => ({ ...share, guaranteed: share.guaranteed.resources }));
    await hub.apply(aFleetQuota("some", { nodes: 5 }, { ...PROD, shares: written }));
    assert.deepEqual((await all.quota("some")).usage, usage);
  });

  it("finds no change in another spelling, and counts nothing for a malformed spec", async () => {
    const { diff } = await aBusyFleet();
    assert.equal((await diff(aSpec({ nodes: "1e1" }, IN_EU))).changed, false);
    const { changed, proposed, usage } = await diff(aSpec({ nodes: "ten" }, IN_EU));
    assert.deepEqual([changed, proposed.validity, usage], [true, Validity.INVALID, undefined]);
  });

  it("counts only a tenant's own clusters, by the names that it knows", async () => {
    const { fleet, diff } = await aBusyFleet();
    await fleet.apply(aProfile("us/alias"));
    await fleet.watch("us/alias", [], { identity: "uid-of-eu-a" });
    const tenant = asTenant(fleet, "eu");
    const [everywhere, abroad] = [
      await diff(aSpec({ nodes: 1 }), tenant),
      await diff(aSpec({ nodes: 1 }, IN_US), tenant),
    ];
    assert.deepEqual([everywhere.partial, nodesIn(everywhere.over)], [true, ["eu/b 2", "eu/a 1"]]);
    assert.equal(abroad.usage.clusterCount, 0);
  });

  it("does the same for a cluster's own quota, apart from the FleetQuota of its name", async () => {
    const { fleet, usA } = await aBusyFleet();
    await usA.register(aPolicy("cpu", { allowedResources: ["cpu"] }));
    const { current, proposed, usage, over } = await fleet.api.diffQuota({
      cluster: "us/a",
      name: "some",
      spec: aSpec({ nodes: 3 }),
    });
    assert.deepEqual(
      [current, proposed.validity, usage.overage, nodesIn(over)],
      [undefined, Validity.INVALID, { nodes: "1" }, ["us/a 4"]],
    );
  });
});
