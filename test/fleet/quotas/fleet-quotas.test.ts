import assert from "node:assert/strict";
import { ANONYMOUS } from "../../../src/model/caller.js";
import { MINUTE, SECOND } from "../../../src/model/limits.js";
import { Shape } from "../../../src/model/shape.js";
import { reserve } from "../../../src/quota/reservations/reserve.js";
import { admissionOf, listTypes } from "../../support/admission.js";
import {
  aFleetQuota,
  anAsk,
  aNode,
  aPolicy,
  aQuota,
  aReporter,
  GPU,
  someNodes,
  ZONE,
} from "../../support/builders.js";
import { Cluster, refuses } from "../../support/cluster.js";
import { aFleet, reasonsOf } from "../../support/fleet.js";
import { aMachineDeployment, aNamespace, aProfile } from "../../support/fleet-objects.js";
import { aFleetWith } from "../../support/fleet-quotas.js";
import { readsOf } from "../../support/reads.js";
import { aNewClaim } from "../../support/stand-ins/karpenter.js";

const upTo = (count, more) => anAsk(count, { minCount: 1, ...more });

describe("a FleetQuota", () => {
  it("is one limit over all clusters, beside their own quotas", async () => {
    const { euA, usA, hub, all } = await aFleetWith([aFleetQuota("all", { nodes: 10 })]);
    await euA.apply(aQuota("all", { nodes: 4 }), aNode("running"));
    assert.deepEqual([await euA.granted(upTo(9)), await hub.granted(upTo(2))], [3, 2]);

    const [{ count, shortfalls }] = (await usA.reserve(upTo(9))).allowances;
    assert.deepEqual(
      [count, shortfalls.map(({ cluster, headroom }) => [cluster, headroom])],
      [4, [["*", "4"]]],
    );
    assert.deepEqual(
      [await all.usage("all"), await euA.usage("all")],
      [
        [1, 9],
        [1, 3],
      ],
    );
    assert.deepEqual(
      (await hub.api.listQuotas({})).quotas.map(({ cluster }) => cluster),
      ["eu/a"],
    );

    await euA.delete("Node", "running");
    assert.equal(await usA.room(anAsk(1)), 1);
  });

  for (const [clusters, covered] of [
    [undefined, 4],
    [{ inventories: ["eu"] }, 2],
    [{ selector: { matchLabels: { env: "prod" } } }, 2],
    [{ inventories: ["eu"], selector: { matchLabels: { env: "prod" } } }, 1],
    [{ clusterSet: "america" }, 1],
  ]) {
    it(`with the clusters ${JSON.stringify(clusters)} covers ${covered}`, async () => {
      const { fleet, all, ...others } = await aFleetWith([aFleetQuota("some", { nodes: 10 }, { clusters })]);
      for (const cluster of Object.values(others)) await cluster.apply(aNode("node"));
      await fleet.apply(aNamespace("us", { set: "america" }));
      const { used, clusterCount } = (await all.quota("some")).usage;
      assert.deepEqual([Number(used.nodes), clusterCount], [covered, covered]);
    });
  }

  it("counts a cluster with two names once, and frees nothing while it moves between inventories", async () => {
    const clusters = { inventories: ["eu", "asia"] };
    const { fleet, euA, euB, all } = await aFleetWith([aFleetQuota("some", { nodes: 5 }, { clusters })]);
    await euA.apply(...someNodes(3));
    await fleet.delete(aProfile("eu/a"));
    assert.equal(await euB.room(anAsk(1)), 2);

    await fleet.apply(aProfile("asia/a"), aProfile("eu/again"));
    for (const name of ["asia/a", "eu/again"]) await fleet.watch(name, [], { identity: "uid-of-eu-a" });
    assert.deepEqual([await all.usage("some"), (await all.quota("some")).usage.clusterCount], [[3, 0], 2]);

    await fleet.delete(aProfile("asia/a"), aProfile("eu/again"));
    await fleet.pass(2 * MINUTE);
    assert.equal(await euB.room(anAsk(1)), 5);
  });

  it("shows the overage that a relabelled cluster brings, and loses it when that leaves", async () => {
    const clusters = { selector: { matchLabels: { env: "prod" } } };
    const { fleet, euA, euB, all } = await aFleetWith([aFleetQuota("prod", { nodes: 2 }, { clusters })]);
    await euB.apply(...someNodes(3));
    await fleet.apply(aProfile("eu/b", { labels: { env: "prod" } }));
    assert.deepEqual(
      [(await all.quota("prod")).usage.overage, await euA.room(anAsk(1))],
      [{ nodes: "1" }, 0],
    );
    await fleet.apply(aProfile("eu/b"));
    assert.equal(await euA.room(anAsk(1)), 2);
  });

  it("keeps its limit and its coverage after an edit that a validator rejects", async () => {
    const edit = (nodes, inventories) => aFleetQuota("some", { nodes }, { clusters: { inventories } });
    const { euA, usA, hub, all } = await aFleetWith([edit(2, ["eu"])]);
    const rules = [{ expression: "'eu' in object.spec.clusters.inventories" }];
    await hub.register(aPolicy("keeps-eu", { rules }, { fleetQuotas: true }));
    await hub.apply(edit(99, ["us"]));
    assert.deepEqual(await all.standing("some"), ["INVALID", 1]);
    assert.deepEqual([await euA.room(anAsk(1)), await usA.room(anAsk(1))], [2, 1000]);
  });

  it("is judged only by validators that ask for it", async () => {
    const { hub, all } = await aFleetWith([]);
    await hub.register(aReporter("old"));
    await hub.register(aReporter("new", { fleetQuotas: true }));
    await hub.apply(aFleetQuota("all", { nodes: 1 }));
    assert.deepEqual(await all.standing("all"), ["PENDING", undefined]);
    await refuses(all.report("old", "all", 1, "VALID"), "VALIDATOR_NOT_FOUND", /fleet_quotas/);
    await all.report("new", "all", 1, "VALID");
    assert.deepEqual(await all.standing("all"), ["VALID", 1]);
    await refuses(hub.register(aReporter("x", { cluster: "eu/*", fleetQuotas: true })), "INVALID_FIELD");
  });

  for (const [spec, message] of [
    [{ shares: ["a", "b"].map((name) => ({ name, guaranteed: { nodes: 6 } })) }, /add up to 12.*limit of 10/],
    [{ shares: [{ name: "a", guaranteed: { cpu: 1 } }] }, /cpu: is not limited/],
    [{ shares: ["a", "a"].map((name) => ({ name, guaranteed: {} })) }, /given twice/],
    [
      { shares: Array.from({ length: 65 }, (_, at) => ({ name: `s${at}`, guaranteed: {} })) },
      /the most is 64/,
    ],
    [{ clusters: { inventories: [] } }, /inventories: is empty/],
    [{ clusters: { inventory: "eu" } }, /unknown key "inventory"/],
    [{ requireCurrent: "maybe" }, /true or false/],
  ]) {
    it(`is malformed: ${message.source}`, async () => {
      const { all } = await aFleetWith([aFleetQuota("bad", { nodes: 10 }, spec)]);
      assert.match((await all.quota("bad")).latest.verdicts[0].message, message);
    });
  }

  it("refuses a Cluster API scale-up, and limits `room_for`", async () => {
    const { fleet, usA } = await aFleetWith([aFleetQuota("all", { nodes: 4 })]);
    await usA.apply(...someNodes(2));
    const scale = (replicas) =>
      admissionOf(fleet).scale(
        aMachineDeployment("eu/workers", { cluster: "a", replicas, shape: { cpu: 4 } }),
      );
    assert.match((await scale(3)).refusal, /^fleet quota "all" allows 4 nodes: 2 used/);
    assert.equal((await scale(2)).refusal, undefined);
    assert.deepEqual(await fleet.eligible({ roomFor: anAsk(1) }), []);
  });

  it("allows `--max-surge` replacements over all its clusters together", async () => {
    const { euA, usA } = await aFleetWith([aFleetQuota("all", { nodes: 2 })], { maxSurge: 1 });
    for (const cluster of [euA, usA]) await cluster.apply(aNode("old"));
    const replace = (cluster) => cluster.granted(anAsk(1, { replaces: ["old"] }));
    assert.deepEqual([await replace(euA), await replace(usA)], [1, 0]);
    await euA.delete("Node", "old");
    assert.equal(await replace(usA), 1);
  });

  it("is as cheap to reserve under with 60 clusters as with 3", async () => {
    const { fleet } = await aFleetWith([aFleetQuota("all", { nodes: 100 })]);
    const asks = [{ shape: Shape.of({}), count: 1, minCount: 1, replaces: [] }];
    const grant = reserve(
      { cluster: "eu/a", id: "x", autoscaler: "a", group: "", asks, ttl: 1000 },
      ANONYMOUS,
      1,
    );
    const few = readsOf(fleet, grant);
    await fleet.apply(...Array.from({ length: 57 }, (_, index) => aProfile(`eu/more-${index}`)));
    await fleet.pass(3 * MINUTE);
    assert.equal(readsOf(fleet, grant), few);
  });
});

