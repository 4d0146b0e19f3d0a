// Safe, Guaranteed, Exact and Live. Each compares what Quorate answers with the true machines, and throws a Violation.
import {
  accountOf,
  leastSurge,
  machinesUnder,
  mostSurge,
  noteSurge,
  roomFor,
  shareAccountOf,
  sum,
} from "./accounts.js";
import { amount, listOf, machineWords } from "./words.js";
import { amountOf, COST, quantities, TEAMS, trueLabels, trueSize, ZONES } from "./world/cloud.js";
import { selects, shareOf } from "./world/quotas.js";

const PLENTY = 100;

export class Violation extends Error {
  constructor(check, message) {
    super(message);
    this.check = check;
  }
}

const namesOf = (machines) => listOf(machines.map(({ name }) => name));

/** Looks at the machines that were granted since it last did, at the limits, coverage and prices of this moment. */
export function checkGrants(world) {
  const granted = world.unchecked.splice(0);
  if (granted.length === 0) return;
  const reasons = new Set();
  for (const quota of world.quotas) {
    for (const [resource, limit] of Object.entries(quota.limits)) {
      const account = accountOf(world, quota, resource);
      const { all, others } = account;
      if (!granted.some((each) => all.includes(each))) continue;
      if (sum(world, all, resource) > limit) for (const reason of others.values()) reasons.add(reason);
      checkSafe(world, quota, resource, account, granted);
      checkGuarantees(world, quota, resource, granted);
      if (resource === COST) world.count("grants under a cost limit");
      if (resource === COST && world.prices !== world.setting.prices)
        world.count("grants after prices changed");
      if (new Set(all.map(({ cluster }) => cluster)).size === 1) continue;
      world.count("grants under a limit that other clusters use");
      if (all.some(({ cluster }) => cluster.stale)) world.count("grants beside a stale member");
    }
  }
  world.count("grants");
  for (const reason of reasons) world.count(`grants over a limit, with ${reason}`);
  if ([...reasons].some((reason) => reason !== "surge")) world.count("grants that needed an excuse");
}

/** No grant takes the true machines, running and still to come, over a limit plus its surge. */
function checkSafe(world, quota, resource, { counted, others }, granted) {
  if (!granted.some((each) => counted.includes(each))) return;
  const isBehind = (cluster) =>
    !cluster.left && cluster.isChosenBy(quota.clusters) && (cluster.stale || cluster.isUnreadFor(quota));
  const behind = quota.requireCurrent && world.clusters.find(isBehind);
  if (behind)
    throw new Violation("Safe", `${quota.name} requires ${behind.name} to be current, and it is not.`);

  const total = sum(world, counted, resource);
  if (total <= quota.limits[resource]) return;
  const aside = [...others].map(([{ name }, reason]) => ` That leaves out ${name}: ${reason}.`).join("");
  const over = `${amount(resource, total)}, over the limit of ${quota.name}`;
  throw new Violation("Safe", `${namesOf(counted)} come to ${over}.${aside}`);
}

/** No grant goes beyond its own share's guarantee into room that is kept for another. */
function checkGuarantees(world, quota, resource, granted) {
  if (!quota.shares?.length) return;
  const counted = shareAccountOf(world, quota, resource);
  for (const machine of granted.filter((each) => counted.includes(each))) {
    const share = shareOf(quota, machine);
    const rest = counted.filter((each) => each !== machine);
    noteSurge(world, quota, resource, machine);
    world.count(share ? "grants to a share" : "grants beside a share");
    if (world.measure(machine, resource) <= roomFor(world, quota, resource, rest, share).room) continue;
    const kept = `room that ${quota.name} guarantees to ${share ? "another" : "a"} share`;
    throw new Violation("Guaranteed", `${machine.name} takes ${kept}, beside ${namesOf(rest) || "nothing"}.`);
  }
}

