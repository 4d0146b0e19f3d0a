import assert from "node:assert/strict";
import fc from "fast-check";
import { fleetSchema } from "../../src/fleet/schema.js";
import { equal } from "../../src/model/equal.js";
import { MINUTE } from "../../src/model/limits.js";
import { aNode, aQuota } from "../support/builders.js";
import { presentState } from "../support/feed.js";
import { aFleet, follow } from "../support/fleet.js";
import {
  aCapiCluster,
  aMachine,
  aMachineDeployment,
  aMachinePool,
  aMachineSet,
  aNamespace,
  aProfile,
  aTemplate,
} from "../support/fleet-objects.js";
import { anotherReplica, propertyOptions } from "../support/replicas.js";

const NAMES = ["eu/a", "eu/b", "us/a"];
const IDENTITIES = ["x", "y"];
const IDS = ["0", "1", "2", "3"];
const CPUS = 4;

const oneOf = fc.constantFrom;
const maybe = (...values) => oneOf(undefined, ...values);
const seldom = oneOf(false, false, false, true);
const group = { cluster: maybe("a", "a", "b"), replicas: oneOf(0, 2, 5), deleting: seldom };
const shape = { cpu: CPUS };

/** Each of the hub's objects by a key: what may be said of it, and how it is built from that. */
const ON_HUB = {
  ...Object.fromEntries(
    ["eu", "us"].map((name) => [name, [{ set: maybe("p", "q") }, (it) => aNamespace(name, it)]]),
  ),
  ...Object.fromEntries(
    NAMES.map((name) => [name, [{ labels: maybe({ tier: "gold" }) }, (it) => aProfile(name, it)]]),
  ),
  capi: [{}, () => aCapiCluster("eu/a")],
  template: [{}, () => aTemplate("eu/test", shape)],
  deployment: [group, (it) => aMachineDeployment("eu/deployment", { shape, ...it })],
  set: [
    { ...group, owners: oneOf({}, { MachineDeployment: "deployment" }) },
    (it) => aMachineSet("eu/set", it),
  ],
  pool: [
    { ...group, providerIDs: fc.subarray(["p0", "p1"]) },
    (it) => aMachinePool("eu/pool", { shape, ...it }),
  ],
  ...Object.fromEntries(
    IDS.map((id) => [
      `machine-${id}`,
      [
        {
          cluster: group.cluster,
          deleting: seldom,
          providerID: maybe(id, id),
          owners: oneOf({}, { MachineSet: "set" }, { MachineSet: "set" }, { MachinePool: "pool" }),
        },
        (it) => aMachine(`eu/machine-${id}`, it),
      ],
    ]),
  ),
};

/** All that is true at one time. An object that is undefined does not exist. */
const worlds = fc.record({
  hub: fc.record(
    Object.fromEntries(
      Object.entries(ON_HUB).map(([key, [fields]]) => [
        key,
        fc.option(fc.record(fields), { nil: undefined, freq: 4 }),
      ]),
    ),
  ),
  leadsTo: fc.record(Object.fromEntries(NAMES.map((name) => [name, oneOf(...IDENTITIES)]))),
  nodes: fc.record(Object.fromEntries(IDENTITIES.map((each) => [each, fc.subarray([...IDS, "p0"])]))),
});

const listedIn = ({ hub }) => NAMES.filter((name) => hub[name] || (name === "eu/a" && hub.capi));

/** Brings the fleet to a world in single steps, in the order that `shuffle` gives them. */
async function arrive(fleet, world, shuffle) {
  const read = async (name) => {
    const identity = world.leadsTo[name];
    if (!listedIn(world).includes(name) || !(await fleet.mirror.reached(name, identity))) return;
    const member = await fleet.watch(name, [aQuota("all", { nodes: 99, cpu: 999 })], { identity });
    for (const id of [...IDS, "p0"]) {
      if (world.nodes[identity].includes(id))
        await member.apply(aNode(id, { providerID: id, capacity: shape }));
      else await member.delete("Node", id);
    }
  };
  const steps = Object.entries(ON_HUB).map(
    ([key, [, build]]) =>
      () =>
        world.hub[key] ? fleet.apply(build(world.hub[key])) : fleet.delete(build({})),
  );
  for (const step of shuffle([...steps, ...NAMES.map((name) => () => read(name))])) await step();
  // A member cannot be read before it is listed.
  for (const name of NAMES) await read(name);
}

