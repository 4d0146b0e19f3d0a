import assert from "node:assert/strict";
import fc from "fast-check";
import { ChangeType, Kind } from "../../src/gen/quorate/v1/feed_pb.js";
import { formatCursor } from "../../src/ledger/cursor.js";
import { MINUTE } from "../../src/model/limits.js";
import { aFleetQuota, aNode } from "../support/builders.js";
import { Picture, presentState, readFeed } from "../support/feed.js";
import { aProfile } from "../support/fleet-objects.js";
import { aFleetWith, asTenant } from "../support/fleet-quotas.js";
import { propertyOptions } from "../support/replicas.js";

const kinds = [Kind.FLEET_QUOTA, Kind.FLEET_USAGE, Kind.CLUSTER_USAGE];
const quotaName = fc.constantFrom("x", "y");
const clusters = fc.constantFrom(
  undefined,
  { inventories: ["eu"] },
  { inventories: ["us"] },
  { selector: { matchLabels: { env: "prod" } } },
);

let nodeCount = 0;
const grow = ({ usA }) => usA.apply(aNode(`node-${nodeCount++}`));

/** "eu/alias" is a second name of us/a, by which the tenant comes to see a cluster that is covered already. */
const step = fc.oneof(
  fc.tuple(quotaName, fc.integer({ min: -1, max: 3 }), clusters).map(
    ([name, nodes, clusters]) =>
      ({ hub }) =>
        hub.apply(aFleetQuota(name, { nodes }, { clusters })),
  ),
  fc.tuple(fc.constantFrom("eu/a", "us/a"), fc.constantFrom("prod", "test")).map(
    ([name, env]) =>
      ({ fleet }) =>
        fleet.apply(aProfile(name, { labels: { env } })),
  ),
  fc.constant(grow),
  fc.constantFrom(
    ({ hub }) => hub.delete("FleetQuota", "x"),
    ({ fleet }) => fleet.delete(aProfile("eu/a")),
    ({ fleet }) => fleet.pass(2 * MINUTE),
  ),
  fc.constantFrom(
    ({ fleet }) => fleet.delete(aProfile("eu/alias")),
    async ({ fleet }) => {
      await fleet.apply(aProfile("eu/alias"));
      await fleet.watch("eu/alias", [], { identity: "uid-of-us-a" });
    },
  ),
);

describe("the feed of FleetQuotas", () => {
  it("leads from every earlier state to the present, also for a tenant that they come to cover or cease to", async function () {
    this.timeout(0);
    const seen = { [ChangeType.ADDED]: 0, [ChangeType.MODIFIED]: 0, [ChangeType.DELETED]: 0 };
    const property = async (steps) => {
      const world = await aFleetWith([aFleetQuota("x", { nodes: 3 }, { clusters: { inventories: ["us"] } })]);
      const { fleet, hub } = world;
      const readers = [fleet.api, asTenant(fleet, "eu")];
      const starts = [];
      for (const each of steps) {
        for (const api of readers) starts.push({ api, messages: await readFeed(api, { kinds }) });
        await each(world);
      }
      // Every reader hears of this one, and so can tell that it has caught up.
      await hub.apply(aFleetQuota("last", { nodes: 1 }));
      const end = formatCursor(fleet.ledger.state.cursor);

      for (const { api, messages } of starts) {
        const later = await readFeed(
          api,
          { kinds, cursor: messages.at(-1).cursor },
          ({ cursor }) => cursor === end,
        );
        const picture = new Picture().apply([...messages, ...later].flatMap(({ changes }) => changes));
        assert.deepEqual(picture.objects, (await presentState(api, { kinds })).objects);
        for (const { type, object } of api === fleet.api ? [] : later.flatMap(({ changes }) => changes))
          if (object.case === "fleetUsage" && object.value.quota !== "last") seen[type]++;
      }
      for (const api of readers) {
        const { quotas } = await api.listQuotas({ cluster: "*" });
        const fed = (await presentState(api, { kinds })).all("fleetQuota");
        assert.deepEqual(
          fed.map(({ name }) => name),
          quotas.map(({ name }) => name),
        );
      }
    };
    await fc.assert(
      fc.asyncProperty(fc.array(step, { minLength: 6, maxLength: 10 }), property),
      propertyOptions(25),
    );
    for (const [type, count] of Object.entries(seen))
      assert.ok(count >= 5, `only ${count} of ${ChangeType[type]}`);
  });
});
