import assert from "node:assert/strict";
import { Validity } from "../../../src/gen/quorate/v1/quota_pb.js";
import { MINUTE, SECOND } from "../../../src/model/limits.js";
import { anAsk, aPolicy, aQuota, aReporter, someNodes } from "../../support/builders.js";
import { collect } from "../../support/clients.js";
import { refuses } from "../../support/cluster.js";
import { eventually } from "../../support/eventually.js";
import { aFleet } from "../../support/fleet.js";
import { aCapiCluster, aProfile } from "../../support/fleet-objects.js";

const tenNodes = aQuota("general", { nodes: 10 });

describe("a member", () => {
  it("that is not watched shows, and refuses every call about its capacity", async () => {
    const fleet = await aFleet([aProfile("eu/a")]);
    const request = { cluster: "eu/a", id: "x", autoscaler: "test", name: "general", asks: [anAsk(1)] };
    assert.equal(await fleet.sync("eu/a"), "NOT_WATCHED");
    for (const call of ["reserve", "checkCapacity", "listNodes", "listQuotas", "getQuota", "validateQuota"])
      await refuses(fleet.api[call](request), "CLUSTER_NOT_WATCHED", /have the service watch members/);
    assert.deepEqual(await fleet.excluded({ roomFor: anAsk(1) }), { "eu/a": ["NotCurrent"] });
  });

  it("is LOADING while it is tried, and NOT_WATCHED if there is nothing to try", async () => {
    const fleet = await aFleet([aProfile("eu/a")]);
    await fleet.mirror.watchMembers("all");
    assert.equal(await fleet.sync("eu/a"), "LOADING");
    await fleet.mirror.failedToReach("eu/a", {
      reason: "NoCredentials",
      message: "no Secret",
      lasting: true,
    });
    assert.deepEqual(
      [await fleet.sync("eu/a"), await fleet.problems("eu/a")],
      ["NOT_WATCHED", ["NoCredentials"]],
    );
    await fleet.watch("eu/a");
    assert.deepEqual([await fleet.sync("eu/a"), await fleet.problems("eu/a")], ["CURRENT", []]);
    await fleet.mirror.watchMembers(new Set());
    assert.equal(await fleet.sync("eu/a"), "NOT_WATCHED");
  });

  it("that goes silent has no room until it is back, and holds up no other", async () => {
    const fleet = await aFleet([aProfile("eu/a"), aProfile("eu/b")]);
    const [silent] = [await fleet.watch("eu/a"), await fleet.watch("eu/b")];
    await fleet.pass(2 * MINUTE, { unseen: [silent] });
    assert.deepEqual(await fleet.eligible({ roomFor: anAsk(1) }), ["eu/b"]);
    assert.deepEqual(await fleet.eligible(), ["eu/a", "eu/b"]);
    await fleet.pass(SECOND);
    assert.deepEqual(await fleet.eligible({ roomFor: anAsk(1) }), ["eu/a", "eu/b"]);
  });

  it("whose Machines are on the hub is confirmed only as far as the hub", async () => {
    const fleet = await aFleet([aCapiCluster("eu/capi"), aProfile("eu/plain")]);
    const [capi] = [await fleet.watch("eu/capi"), await fleet.watch("eu/plain")];
    await capi.reserve(anAsk(1), { id: "job", ttl: { seconds: 30n } });
    await fleet.pass(40 * SECOND, { unseen: [fleet.hub] });
    assert.deepEqual(await capi.slots("job"), ["OPEN", 1]);

    await fleet.pass(40 * SECOND, { unseen: [fleet.hub] });
    assert.deepEqual([await fleet.sync("eu/capi"), await fleet.sync("eu/plain")], ["STALE", "CURRENT"]);
    await refuses(capi.reserve(anAsk(1)), "CLUSTER_NOT_CURRENT", /on the hub/);
    await fleet.pass(SECOND);
    assert.deepEqual([await fleet.sync("eu/capi"), await capi.slots("job")], ["CURRENT", ["EXPIRED", 0]]);
  });

  it("grants nothing before the hub has been read through, since it may have Machines there", async () => {
    const fleet = await aFleet([aProfile("eu/a")], { loading: true });
    const member = await fleet.watch("eu/a", [tenNodes]);
    await refuses(member.reserve(anAsk(1)), "CLUSTER_NOT_CURRENT");
    await fleet.hub.confirm();
    await member.confirm();
    assert.equal(await member.granted(anAsk(1)), 1);
  });

  it("that is half read adds nothing to the lists of all clusters", async () => {
    const fleet = await aFleet([aProfile("eu/a")]);
    const member = await fleet.watch("eu/a", [tenNodes, ...someNodes(2)], { loading: true });
    const counts = async () => [
      (await fleet.api.listNodes({})).nodes.length,
      (await fleet.api.listQuotas({})).quotas.length,
      (await fleet.api.getInventory({})).quotas.length,
      (await fleet.eligible({ expression: "'nodes' in cluster.capacity" })).length,
    ];
    assert.deepEqual(await counts(), [0, 0, 0, 0]);
    await member.confirm();
    assert.deepEqual(await counts(), [2, 1, 1, 1]);
  });
});