/** Each listed name's `[used, reserved]` nodes, and each Machine's cluster. */
function recount(world) {
  const { hub, leadsTo, nodes } = world;
  const inEu = listedIn(world).filter((name) => name.startsWith("eu/"));
  const parentOf = ({ owners = {} }) =>
    hub[owners.MachineSet ?? owners.MachinePool ?? owners.MachineDeployment];
  const namedBy = (object) => object && (object.cluster ?? namedBy(parentOf(object)));
  const clusterOf = (object) =>
    namedBy(object)
      ? inEu.find((name) => name === `eu/${namedBy(object)}`)
      : inEu.length === 1
        ? inEu[0]
        : undefined;

  const machines = IDS.flatMap((id) => hub[`machine-${id}`] ?? []);
  const ofSet = machines.filter(({ owners }) => owners.MachineSet);
  const ofPool = machines.filter(({ owners }) => owners.MachinePool);
  const implied =
    ofPool.length > 0
      ? []
      : (hub.pool?.providerIDs ?? []).map((providerID) => ({ ...hub.pool, providerID, deleting: false }));
  const isSetOwned = hub.set?.owners.MachineDeployment;
  const holders = [
    [hub.deployment, isSetOwned ? ofSet : []],
    [isSetOwned ? undefined : hub.set, ofSet],
    [hub.pool, [...ofPool, ...implied]],
  ];

  const usageOf = (identity) => {
    const isHere = (object) => object && leadsTo[clusterOf(object)] === identity;
    const nodeless = [...machines, ...implied].filter(
      (each) => isHere(each) && !nodes[identity].includes(each.providerID),
    );
    const wanted = holders
      .filter(([holder]) => isHere(holder) && !holder.deleting)
      .map(([{ replicas }, own]) => Math.max(0, replicas - own.filter(({ deleting }) => !deleting).length));
    return [nodes[identity].length + nodeless.length, wanted.reduce((a, b) => a + b, 0)];
  };
  return {
    usage: listedIn(world).map((name) => [name, usageOf(leadsTo[name])]),
    machines: machines.map((each) => clusterOf(each) ?? ""),
  };
}

async function counted(fleet) {
  const { quotas } = await fleet.api.getInventory({});
  return {
    usage: quotas.map(({ cluster, usage }) => [
      cluster,
      [usage.used, usage.reserved].map(({ nodes }) => Number(nodes)),
    ]),
    machines: (await fleet.machines()).map(({ cluster }) => cluster),
  };
}

/** What the feed shows, but for what is meant to tell of the past: times, ids, changed identities and what nodes have shown. */
async function derived({ api }, isSized) {
  const picture = await presentState(api);
  const problems = (list = []) =>
    list.filter(({ reason }) => !["IdentityChanged", "SizeUnknown"].includes(reason));
  return {
    inventories: picture.all("inventory"),
    clusters: picture
      .all("cluster")
      .map((each) => ({ ...each, sync: each.sync.state, problems: problems(each.problems) })),
    machines: picture.all("machine"),
    groups: picture
      .all("machineGroup")
      .map((each) => ({ ...each, node: isSized && each.node?.capacity, problems: problems(each.problems) })),
    usage: isSized && picture.all("usage"),
  };
}

const FILTERS = [
  {},
  { inventory: "us" },
  { cluster: "eu/a" },
  { selector: { matchLabels: { tier: "gold" } } },
];

describe("the fleet, after its objects have come, changed and gone in any order", () => {
  it("equals a recount, one that had only the last of them, what its feed adds up to, and a second replica", async function () {
    this.timeout(0);
    const property = async (history, ranks, pauses) => {
      const shuffle = (steps) =>
        steps
          .map((step) => [ranks.next().value, step])
          .sort(([a], [b]) => a - b)
          .map(([, step]) => step);
      const fleet = await aFleet();
      const readers = await Promise.all(FILTERS.map((filter) => follow(fleet, filter)));
      for (const world of history) {
        if (pauses) await fleet.pass(MINUTE);
        await arrive(fleet, world, shuffle);
        assert.deepEqual(await counted(fleet), recount(world));
      }

      const [fresh, last] = [await aFleet(), history.at(-1)];
      await arrive(fresh, last, (steps) => steps);
      const isSized = last.hub.template !== undefined;
      assert.deepEqual(await derived(fleet, isSized), await derived(fresh, isSized));

      for (const [index, { picture, catchUp }] of readers.entries()) {
        await catchUp();
        assert.deepEqual(picture, await presentState(fleet.api, FILTERS[index]));
      }

      const { ledger, api } = await anotherReplica(fleet.hub);
      for (const table of fleetSchema.tables)
        assert.ok(
          equal(...[fleet.ledger, ledger].map(({ state }) => [...state.scan(table, [])])),
          table.kind,
        );
      assert.deepEqual(await presentState(api), readers[0].picture);
    };
    const histories = fc.array(worlds, { minLength: 1, maxLength: 3 });
    await fc.assert(
      fc.asyncProperty(histories, fc.infiniteStream(fc.nat()), fc.boolean(), property),
      propertyOptions(40),
    );
  });
});
