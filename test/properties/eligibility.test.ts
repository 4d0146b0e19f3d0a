import assert from "node:assert/strict";
import fc from "fast-check";
import { anAsk, aQuota } from "../support/builders.js";
import { aFleet } from "../support/fleet.js";
import { aNamespace, aProfile } from "../support/fleet-objects.js";
import { propertyOptions } from "../support/replicas.js";

const NAMES = ["eu/a", "eu/b", "eu/c", "lab/a", "lab/b", "us/a", "us/b", "us/c"];
const AMOUNTS = { "2": 2, "10": 10, "1k": 1000, "1Ki": 1024, "500m": 0.5, many: undefined };
const MINORS = { "v1.9.0": 9, "1.30.5-gke.1": 30, "v1.31.0-eks-2d": 31, latest: undefined };

const oneOf = fc.constantFrom;
const maybe = (...values) => oneOf(undefined, ...values);
const seldom = (arbitrary) =>
  fc.option(arbitrary, { nil: undefined, freq: 2 }).chain((value) => maybe(value));
const rarely = oneOf(false, false, false, false, false, true);

const fleets = fc.record({
  sets: fc.record({ eu: oneOf("prod"), lab: maybe("test", "prod"), us: maybe("prod", "test") }),
  /** The room in each real cluster, by its identity. */
  rooms: fc.array(maybe(0, 1, 3, 5), { minLength: 6, maxLength: 6 }),
  members: fc.tuple(
    ...NAMES.map((name) =>
      fc.record({
        name: fc.constant(name),
        identity: maybe(undefined, 0, 1, 2, 3, 4, 5),
        id: maybe("x", "y"),
        tier: maybe("gold", "tin"),
        gpus: maybe(...Object.keys(AMOUNTS)),
        version: maybe(...Object.keys(MINORS)),
        unhealthy: rarely,
        cordoned: rarely,
        deleting: rarely,
      }),
    ),
  ),
});

const queries = fc
  .record({
    inventory: seldom(oneOf("eu", "us")),
    set: seldom(oneOf("prod", "test")),
    tier: seldom(oneOf("gold")),
    gpus: seldom(fc.tuple(oneOf("Gt", "Ge", "Lt", "Le"), oneOf("2", "10", "1k"))),
    minor: seldom(oneOf(10, 31)),
    notCalled: seldom(oneOf("a", "b")),
    nodes: maybe(1, 3),
    requireQuota: fc.boolean(),
    includeUnhealthy: fc.boolean(),
    current: fc.subarray(NAMES, { maxLength: 2 }),
    order: fc.array(fc.tuple(oneOf("property", "room", "matching"), fc.boolean()), { maxLength: 3 }),
  })
  .map((query) =>
    query.nodes
      ? query
      : { ...query, requireQuota: false, order: query.order.filter(([by]) => by !== "room") },
  );

const defined = (object) =>
  Object.fromEntries(Object.entries(object).filter(([, value]) => value !== undefined));

async function build({ sets, rooms, members }) {
  const fleet = await aFleet([
    ...Object.entries(sets).map(([name, set]) => aNamespace(name, { set })),
    ...members.map(({ name, id, tier, gpus, version, unhealthy, cordoned, deleting }) =>
      aProfile(name, {
        labels: defined({ tier, "quorate.dev/cordoned": String(cordoned) }),
        properties: defined({ gpus, "cluster.clusterset.k8s.io": id }),
        conditions: { ControlPlaneHealthy: unhealthy ? "False" : "True" },
        version,
        deleting,
      }),
    ),
  ]);
  for (const { name, identity } of members.filter(({ identity }) => identity !== undefined))
    await fleet.watch(name, [aQuota("general", defined({ nodes: rooms[identity] }))], {
      identity: `uid-${identity}`,
    });
  return fleet;
}

function requestOf({ set, tier, gpus, minor, notCalled, nodes, order, ...rest }) {
  const orders = { property: "gpus", room: true, matching: { matchLabels: { tier: "gold" } } };
  return {
    ...rest,
    clusterSet: set,
    selector: tier && { matchLabels: { tier } },
    properties: gpus && [{ key: "gpus", operator: gpus[0], values: [gpus[1]] }],
    kubernetesVersion: minor && `>=1.${minor}`,
    expression: notCalled && `!cluster.name.endsWith('/${notCalled}')`,
    roomFor: nodes && anAsk(nodes),
    order: order.map(([by, descending]) => ({ by: { case: by, value: orders[by] }, descending })),
  };
}

