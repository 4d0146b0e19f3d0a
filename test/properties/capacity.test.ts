import assert from "node:assert/strict";
import fc from "fast-check";
import { ChangeType, Kind } from "../../src/gen/quorate/v1/feed_pb.js";
import { MINUTE } from "../../src/model/limits.js";
import { TYPE } from "../support/builders.js";
import { aCluster } from "../support/cluster.js";
import { Picture, presentState, readFeed } from "../support/feed.js";
import { anotherReplica, propertyOptions, SET_UPS } from "../support/replicas.js";
import { ask, node, quota, rounds, selector } from "./events.js";
import { costOf, machinesAmong, mayMatch, recount, stated } from "./model.js";

const EXPECTED = ["RESERVATION_ID_TAKEN", "RESERVATION_NOT_FOUND", "CLUSTER_NOT_CURRENT", "INVALID_FIELD"];

/** Plays the events, with calls spread over the replicas. Gives the objects that are left, and the grants. */
async function play({ cluster, replicas }, allRounds) {
  const objects = new Map();
  const grants = [];
  let turn = 0;
  const happen = async ({ apply, gone, reserve, release, minutes }) => {
    const { api } = replicas[turn++ % replicas.length];
    if (minutes) return cluster.pass(minutes * MINUTE);
    if (release) return api.releaseReservation({ cluster: "local", ...release });
    if (reserve) return grants.push((await api.reserve({ cluster: "local", ...reserve })).reservation);
    if (gone) return objects.delete(gone.name) && cluster.delete(gone.kind, gone.name);
    objects.set(apply.metadata.name, apply);
    return cluster.apply(apply);
  };
  for (const round of allRounds) {
    await Promise.all(
      round.map((event) => happen(event).catch((error) => assert.ok(EXPECTED.includes(error.reason), error))),
    );
  }
  return { objects: [...objects.values()], grants: grants.filter(Boolean) };
}

function feedToHead(api, request, head) {
  return readFeed(api, request, ({ cursor }) => cursor === head);
}

/** A change to the cluster, which every filter here lets through, so that a reader knows when it has all. */
async function markHead(cluster) {
  await cluster.mirror.reportError({ message: "the end", permanent: false });
  return (await cluster.api.listQuotas({})).cursor;
}

/** No line that a grant adds to may end up further over its limit than `allowed` says. */
function assertNoOvershoot(before, after, allowed) {
  for (const [name, lines] of Object.entries(after)) {
    for (const [resource, { limit, used, reserved }] of Object.entries(lines)) {
      const was = before[name][resource];
      if (reserved > was.reserved)
        assert.ok(used + reserved <= limit + allowed(resource), `${name} ${resource} overshoots`);
    }
  }
}

