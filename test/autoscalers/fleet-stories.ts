// One FleetQuota over three members. A fleet takes four API servers, so this is one story in several steps.
import assert from "node:assert/strict";
import { once } from "node:events";
import { aFleetQuota, anAsk, GPU } from "../support/builders.js";
import { quorate } from "../support/service.js";
import { EIGHT_GPUS, story } from "./variants.js";

const { machines, pool, group, forKarpenter, forAutoscaler } = EIGHT_GPUS;
/** In machines, so 64 GPUs. It is also what each member wants. */
const LIMIT = 8;
const GUARANTEED = 2;
const AT_MOST_THE_LIMIT = { peak: machines(LIMIT) };

const countIn = ({ cloud }) => cloud.machines().length;

/** Waits until the quota is in force, so that a member with no share has room for so many machines. */
async function hasRoom({ eu, service }, count) {
  const client = service.clientFor(eu);
  const asks = [anAsk(LIMIT + 1, { capacity: group().type.capacity, minCount: 1 })];
  await eu.until(async () => assert.equal((await client.checkCapacity({ asks })).allowances[0].count, count));
}

function noteSplit(world, { eu, us, asia }) {
  world.note([eu, us, asia].map(({ name, cloud }) => `${name} has ${cloud.total(GPU)} GPUs`).join(", "));
}

/** Each starts with a machine, so that the limit is over three members whoever wins the rest. */
async function contend(fleet) {
  const { hub, eu, us, caller } = fleet;
  await hasRoom(fleet, LIMIT);
  caller.wants(1);
  await Promise.all([eu.deploy("train", 1, forKarpenter), us.deploy("train", 1, forAutoscaler)]);
  await hub.reaches(machines(3));
  // The caller needs no time to plan, so it would take all the rest if it started with the others.
  void once(hub.cloud, "launch").then(() => caller.wants(LIMIT));
  await Promise.all([eu.deploy("train", LIMIT, forKarpenter), us.deploy("train", LIMIT, forAutoscaler)]);
  await hub.endsAt(machines(LIMIT));
}

/** The minute runs from the end of the giver's first machine until the taker's pods run on the last. */
async function handOver(world, hub, [giver, pod], taker) {
  const [freed, had, ended] = [countIn(giver), countIn(taker), giver.cloud.timesOf(-1).length];
  await taker.until(() => assert.equal(taker.podsIn("Pending").length, LIMIT - had, "waiting pods"));
  await giver.deploy("train", 0, pod);
  await taker.runs(had + freed);
  const wait = Date.now() - giver.cloud.timesOf(-1)[ended];
  const said = `pods ran in ${taker.name} on the ${freed} machines that ${giver.name} freed after ${wait} ms`;
  world.note(said);
  assert.ok(wait <= 60_000, said);
  await hub.reaches(machines(LIMIT));
}

async function keepShare(fleet) {
  const { hub, eu, us, asia, caller } = fleet;
  caller.wants(0);
  await eu.deploy("train", 0, forKarpenter);
  await hub.reaches(machines(0), {}, AT_MOST_THE_LIMIT);
  const shares = [{ name: "late", clusters: { inventories: ["asia"] }, guaranteed: machines(GUARANTEED) }];
  await hub.kube.apply(aFleetQuota("gpus", machines(LIMIT), { shares }));
  await hasRoom(fleet, LIMIT - GUARANTEED);

  // The cloud is empty, and from here on its peak must show what the others took.
  hub.cloud.history.length = 0;
  await Promise.all([eu.deploy("train", LIMIT, forKarpenter), us.deploy("train", LIMIT, forAutoscaler)]);
  await hub.endsAt(machines(LIMIT - GUARANTEED));
  caller.wants(LIMIT);
  await hub.endsAt(machines(LIMIT));
  assert.equal(countIn(asia), GUARANTEED);
}

async function removeQuorate({ eu, us, caller, service }) {
  await service.removeWebhooks();
  await Promise.all([service.stop(), service.stopPlugIns()]);
  caller.stopAsking();
  for (const { kube } of [eu, us]) {
    const { code, stderr } = await quorate(["unpublish", "--kubeconfig", kube.kubeconfig]);
    assert.equal(code, 0, stderr);
  }
}

export const FLEET_STORIES = story(
  "Three members share 64 GPUs, pass them on, keep a guarantee, and take 192 without Quorate",
  [EIGHT_GPUS],
  async (world) => {
    const fleet = await world.setUpFleet({
      quota: aFleetQuota("gpus", machines(LIMIT)),
      karpenter: { pools: [pool("default", { consolidate: true })] },
      autoscaler: { groups: [group()], plugIn: "hold", scaleDown: true, defaultPace: true },
      caller: group("own"),
    });
    const { hub, eu, us, asia, caller } = fleet;

    await contend(fleet);
    noteSplit(world, fleet);

    caller.wants(countIn(asia));
    await handOver(world, hub, [eu, forKarpenter], us);
    await eu.deploy("train", LIMIT, forKarpenter);
    await handOver(world, hub, [us, forAutoscaler], eu);

    await keepShare(fleet);
    noteSplit(world, fleet);

    await removeQuorate(fleet);
    await hub.reaches(machines(3 * LIMIT));
    noteSplit(world, fleet);
  },
  { clusters: 3 },
);
