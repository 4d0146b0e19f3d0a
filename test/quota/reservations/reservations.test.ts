import assert from "node:assert/strict";
import { ReservationState } from "../../../src/gen/quorate/v1/capacity_pb.js";
import { SyncState } from "../../../src/gen/quorate/v1/inventory_pb.js";
import { HOUR, MINUTE, SECOND } from "../../../src/model/limits.js";
import { anAsk, aNode, aQuota, someNodes, ZONE } from "../../support/builders.js";
import { aCluster, refuses } from "../../support/cluster.js";

const TEN = aQuota("all", { nodes: 10 });
const inTheWay = ({ shortfalls }) =>
  shortfalls.map((s) => `${s.quota} ${s.resource}: ${s.needed} of ${s.headroom}`);

describe("Reserve", () => {
  it("grants exactly 2 of 7 four-CPU nodes when 600 of 608 CPUs are used", async () => {
    const cluster = await aCluster([aQuota("all", { cpu: 608 }), ...someNodes(150)]);
    const { granted, allowances } = await cluster.reserve(anAsk(7, { minCount: 1 }));

    assert.deepEqual(
      [granted, allowances[0].count, inTheWay(allowances[0])],
      [true, 2, ["all cpu: 28 of 8"]],
    );
    assert.deepEqual(await cluster.usage("all", "cpu"), [600, 8]);
  });

  it("fits every minimum first, and then gives more in order", async () => {
    const cluster = await aCluster([TEN]);
    const asks = [anAsk(9, { minCount: 1 }), anAsk(9, { minCount: 0 }), anAsk(3)];
    assert.deepEqual(await cluster.granted(asks), [7, 0, 3]);
  });

  it("denies all asks or none, lists every limit in the way, and does not use up the id", async () => {
    const cluster = await aCluster([TEN, aQuota("zone", { cpu: 8, nodes: 2 }, { select: { [ZONE]: "a" } })]);
    const denial = await cluster.reserve([anAsk(6, { labels: { [ZONE]: "a" } }), anAsk(6)], { id: "x" });

    assert.deepEqual(
      [denial.granted, denial.reservation, denial.allowances.map(({ count }) => count)],
      [false, undefined, [0, 0]],
    );
    assert.deepEqual(denial.allowances.map(inTheWay), [
      ["zone cpu: 24 of 8", "zone nodes: 6 of 2"],
      ["all nodes: 6 of 4"],
    ]);
    assert.equal(await cluster.granted(anAsk(10), { id: "x" }), 10);
  });

  it("keeps its answer small when 1,000 asks each run into 50 quotas", async () => {
    const cluster = await aCluster(
      Array.from({ length: 50 }, (_, index) => aQuota(`q${index}`, { nodes: 0 })),
    );
    const { allowances } = await cluster.reserve(Array(1000).fill(anAsk(1)));
    assert.deepEqual(
      allowances.map(({ shortfalls }) => shortfalls.length),
      [...Array(20).fill(50), ...Array(980).fill(1)],
    );
  });

  it("refuses asks that would be too large to send back", async () => {
    const labels = Object.fromEntries(
      Array.from({ length: 40 }, (_, index) => [`key-${index}`, "v".repeat(63)]),
    );
    await refuses(
      (await aCluster()).reserve(Array(1000).fill(anAsk(1, { labels }))),
      "LIMIT_EXCEEDED",
      /bytes/,
    );
  });

  it("holds a slot against every quota that may select it, also one made later", async () => {
    const cluster = await aCluster();
    await cluster.reserve(anAsk(2, { undecided: { [ZONE]: ["a", "b"] } }));
    await cluster.apply(
      ...["a", "b", "c"].map((zone) => aQuota(zone, { nodes: 5 }, { select: { [ZONE]: zone } })),
    );
    assert.deepEqual(await Promise.all(["a", "b", "c"].map((zone) => cluster.usage(zone))), [
      [0, 2],
      [0, 2],
      [0, 0],
    ]);
  });

  it("gives a retry the first grant, and holds nothing more", async () => {
    const cluster = await aCluster([aQuota("all", { cpu: 10 })]);
    const first = await cluster.reserve(anAsk(7, { minCount: 1 }), { id: "x" });
    assert.deepEqual(
      await cluster.reserve(anAsk(7, { minCount: 1, capacity: { cpu: "4000m" } }), { id: "x" }),
      first,
    );
  });

  it("does not let two autoscalers that pick the same id share a grant", async () => {
    const cluster = await aCluster([TEN]);
    const request = { cluster: "local", id: "scale-up-1", autoscaler: "karpenter", asks: [anAsk(1)] };
    await cluster.api.reserve(request);

    await refuses(
      cluster.api.reserve({ ...request, autoscaler: "cluster-autoscaler" }),
      "RESERVATION_ID_TAKEN",
    );
    await refuses(cluster.as("somebody").reserve(request), "RESERVATION_ID_TAKEN");
    await refuses(cluster.api.reserve({ ...request, asks: [anAsk(2)] }), "RESERVATION_ID_TAKEN");
    assert.deepEqual(await cluster.usage("all"), [0, 1]);
  });

  it("holds nothing in a dry run, but records its denial", async () => {
    const cluster = await aCluster([TEN]);
    const { granted, reservation } = await cluster.reserve(anAsk(11, { minCount: 1 }), {
      dryRun: true,
      id: "",
    });
    assert.deepEqual([granted, reservation, await cluster.usage("all")], [true, undefined, [0, 0]]);
    assert.deepEqual(
      (await cluster.api.listDenials({})).denials.map(({ dryRun }) => dryRun),
      [true],
    );
  });

  it("keeps the latest denial of each group for a day, and rewrites it at most every 10 seconds", async () => {
    const cluster = await aCluster([TEN]);
    const asked = async () => (await cluster.api.listDenials({})).denials.map(({ asks }) => asks[0].count);
    await cluster.reserve(anAsk(11), { group: "a" });
    await cluster.pass(9 * SECOND);
    await cluster.reserve(anAsk(12), { group: "a" });
    await cluster.reserve(anAsk(13), { group: "b" });
    assert.deepEqual(await asked(), [11, 13]);

    await cluster.pass(SECOND);
    await cluster.reserve(anAsk(14), { group: "a" });
    await cluster.pass(24 * HOUR - 1);
    assert.deepEqual(await asked(), [14]);
  });
});

