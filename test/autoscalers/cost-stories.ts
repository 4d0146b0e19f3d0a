// Karpenter under a limit on cost, with the types and prices that its kwok provider has built in.
import assert from "node:assert/strict";
import { COST } from "../support/prices.js";
import { CAPACITY_TYPE, PRICE, requirementsOn } from "../support/stand-ins/karpenter.js";
import { fits } from "../support/stand-ins/packing.js";
import { sizeOf } from "./harness/instance-types.js";
import { BUILT_IN_TYPES, PRICE_LIST } from "./harness/kwok-prices.js";
import { aPool, KARPENTER } from "./harness/objects.js";
import { PLAIN, story } from "./variants.js";

/** Dollars an hour. It buys 30 to 36 CPUs on demand. */
const CAP = 1;
const CPU_HEAVY = { cpu: 1, memory: "256Mi" };
const MEMORY_HEAVY = { cpu: "500m", memory: "6Gi" };
const BALANCED = { cpu: 1, memory: "3Gi" };

function setUp(world, pool) {
  return world.setUp({
    quotas: { budget: [{ [COST]: CAP }] },
    service: { flags: ["--prices", world.write("prices.json", PRICE_LIST)] },
    karpenter: { pools: [aPool("default", pool)], builtInTypes: true },
  });
}

/** The prices in these stories must be those that the provider itself launched at. It gives six decimals. */
function assertPricesAgree(cloud) {
  for (const { labels } of cloud.machines()) {
    const ours = cloud.total(COST, labels);
    assert.ok(Math.abs(ours - labels[PRICE]) < 1e-6, `the provider's price is ${labels[PRICE]}, not ${ours}`);
  }
}

function assertSpent(cluster) {
  const { cloud } = cluster;
  assert.ok(cloud.peak(COST) <= CAP, `the machines peaked at $${cloud.peak(COST)}`);
  const waiting = cluster.podsIn("Pending");
  assert.notEqual(waiting.length, 0, "no pod waits");
  const usable = BUILT_IN_TYPES.filter((type) =>
    waiting.some((pod) => fits([pod], sizeOf(type).allocatable)),
  );
  const [left, cheapest] = [CAP - cloud.total(COST), Math.min(...usable.map(({ price }) => price))];
  const said = `$${left.toFixed(4)} is left, and the cheapest usable machine costs $${cheapest.toFixed(4)}`;
  assert.ok(left < cheapest, said);
  return said;
}

function capacityTypesOf(claim) {
  const lists = requirementsOn(claim, CAPACITY_TYPE);
  return ["on-demand", "spot"].filter((each) => lists.every((values) => values.includes(each)));
}

async function endsAtTheCap(world, cluster) {
  await cluster.until(
    () => assertSpent(cluster),
    () => cluster.cloud.peak(COST) > CAP,
  );
  await cluster.settles();
  world.note(assertSpent(cluster));
  assertPricesAgree(cluster.cloud);
}

export const COST_STORIES = [
  ...Object.entries({ "CPU-heavy": CPU_HEAVY, "memory-heavy": MEMORY_HEAVY }).map(([kind, requests]) =>
    story(`A burst of ${kind} pods stops within one machine of a cost limit`, [PLAIN], async (world) => {
      const { cluster } = await setUp(world, { among: BUILT_IN_TYPES });
      await cluster.deploy("web", 45, { requests, on: KARPENTER });
      await endsAtTheCap(world, cluster);
    }),
  ),

  story(
    "After a claim that is too dear, Karpenter is steered to the rest of a cost limit",
    [PLAIN],
    async (world) => {
      const { cluster } = await setUp(world, { among: BUILT_IN_TYPES });
      // This leaves $0.463. That buys a type with 16 CPUs or one with 64Gi, but not the one with both, which the
      // next pods fill.
      await cluster.deploy("cache", 1, { requests: { cpu: 1, memory: "126Gi" }, on: KARPENTER });
      await cluster.runs(1);
      await cluster.deploy("web", 20, { requests: BALANCED, on: KARPENTER });
      await endsAtTheCap(world, cluster);
    },
  ),

  story("A claim that fits a cost limit only as spot is narrowed to spot", [PLAIN], async (world) => {
    // It costs $1.30 on demand and $0.91 as spot.
    const { cluster, cloud } = await setUp(world, { type: "c-48x-amd64-linux", spot: true });
    await cluster.deploy("web", 2, { requests: { cpu: 40 }, on: KARPENTER });
    await cluster.endsAt({ nodes: 1 });
    await cluster.runs(1);
    assert.deepEqual(cluster.claims.list().map(capacityTypesOf), [["spot"]]);
    assert.equal(cloud.total("nodes", { [CAPACITY_TYPE]: "spot" }), 1);

    // The provider prefers spot anyway. So show that a claim keeps both when the budget can pay for either.
    await cluster.limit("budget", { [COST]: 3 });
    await cluster.runs(2);
    assert.deepEqual(cluster.claims.list().map(capacityTypesOf), [["spot"], ["on-demand", "spot"]]);
    assertPricesAgree(cloud);
  }),
].flat();