describe("a validator for eu/*", () => {
  const cancels = [];
  after(() => cancels.forEach((cancel) => cancel()));

  const reviewsOf = (fleet, cluster) => {
    const { messages, cancel } = collect((options) =>
      fleet.api.watchReviews({ cluster, validator: "v" }, options),
    );
    cancels.push(cancel);
    const names = () => messages.flatMap(({ review }) => review?.cluster ?? []);
    return (...expected) => eventually(() => assert.deepEqual(names(), expected));
  };

  it("judges a new member's quotas from its first listing, and no other inventory's", async () => {
    const fleet = await aFleet();
    await fleet.hub.register(aPolicy("v", { allowedResources: ["cpu"] }, { cluster: "eu/*" }));
    await fleet.apply(aProfile("eu/a"), aProfile("us/a"));
    const [eu, us] = [await fleet.watch("eu/a", [tenNodes]), await fleet.watch("us/a", [tenNodes])];
    assert.deepEqual(await eu.standing("general"), ["INVALID", undefined]);
    assert.deepEqual(await us.standing("general"), ["VALID", 1]);
  });

  it("that reports is awaited before a new member has room", async () => {
    const fleet = await aFleet([aProfile("eu/a")]);
    await fleet.hub.register(aReporter("v", { cluster: "eu/*" }));
    const hasReviewed = reviewsOf(fleet, "eu/*");
    const member = await fleet.watch("eu/a", [tenNodes]);
    await hasReviewed("eu/a");
    await refuses(member.reserve(anAsk(1)), "QUOTA_PENDING");
    assert.deepEqual(await fleet.excluded({ roomFor: anAsk(1) }), { "eu/a": ["QuotaPending"] });

    await member.report("v", "general", 1, "VALID");
    assert.equal(await member.room(anAsk(1)), 10);
  });

  it("and its namesake for us/* each judge a cluster that is in both, under their own name for it", async () => {
    const fleet = await aFleet([aProfile("eu/a"), aProfile("us/b")]);
    for (const cluster of ["eu/*", "us/*"]) await fleet.hub.register(aReporter("v", { cluster }));
    const eu = await fleet.watch("eu/a", [], { identity: "same" });
    const us = await fleet.watch("us/b", [tenNodes], { identity: "same" });
    await reviewsOf(fleet, "eu/*")("eu/a");
    await reviewsOf(fleet, "us/*")("us/b");

    assert.equal((await eu.report("v", "general", 1, "VALID")).generation.validity, Validity.PENDING);
    await us.report("v", "general", 1, "INVALID");
    assert.deepEqual(await eu.standing("general"), ["INVALID", undefined]);
    await fleet.delete(aProfile("us/b"));
    assert.deepEqual(await eu.standing("general"), ["VALID", 1]);
  });

  it("is asked again when the name that it was asked under is gone", async () => {
    const fleet = await aFleet([aProfile("eu/a"), aProfile("eu/b")]);
    await fleet.hub.register(aReporter("v", { cluster: "eu/*" }));
    for (const name of ["eu/a", "eu/b"]) await fleet.watch(name, [tenNodes], { identity: "same" });
    const hasReviewed = reviewsOf(fleet, "eu/*");
    await hasReviewed("eu/a");
    await fleet.delete(aProfile("eu/a"));
    await hasReviewed("eu/a", "eu/b");
  });
});