describe("a share", () => {
  const team = (name) => ({ labels: { team: name } });
  const inference = { name: "inference", select: { team: "inference" }, guaranteed: { nodes: 16 } };
  const h100 = (...shares) => aFleetQuota("h100", { nodes: 64 }, { shares });

  it("gets its guarantee when it asks last, and the denial says who the room is for", async () => {
    const { euA, usA } = await aFleetWith([h100(inference)]);
    const [{ count, shortfalls }] = (await euA.reserve(upTo(64))).allowances;
    assert.deepEqual([count, shortfalls[0].guaranteedTo], [48, ["inference"]]);
    assert.equal(await usA.granted(upTo(64, team("inference"))), 16);
  });

  it("goes beyond its guarantee into the common room, but not into another's", async () => {
    const batch = { name: "batch", clusters: { inventories: ["us"] }, guaranteed: { nodes: 8 } };
    const { euA, usA, all } = await aFleetWith([h100(inference, batch)]);
    assert.deepEqual(await euA.granted([upTo(50, team("inference")), upTo(50)]), [50, 6]);
    assert.deepEqual([await euA.room(anAsk(1, team("inference"))), await usA.room(anAsk(1))], [0, 8]);
    const { shares } = (await all.quota("h100")).usage;
    assert.deepEqual(
      shares.map(({ reserved }) => reserved.nodes),
      ["50", "0"],
    );
  });

  it("does not take a node that an earlier share may select, or that it is not sure to select", async () => {
    const rest = { name: "rest", guaranteed: { nodes: 8 } };
    const { euA } = await aFleetWith([h100(inference, rest)]);
    assert.deepEqual(
      [await euA.room(anAsk(1)), await euA.room(anAsk(1, { undecided: { team: [] } }))],
      [48, 40],
    );
  });

  it("gets what the limit still has after strangers have come", async () => {
    const batch = { name: "batch", select: { team: "batch" }, guaranteed: { nodes: 16 } };
    const { euA } = await aFleetWith([h100(inference, batch)]);
    await euA.apply(...someNodes(44));
    const granted = [];
    for (const name of ["other", "inference", "batch"]) granted.push(await euA.granted(upTo(64, team(name))));
    assert.deepEqual(granted, [0, 16, 4]);
  });

  it("takes over a claimable slot that belongs to no share", async () => {
    const { euA } = await aFleetWith([h100(inference)]);
    await euA.reserve(anAsk(48), { claimable: true });
    assert.equal(await euA.granted(upTo(64, team("inference"))), 64);
  });

  it("is not replaced by a node outside it, which would take its guarantee", async () => {
    const { euA } = await aFleetWith([h100(inference)], { maxSurge: 1 });
    await euA.apply(...someNodes(48), ...someNodes(16, team("inference"), "own"));
    const replace = (more) => euA.granted(anAsk(1, { replaces: ["own-0"], ...more }));
    assert.deepEqual([await replace(), await replace(team("inference"))], [0, 1]);
  });

  it("gets its whole guarantee while another's replacement surges, and no more", async () => {
    const { euA, usA } = await aFleetWith([h100(inference)], { maxSurge: 1 });
    await euA.apply(...someNodes(48, {}, "old"));
    assert.equal(await euA.granted(anAsk(1, { replaces: ["old-0"] })), 1);
    assert.deepEqual([await usA.room(anAsk(1)), await usA.room(anAsk(1, team("inference")))], [0, 16]);

    await usA.apply(aNode("stranger"));
    assert.equal(await usA.granted(upTo(64, team("inference"))), 15);
  });

  it("does not get another's guarantee by replacing the stranger that had taken it", async () => {
    const shares = ["red", "blue"].map((name) => ({ name, select: { team: name }, guaranteed: { cpu: 4 } }));
    const { euA } = await aFleetWith([aFleetQuota("cpus", { cpu: 8 }, { shares })], { maxSurge: 1 });
    await euA.apply(aNode("stranger", { capacity: { cpu: 8 } }));
    const replace = (cpu) =>
      euA.granted(anAsk(1, { ...team("red"), capacity: { cpu }, replaces: ["stranger"] }));
    assert.deepEqual([await replace(8), await replace(4)], [0, 1]);
  });

  it("keeps the node of a released slot while its labels are still to come", async () => {
    const shares = ["red", "blue"].map((name) => ({
      name,
      select: { team: name },
      guaranteed: { nodes: 1 },
    }));
    const { euA } = await aFleetWith([aFleetQuota("all", { nodes: 2 }, { shares })]);
    await euA.reserve(anAsk(1, team("red")), { id: "x" });
    await euA.apply(aNode("unlabelled"));
    await euA.release("x");
    assert.deepEqual([await euA.room(anAsk(1, team("red"))), await euA.room(anAsk(1, team("blue")))], [0, 1]);
  });

  it("does not count on another's surge twice when it replaces a node itself", async () => {
    const share = { ...inference, guaranteed: { cpu: 20 } };
    const { euA } = await aFleetWith([aFleetQuota("cpus", { cpu: 28 }, { shares: [share] })], {
      maxSurge: 2,
    });
    const sized = (cpu, more) => ({ capacity: { cpu }, ...more });
    await euA.apply(aNode("old", sized(8)), aNode("own", sized(4, team("inference"))));
    assert.equal(await euA.granted(anAsk(1, sized(8, { replaces: ["old"] }))), 1);
    const replace = (cpu) => euA.granted(anAsk(1, sized(cpu, { ...team("inference"), replaces: ["own"] })));
    assert.deepEqual([await replace(21), await replace(20)], [0, 1]);
  });

  it("has a claim narrowed into it when only that fits", async () => {
    const shares = [{ name: "zone-a", select: { [ZONE]: "a" }, guaranteed: { [GPU]: 8 } }];
    const { fleet, euA, all } = await aFleetWith([aFleetQuota("gpus", { [GPU]: 16 }, { shares })]);
    await listTypes(fleet, { p5: { cpu: 192, [GPU]: 8 } });
    const zonesOfNext = async () => {
      const admission = admissionOf(fleet, { cluster: "eu/a" });
      const { claim, refusal } = await admission.claim(aNewClaim(["p5"], { zones: ["a", "b"] }));
      if (claim) await euA.apply(claim);
      return refusal ?? claim.spec.requirements.find(({ key }) => key === ZONE).values;
    };
    assert.deepEqual([await zonesOfNext(), await zonesOfNext()], [["a", "b"], ["a"]]);
    assert.match(await zonesOfNext(), /16 used/);
    assert.equal((await all.quota("gpus")).usage.shares[0].used[GPU], "8");
  });
});