/** Each eligible cluster's name and room, and the names of the other candidates. */
function model({ sets, rooms, members }, query) {
  const hub = { name: "local", identity: "hub", unhealthy: true };
  const all = [...members, hub].sort((a, b) => (a.name < b.name ? -1 : 1));
  const inventoryOf = ({ name }) => name.split("/")[0];
  const setOf = (each) => sets[inventoryOf(each)];
  const roomOf = (each) => query.nodes && rooms[each.identity];
  const isWatched = (each) => each.identity !== undefined;
  const isSame = (a, b) =>
    isWatched(a) && isWatched(b)
      ? a.identity === b.identity
      : a.id && a.id === b.id && setOf(a) && setOf(a) === setOf(b);
  const isInOtherSet = (each) =>
    isWatched(each) &&
    all.some((other) => other.identity === each.identity && setOf(other) && setOf(other) !== setOf(each));
  const compare = (a, operator, b) => ({ Gt: a > b, Ge: a >= b, Lt: a < b, Le: a <= b })[operator];

  const candidates = all
    .filter((each) => !query.inventory || inventoryOf(each) === query.inventory)
    .filter((each) => !query.set || setOf(each) === query.set);
  const passed = candidates
    .filter((each) => !each.deleting && !each.cordoned && (!each.unhealthy || query.includeUnhealthy))
    .filter((each) => !query.set || !isInOtherSet(each))
    .filter((each) => !query.tier || each.tier === query.tier)
    .filter((each) => !query.gpus || compare(AMOUNTS[each.gpus], query.gpus[0], AMOUNTS[query.gpus[1]]))
    .filter((each) => !query.minor || MINORS[each.version] >= query.minor)
    .filter((each) => !query.notCalled || !each.name.endsWith(`/${query.notCalled}`))
    .filter((each) => !query.nodes || (isWatched(each) && (roomOf(each) ?? Infinity) >= query.nodes))
    .filter((each) => !query.requireQuota || roomOf(each) !== undefined);

  const sortBy = (list, rank) => list.sort((a, b) => rank(a) - rank(b));
  const currentFirst = ({ name }) => (query.current.includes(name) ? 0 : 1);
  const offered = [];
  for (const each of sortBy(passed, currentFirst))
    if (!offered.some((other) => isSame(each, other))) offered.push(each);

  const LAST = 1e9;
  for (const [by, descending] of query.order.toReversed()) {
    sortBy(offered, (each) => {
      const rank = {
        property: AMOUNTS[each.gpus],
        room: roomOf(each) ?? LAST,
        matching: each.tier === "gold" ? 0 : 1,
      }[by];
      return rank === undefined ? LAST : descending ? -rank : rank;
    });
  }
  return {
    eligible: sortBy(offered, currentFirst).map((each) => [each.name, roomOf(each)]),
    excluded: candidates.filter((each) => !offered.includes(each)).map(({ name }) => name),
  };
}

describe("eligibility", () => {
  it("equals a plain filter and sort, and gives a reason against every other cluster", async function () {
    this.timeout(0);
    const property = async (described, asked) => {
      const { api } = await build(described);
      for (const query of asked) {
        const { eligible, excluded } = await api.listEligibleClusters({ ...requestOf(query), explain: true });
        const answer = {
          eligible: eligible.map(({ cluster, room }) => [cluster.name, room]),
          excluded: excluded.filter(({ reasons }) => reasons.length > 0).map(({ cluster }) => cluster),
        };
        assert.deepEqual(answer, model(described, query));
        assert.deepEqual((await api.listEligibleClusters(requestOf(query))).eligible, eligible);
      }
    };
    await fc.assert(
      fc.asyncProperty(fleets, fc.array(queries, { minLength: 10, maxLength: 10 }), property),
      propertyOptions(50),
    );
  });
});