for (const [name, setUp] of Object.entries(SET_UPS)) {
  describe(`whatever happens to a cluster, on ${name}`, function () {
    this.timeout(0);

    it("usage equals a recount after every commit, no grant overshoots, and the feed rebuilds the state", async () => {
      let limited = 0;
      const property = async (allRounds, maxSurge, seed) => {
        const world = await setUp(seed, { maxSurge });
        const { cluster } = world;
        const [start] = await readFeed(cluster.api, {});
        const { objects, grants } = await play(world, allRounds);
        const head = await markHead(cluster);

        const picture = new Picture().apply(start.changes);
        const added = [];
        for (const { changes } of await feedToHead(
          world.replicas.at(-1).api,
          { cursor: start.cursor },
          head,
        )) {
          const before = recount(picture);
          const after = recount(picture.apply(changes));
          assert.deepEqual(stated(picture), after);
          const grant = changes.find(
            ({ type, object }) => type === ChangeType.ADDED && object.case === "reservation",
          );
          if (grant) assertNoOvershoot(before, after, (resource) => maxSurge * (resource === "cpu" ? 4 : 1));
          if (grant) added.push(grant.object.value.id);
          if (changes.some(({ object }) => object.case === "denial")) limited++;
        }

        for (const { id } of grants) assert.ok(added.includes(id), `the grant ${id} is lost`);
        assert.equal(
          picture.all("node").length,
          machinesAmong(objects.filter(({ kind }) => kind !== "CapacityQuota")),
        );
        assert.deepEqual(picture.objects, (await presentState((await anotherReplica(cluster)).api)).objects);
      };
      await fc.assert(
        fc.asyncProperty(rounds, fc.constantFrom(0, 0, 1), fc.nat(), property),
        propertyOptions(100),
      );
      assert.ok(limited > 20, "the events should run into limits");
    });

    it("a filtered feed resumes on a fresh ledger from any of its cursors", async () => {
      // A cluster has no labels, so the selector must pass those for the head's mark to show.
      const lenient = selector.filter((each) => mayMatch(each, {}));
      const kinds = fc
        .subarray([Kind.NODE, Kind.QUOTA, Kind.USAGE, Kind.RESERVATION])
        .map((all) => [Kind.CLUSTER, ...all]);
      const property = async (allRounds, filter, cut, seed) => {
        const world = await setUp(seed);
        const [start] = await readFeed(world.cluster.api, filter);
        await play(world, allRounds);
        const head = await markHead(world.cluster);
        const whole = await feedToHead(world.cluster.api, { ...filter, cursor: start.cursor }, head);

        const fresh = await anotherReplica(world.cluster);
        const at = cut % whole.length;
        const [, ...resumed] = await feedToHead(fresh.api, { ...filter, cursor: whole[at].cursor }, head);
        assert.deepEqual(resumed, whole.slice(at + 1));
        const rebuilt = new Picture().apply([start, ...whole].flatMap(({ changes }) => changes));
        assert.deepEqual(rebuilt.objects, (await presentState(fresh.api, filter)).objects);
      };
      const filters = fc.record({ kinds, selector: lenient });
      await fc.assert(fc.asyncProperty(rounds, filters, fc.nat(), fc.nat(), property), propertyOptions(40));
    });
  });
}

describe("a grant", () => {
  it("is as large as the model says fits: never more, and never less", async function () {
    this.timeout(0);
    const property = async (objects, asks) => {
      const cluster = await aCluster(objects);
      for (const each of asks) {
        const picture = await presentState(cluster.api);
        const fits = Object.entries(recount(picture)).flatMap(([name, lines]) => {
          const { spec } = picture.all("quota").find((found) => found.name === name).enforced;
          return Object.entries(mayMatch(spec.selector, each.node) ? lines : {})
            .filter(([resource]) => costOf(each.node, resource) > 0)
            .map(([resource, { limit, used, reserved }]) =>
              Math.floor((limit - used - reserved) / costOf(each.node, resource)),
            );
        });
        const most = Math.min(each.count, ...fits);
        assert.equal(await cluster.granted(each), most < each.minCount ? 0 : most);
      }
    };
    const objects = fc.array(fc.oneof(quota, node), { minLength: 3 });
    // This model knows no instance types. The simulator covers asks that get their size from one.
    const untyped = ask.filter((each) => !(TYPE in each.node.labels));
    await fc.assert(
      fc.asyncProperty(objects, fc.array(untyped, { minLength: 3 }), property),
      propertyOptions(100),
    );
  });

  it("stays within every limit when it takes claimable slots over", async function () {
    this.timeout(0);
    const property = async (quotas, requests) => {
      const cluster = await aCluster(quotas);
      for (const { asks, claimable } of requests) {
        await cluster.reserve(asks, { claimable });
        const lines = Object.values(recount(await presentState(cluster.api))).flatMap(Object.values);
        assert.deepEqual(
          lines.filter(({ limit, reserved }) => reserved > limit),
          [],
        );
      }
    };
    // Without labels, nearly every ask may claim.
    const bare = ask.map((each) => ({ ...each, node: { capacity: each.node.capacity } }));
    const requests = fc.array(
      fc.record({ asks: fc.array(bare, { minLength: 1, maxLength: 2 }), claimable: fc.boolean() }),
      { minLength: 6 },
    );
    await fc.assert(
      fc.asyncProperty(fc.array(quota, { minLength: 1, maxLength: 2 }), requests, property),
      propertyOptions(200),
    );
  });
});
