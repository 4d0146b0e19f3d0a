// One suite, through both transports.
import assert from "node:assert/strict";
import { Health, SyncState } from "../../src/gen/quorate/v1/inventory_pb.js";
import { Validity } from "../../src/gen/quorate/v1/quota_pb.js";
import { anAsk, aNode, aQuota, aReporter, someNodes } from "../support/builders.js";
import { collect, connectTo, refused, TRANSPORTS } from "../support/clients.js";
import { aCluster } from "../support/cluster.js";
import { eventually } from "../support/eventually.js";
import { summary } from "../support/feed.js";
import { listening } from "../support/listening.js";

const many = (count, value) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`k${index}`, value]));

for (const transport of TRANSPORTS) {
  describe(`the API over ${transport}`, () => {
    let cluster, server, client;
    beforeEach(async () => {
      cluster = await aCluster([
        aQuota("all", { nodes: 10, memory: "1Ti" }),
        ...someNodes(4, { capacity: { memory: "64Gi" } }),
      ]);
      server = await listening(cluster);
      client = connectTo(server.addresses, transport);
    });
    afterEach(() => (client.disconnect(), server.stop()));

    const reserve = (more) =>
      client.capacity.reserve({ cluster: "local", id: "x", asks: [anAsk(1)], ...more });

    it("gives 100 callers at once exactly the 6 nodes that are left", async () => {
      const answers = await Promise.all(
        Array.from({ length: 100 }, (_, index) => reserve({ id: `r${index}` })),
      );
      assert.equal(answers.filter(({ granted }) => granted).length, 6);
    });

    it("takes a reservation through its life, with the feed following", async () => {
      const feed = collect((options) => client.feed.watch({ changesOnly: true }, options));
      await eventually(() => assert.equal(feed.messages.length, 1));
      const { reservation, cursor } = await reserve({ ttl: { seconds: 60n } });
      const renewed = await client.capacity.renewReservation({ cluster: "local", id: "x" });
      assert.equal(renewed.reservation.expireTime.seconds - reservation.createTime.seconds, 1200n);
      assert.equal((await client.capacity.listReservations({ atLeast: cursor })).reservations.length, 1);
      const get = (id) => client.capacity.getReservation({ cluster: "local", id, atLeast: renewed.cursor });
      assert.deepEqual((await get("x")).reservation, renewed.reservation);
      await refused(get("y"), "NotFound", "RESERVATION_NOT_FOUND");
      await refused(get(""), "InvalidArgument", "INVALID_FIELD");
      await client.capacity.releaseReservation({ cluster: "local", id: "x" });

      await eventually(() =>
        assert.deepEqual(
          feed.messages.flatMap(({ changes }) => changes.map(summary)),
          [
            "ADDED reservation x",
            "MODIFIED usage all",
            "MODIFIED reservation x",
            "MODIFIED reservation x",
            "MODIFIED usage all",
          ],
        ),
      );
    });

    it("lets a reporting validator judge an edit", async () => {
      await client.validator.registerValidator({ validator: aReporter("a") });
      const reviews = collect((options) =>
        client.validator.watchReviews({ cluster: "*", validator: "a" }, options),
      );
      await cluster.apply(aQuota("all", { nodes: 20 }));
      const { spec, $typeName, ...review } = await eventually(
        () => reviews.messages.find((each) => each.review?.generation === 2n).review,
      );
      assert.deepEqual(spec.limits.resources, { nodes: "20" });

      const waiting = client.quota.validateQuota({ cluster: "local", name: "all", wait: { seconds: 30n } });
      await client.validator.reportVerdict({ ...review, validator: "a", validity: Validity.VALID });
      assert.equal((await waiting).enforced.number, 2n);
      await client.validator.unregisterValidator({ cluster: "*", name: "a" });
      await refused(reviews.ended, "NotFound", "VALIDATOR_NOT_FOUND");
    });

    it("shows the local cluster, its capacity and its quotas", async () => {
      const { clusters, quotas, totalCapacity } = await client.inventory.getInventory({});
      assert.deepEqual(
        [clusters.map(({ name }) => name), totalCapacity],
        [["local"], { nodes: "4", memory: "256Gi" }],
      );
      assert.deepEqual(quotas[0].usage.headroom, { nodes: "6", memory: "768Gi" });
      const { cluster: local } = await client.inventory.getCluster({ cluster: "local" });
      assert.deepEqual(
        [local.sync.state, local.health, local.capacity],
        [SyncState.CURRENT, Health.UNKNOWN, totalCapacity],
      );
      assert.deepEqual((await client.inventory.getInventory({ inventory: "eu" })).clusters, []);
    });

    it("lists in pages that all carry the first one's cursor", async () => {
      const first = await client.inventory.listNodes({ pageSize: 3 });
      await cluster.apply(aNode("z", { labels: { late: "yes" } }));
      const second = await client.inventory.listNodes({ pageSize: 3, pageToken: first.nextPageToken });

      assert.deepEqual(
        [...first.nodes, ...second.nodes].map(({ name }) => name),
        ["node-0", "node-1", "node-2", "node-3", "z"],
      );
      assert.deepEqual([second.cursor, second.nextPageToken], [first.cursor, ""]);
      assert.equal(
        (await client.inventory.listNodes({ selector: { matchLabels: { late: "yes" } } })).nodes.length,
        1,
      );
      await refused(
        client.quota.listQuotas({ pageToken: first.nextPageToken }),
        "InvalidArgument",
        "INVALID_FIELD",
        /page_token/,
      );
    });

    it("cuts a page short to stay under 4 MiB", async () => {
      await cluster.apply(...someNodes(300, { labels: many(250, "v".repeat(63)) }, "wide"));
      const { nodes, nextPageToken } = await client.inventory.listNodes({});
      assert.ok(nodes.length > 100 && nodes.length < 240 && nextPageToken !== "");
    });

    for (const [request, complaint] of [
      [{ cluster: "" }, /^cluster: is required/],
      [{ cluster: "a/b/c" }, /^cluster: "a\/b\/c"/],
      [{ id: "" }, /^id: is required/],
      [{ id: "not a label" }, /^id: "not a label"/],
      [{ asks: [] }, /^asks:/],
      [{ asks: [{ count: 1 }] }, /^asks\[0\].node: is required/],
      [{ asks: [anAsk(0)] }, /^asks\[0\].count/],
      [{ asks: [anAsk(1, { minCount: 2 })] }, /^asks\[0\].min_count/],
      [
        { asks: [anAsk(1, { capacity: { memory: "16GB" } })] },
        /capacity.memory: "16GB" is not a quantity; use "16G" or "16Gi"/,
      ],
      [{ asks: [anAsk(1, { capacity: { cpu: -4 } })] }, /capacity.cpu: must not be negative/],
      [{ asks: [anAsk(1, { capacity: { nodes: 0 } })] }, /capacity.nodes/],
      [{ asks: [anAsk(1, { labels: { a: "\u001b[2J" } })] }, /"\\u001b\[2J"/],
      [{ asks: [anAsk(1, { labels: { a: "b" }, undecided: { a: [] } })] }, /given twice/],
      [{ ttl: { seconds: -1n } }, /^ttl: must not be negative/],
      [{ ttl: {} }, /^ttl: must be more than zero/],
    ]) {
      it(`refuses bad input, and changes nothing: ${complaint}`, async () => {
        const { state } = cluster.ledger;
        await refused(reserve(request), "InvalidArgument", "INVALID_FIELD", complaint);
        assert.equal(cluster.ledger.state, state);
      });
    }

    for (const [what, limit, call] of [
      ["asks", 1000, (n) => reserve({ asks: Array(n).fill(anAsk(1)) })],
      ["nodes in an ask", 100_000, (n) => reserve({ asks: [anAsk(n)] })],
      ["labels", 256, (n) => reserve({ asks: [anAsk(1, { labels: many(n, "v") })] })],
      ["resources", 256, (n) => reserve({ asks: [anAsk(1, { capacity: many(n, 1) })] })],
      ["seconds of ttl", 86_400, (n) => reserve({ ttl: { seconds: BigInt(n) } })],
      [
        "seconds of wait",
        60,
        (n) => client.quota.validateQuota({ cluster: "local", name: "all", wait: { seconds: BigInt(n) } }),
      ],
      ["items in a page", 5000, (n) => client.quota.listQuotas({ pageSize: n })],
    ]) {
      it(`takes ${limit} ${what}, and names the limit at one more`, async () => {
        await refused(call(limit + 1), "InvalidArgument", "LIMIT_EXCEEDED", new RegExp(`limit of ${limit}$`));
        assert.ok((await call(limit)).cursor);
      });
    }

    it("refuses a request of over 4 MiB", async () => {
      await refused(
        reserve({ group: "x".repeat(4 * 1024 * 1024) }),
        "ResourceExhausted",
        undefined,
        /41943\d\d/,
      );
    });

    it("gives each refusal its code and a stable reason", async () => {
      await reserve();
      await refused(reserve({ autoscaler: "other" }), "AlreadyExists", "RESERVATION_ID_TAKEN");
      await refused(reserve({ cluster: "eu/prod" }), "NotFound", "CLUSTER_NOT_FOUND");
      await refused(
        client.quota.getQuota({ cluster: "local", name: "🙂".repeat(9000) }),
        "NotFound",
        "QUOTA_NOT_FOUND",
      );
      await refused(
        client.quota.listQuotas({ atLeast: `0-9-${"0".repeat(24)}` }),
        "OutOfRange",
        "CURSOR_OUT_OF_RANGE",
      );
      cluster.clock.time += 61_000;
      await refused(reserve({ id: "y" }), "Unavailable", "CLUSTER_NOT_CURRENT");
    });

    it("ends streams with UNAVAILABLE when it stops, so that readers resume elsewhere", async () => {
      const feed = collect((options) => client.feed.watch({}, options));
      await eventually(() => assert.equal(feed.messages.length, 1));
      await server.stop();
      await refused(feed.ended, "Unavailable", "SHUTTING_DOWN");
    });
  });
}