describe("a FleetQuota with members that cannot be seen", () => {
  const problemsOfAsk = async (cluster) => {
    const { granted, allowances } = await cluster.reserve(anAsk(1));
    return granted ? [] : reasonsOf(allowances[0].problems);
  };

  it("counts a STALE one as last known, names it, and lets an administrator release its slots", async () => {
    const { fleet, euA, usA, all } = await aFleetWith([aFleetQuota("all", { nodes: 10 })]);
    await usA.apply(...someNodes(2));
    await usA.as("someone").reserve({ cluster: "us/a", id: "x", autoscaler: "a", asks: [anAsk(3)] });
    await fleet.pass(30 * MINUTE, { unseen: [usA] });
    assert.equal(await euA.room(anAsk(1)), 5);
    assert.deepEqual(
      (await all.quota("all")).problems.map(({ reason, message }) => [reason, message.split(": ")[1]]),
      [["MembersStale", '"us/a"']],
    );
    await usA.release("x");
    assert.equal(await euA.room(anAsk(1)), 8);
  });

  it("denies on a ledger's first start until they are read, or for two minutes", async () => {
    for (const ends of ["read", "waited"]) {
      const { fleet, euA, all } = await aFleetWith([aFleetQuota("all", { nodes: 10 })]);
      await fleet.apply(aProfile("eu/slow"));
      const slow = await fleet.watch("eu/slow", [], { loading: true });
      await fleet.pass(119 * SECOND);
      assert.deepEqual(await problemsOfAsk(euA), ["FleetLoading"]);
      await (ends === "read" ? slow.confirm() : fleet.pass(SECOND));
      assert.deepEqual(await problemsOfAsk(euA), []);
      assert.deepEqual(
        reasonsOf((await all.quota("all")).problems),
        ends === "read" ? [] : ["MembersUnread"],
      );
    }
  });

  it("with requireCurrent denies while a member or the hub is STALE, also at admission", async () => {
    const { fleet, euA, usA, hub } = await aFleetWith([
      aFleetQuota("all", { nodes: 10 }, { requireCurrent: true, clusters: { inventories: ["eu", "us"] } }),
    ]);
    for (const unseen of [usA, hub]) {
      await fleet.pass(2 * MINUTE, { unseen: [unseen] });
      assert.deepEqual(await problemsOfAsk(euA), ["FleetNotCurrent"]);
      const { refusal } = await admissionOf(fleet, { cluster: "eu/a" }).claim(aNewClaim(["any"]));
      assert.match(refusal, /has requireCurrent/);
      await unseen.confirm();
      assert.deepEqual(await problemsOfAsk(euA), []);
    }
  });

  it("denies while it may have been in force before this ledger, and waits for a verdict", async () => {
    const fleet = await aFleet([], { loading: true });
    await fleet.hub.register(aReporter("judge", { fleetQuotas: true }));
    await fleet.hub.apply(aFleetQuota("all", { nodes: 10 }));
    await fleet.hub.confirm();
    assert.deepEqual(await problemsOfAsk(fleet.hub), ["QuotaPending"]);
    await new Cluster(fleet.hub, "*", "*").report("judge", "all", 1, "VALID");
    assert.deepEqual(await problemsOfAsk(fleet.hub), []);
  });
});