describe("CheckCapacity", () => {
  it("judges each ask on its own, and gives 0 below its minimum", async () => {
    const cluster = await aCluster([TEN]);
    const asks = [anAsk(8), anAsk(8), anAsk(11), anAsk(11, { minCount: 1 })];
    const { allowances } = await cluster.api.checkCapacity({ cluster: "local", asks });
    assert.deepEqual(
      allowances.map(({ count }) => count),
      [8, 8, 0, 10],
    );
  });
});

describe("a cluster that is not current", () => {
  it("grants nothing right after the start, before its nodes are listed", async () => {
    const cluster = await aCluster([TEN], { loading: true });
    await refuses(cluster.reserve(anAsk(1)), "CLUSTER_NOT_CURRENT", /LOADING/);
    await refuses(cluster.room(anAsk(1)), "CLUSTER_NOT_CURRENT");
    await refuses(cluster.nodes(), "CLUSTER_NOT_CURRENT");
    await refuses(cluster.api.listQuotas({}), "CLUSTER_NOT_CURRENT");
  });

  it("goes stale by the clock alone, with no source or timer to say so", async () => {
    const cluster = await aCluster([TEN]);
    cluster.clock.time += MINUTE;
    assert.equal(await cluster.room(anAsk(1)), 10);
    cluster.clock.time += 1;
    await refuses(cluster.reserve(anAsk(1)), "CLUSTER_NOT_CURRENT", /STALE/);
    assert.equal((await cluster.api.getCluster({ cluster: "local" })).cluster.sync.state, SyncState.STALE);

    await cluster.confirm();
    assert.equal(await cluster.granted(anAsk(1)), 1);
  });

  it("is stale at once when its source's error is permanent, and says why", async () => {
    const cluster = await aCluster([TEN]);
    await cluster.mirror.reportError({ message: "allow list on nodes", permanent: true });
    await refuses(cluster.reserve(anAsk(1)), "CLUSTER_NOT_CURRENT", /allow list on nodes/);
  });
});

describe("the end of a reservation", () => {
  const renew = (api, seconds) => api.renewReservation({ cluster: "local", id: "x", ttl: { seconds } });

  it("comes after its ttl, but only once the cluster is confirmed past it", async () => {
    const cluster = await aCluster([TEN]);
    await cluster.reserve(anAsk(3), { id: "x" });
    await cluster.pass(20 * MINUTE - 1);
    await cluster.pass(HOUR, { unseen: true });
    assert.deepEqual(await cluster.slots("x"), ["OPEN", 3]);

    await cluster.apply(aNode("came-unseen"));
    await cluster.pass(0);
    assert.deepEqual(
      [await cluster.slots("x"), await cluster.usage("all")],
      [
        ["EXPIRED", 0],
        [1, 0],
      ],
    );
  });

  it("is put off by a renewal, and never brought forward", async () => {
    const cluster = await aCluster([TEN]);
    await cluster.reserve(anAsk(3), { id: "x", ttl: { seconds: 60n } });
    await renew(cluster.api, 120n);
    await renew(cluster.api, 1n);
    await cluster.pass(119 * SECOND);
    assert.deepEqual(await cluster.slots("x"), ["OPEN", 3]);
    await cluster.pass(SECOND);
    await refuses(renew(cluster.api, 60n), "RESERVATION_ENDED", /EXPIRED/);
  });

  it("comes with a release, in part or whole, and is remembered for an hour", async () => {
    const cluster = await aCluster([TEN]);
    const asks = [anAsk(3), anAsk(2)];
    await cluster.reserve(asks, { id: "x" });
    await cluster.release("x", [1, 5]);
    assert.deepEqual(
      [await cluster.slots("x"), await cluster.usage("all")],
      [
        ["OPEN", 1, 2],
        [0, 3],
      ],
    );
    await refuses(cluster.release("x", [1]), "INVALID_FIELD", /keep_open/);

    await cluster.release("x");
    await cluster.pass(HOUR - 1);
    const again = await cluster.reserve(asks, { id: "x" });
    assert.deepEqual([again.granted, again.reservation.state], [false, ReservationState.RELEASED]);
    await cluster.pass(1);
    await refuses(cluster.release("x"), "RESERVATION_NOT_FOUND");
  });

  it("is for its owner or an administrator to bring about", async () => {
    const cluster = await aCluster([TEN]);
    await cluster.as("ours").reserve({ cluster: "local", id: "x", asks: [anAsk(1)] });
    await refuses(renew(cluster.as("theirs"), 60n), "NOT_OWNER");
    await refuses(cluster.as("theirs").releaseReservation({ cluster: "local", id: "x" }), "NOT_OWNER");
    await renew(cluster.as("ours"), 60n);
    await cluster.release("x");
    assert.deepEqual(await cluster.slots("x"), ["RELEASED", 0]);
  });
});