/** Once all is quiet, `used` equals the truth and `reserved` is zero, in each share too. */
export async function checkExact(world) {
  for (const quota of world.readableQuotas) {
    const usage = await world.usageOf(quota);
    for (const resource in quota.limits) {
      const all = machinesUnder(world, quota, resource);
      const compare = (name, shown, machines) => {
        const truth = sum(world, machines, resource);
        const [used, reserved] = [shown.used, shown.reserved].map((each) =>
          amountOf(resource, each[resource]),
        );
        if (used === truth && reserved === 0) return;
        const figures = `${amount(resource, used)} used and ${amount(resource, reserved)} reserved`;
        throw new Violation(
          "Exact",
          `${name} shows ${figures}, but its machines have ${amount(resource, truth)}.`,
        );
      };
      compare(quota.name, usage, all);
      for (const [index, share] of quota.shares?.entries() ?? []) {
        const own = all.filter((each) => shareOf(quota, each) === share);
        compare(`Share ${share.name} of ${quota.name}`, usage.shares[index], own);
      }
      if (resource === COST && world.alive.some((each) => selects(quota, each) && !world.hasPrice(each)))
        world.count("quiet ends with a machine that has no price");
    }
  }
}

/** Then an ask gets all the room that truly remains. One is tried for each share, and one is reserved. */
export async function checkLive(world) {
  const { setting, reachable } = world;
  const machineAt = (cluster, place) => ({
    cluster,
    labels: trueLabels({ ...setting.lastAsk, ...place }, setting),
    size: trueSize(setting.lastAsk.model, setting),
  });
  for (const quota of world.fleetQuotas.filter(({ shares }) => shares.length > 0)) {
    const places = ZONES.flatMap((zone) => TEAMS.map((team) => ({ zone, team })));
    const machines = reachable.flatMap((cluster) => places.map((place) => machineAt(cluster, place)));
    for (const share of quota.shares) {
      const machine = machines.find((each) => selects(quota, each) && shareOf(quota, each) === share);
      if (machine) await askForAll(world, machine, "checkCapacity");
    }
  }
  if (reachable.length > 0) await askForAll(world, machineAt(reachable.at(-1)), "reserve");
}

/** How many such machines there is `room` for, and how many of those are `guaranteed`. */
function roomForAll(world, machine, surgeUnder) {
  let [room, guaranteed, isOfShare] = [PLENTY, PLENTY, false];
  for (const quota of world.quotas.filter((each) => selects(each, machine))) {
    const share = shareOf(quota, machine);
    for (const resource in quota.limits) {
      if (resource === COST && !world.hasPrice(machine)) room = 0;
      const each = world.measure(machine, resource);
      if (each === 0) continue;
      const all = machinesUnder(world, quota, resource);
      const left = roomFor(world, quota, resource, all, share, surgeUnder(world, quota, resource));
      room = Math.min(room, Math.floor(left.room / each));
      if (!share?.guaranteed[resource]) continue;
      guaranteed = Math.min(guaranteed, Math.floor(left.own / each));
      isOfShare = true;
    }
  }
  return { room, guaranteed: isOfShare ? Math.min(guaranteed, room) : 0 };
}

async function askForAll(world, machine, method) {
  const { cluster, labels, size } = machine;
  // The two differ only for a share whose guarantee no longer fits beside a machine that is being replaced.
  const { room, guaranteed } = roomForAll(world, machine, leastSurge);
  const most = roomForAll(world, machine, mostSurge).room;

  const node = { labels, capacity: quantities({ ...size, nodes: 0 }) };
  const request = { id: "last", autoscaler: "caller", asks: [{ node, count: PLENTY, minCount: 1 }] };
  const [{ count }] = (await cluster.call(method, request)).allowances;
  if (room > 0 && room < PLENTY) world.count("last asks with some room left");
  if (guaranteed > 0) world.count("last asks with a guarantee left");
  if (count >= room && count <= most) return;
  const ask = `An ask in ${cluster.name} for ${machineWords(machine)} gets ${count}`;
  if (count < guaranteed) throw new Violation("Guaranteed", `${ask}, but its share is owed ${guaranteed}.`);
  throw new Violation(
    count < room ? "Live" : "Safe",
    `${ask}, but there is room for ${count < room ? room : most}.`,
  );
}
