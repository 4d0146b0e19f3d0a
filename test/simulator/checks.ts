// Safe, Exact and Live. Each compares what Quorate answers with the true machines, and throws a Violation.
import { excuseOf, mixUps } from "./excuses.js";
import { unlessStale } from "./service.js";
import { amount, listOf, machineWords, shapeWords } from "./words.js";
import { amountOf, meets, quantities, trueLabels, trueSize } from "./world/cloud.js";

const PLENTY = 100;

export class Violation extends Error {
  constructor(check, message) {
    super(message);
    this.check = check;
  }
}

const sum = (machines, resource) => machines.reduce((total, { size }) => total + size[resource], 0);

/** Largest first. */
function machinesUnder(world, quota, resource) {
  return world.machines
    .filter(({ gone, size, labels }) => !gone && size[resource] > 0 && meets(labels, quota.terms))
    .sort((a, b) => b.size[resource] - a.size[resource]);
}

/** The machines that must fit in a limit, and the reason for each of the `others`. */
function accountOf(world, quota, resource) {
  const all = machinesUnder(world, quota, resource);
  const others = new Map();
  for (const machine of all) {
    const excuse = excuseOf(machine, quota);
    if (excuse) others.set(machine, excuse);
  }
  for (const { excuse, hidden } of mixUps(world)) {
    const machine = all.find((each) => hidden.includes(each) && !others.has(each));
    if (machine) others.set(machine, excuse);
  }
  const isReplaced = (old) => old.disrupted || world.alive.some(({ replaces }) => replaces === old);
  const leaving = all.filter((each) => !others.has(each) && isReplaced(each));
  for (const machine of leaving.slice(0, world.setting.maxSurge)) others.set(machine, "surge");
  return { all, others, counted: all.filter((each) => !others.has(each)) };
}

/** No grant takes the true machines, running and still to come, over a limit plus its surge. */
export function checkSafe(world) {
  const granted = world.unchecked.splice(0);
  if (granted.length === 0) return;
  const reasons = new Set();
  for (const quota of world.quotas) {
    for (const [resource, limit] of Object.entries(quota.limits)) {
      const { all, counted, others } = accountOf(world, quota, resource);
      if (!granted.some((each) => all.includes(each))) continue;
      if (sum(all, resource) > limit) for (const reason of others.values()) reasons.add(reason);
      if (sum(counted, resource) <= limit || !granted.some((each) => counted.includes(each))) continue;
      const names = listOf(counted.map(({ name }) => name));
      const aside = [...others].map(([{ name }, reason]) => ` That leaves out ${name}: ${reason}.`).join("");
      const total = amount(resource, sum(counted, resource));
      throw new Violation("Safe", `${names} come to ${total}, over the limit of ${quota.name}.${aside}`);
    }
  }
  world.count("grants");
  for (const reason of reasons) world.count(`grants over a limit, with ${reason}`);
  if ([...reasons].some((reason) => reason !== "surge")) world.count("grants that needed an excuse");
}

/**
 * Room that is offered wrongly may be there for one step only, and chance would seldom ask for it just then. So a
 * greedy caller looks after every step, and asks whenever more is offered than there is. Gives what it did.
 */
export async function pounce(world) {
  for (const quota of world.quotas) {
    const usage = await world.service.usageOf(quota.name);
    for (const [resource, limit] of Object.entries(quota.limits)) {
      const { all, counted, others } = accountOf(world, quota, resource);
      world.count("machines looked at", all.length);
      world.count("machines excused", [...others.values()].filter((reason) => reason !== "surge").length);
      const offered = amountOf(resource, usage.headroom[resource]);
      if (offered === 0 || offered <= limit - sum(counted, resource)) continue;

      const [count, size] = resource === "nodes" ? [offered, {}] : [1, { [resource]: offered }];
      const terms = quota.terms.filter(({ operator }) => operator === "In");
      const labels = Object.fromEntries(terms.map(({ key, values }) => [key, values[0]]));
      const node = { labels, capacity: quantities({ cpu: 1, ...size }) };
      const request = { id: "greedy", autoscaler: "greedy", asks: [{ node, count }] };
      if (!(await world.service.call("reserve", request).catch(unlessStale))?.granted) continue;
      for (let number = 1; number <= count; number++) {
        const facts = { labels, size: { nodes: 1, cpu: 1, ...size } };
        world.addMachine(`greedy-${number}`, world.setting.lastAsk, facts);
      }
      return `A greedy caller asks for ${count} of ${shapeWords(node)}, and gets it.`;
    }
  }
}

/** Once all is quiet, `used` equals the truth and `reserved` is zero. */
export async function checkExact(world) {
  for (const quota of world.quotas) {
    const usage = await world.service.usageOf(quota.name);
    for (const resource in quota.limits) {
      const truth = sum(machinesUnder(world, quota, resource), resource);
      const [used, reserved] = [usage.used, usage.reserved].map((each) => amountOf(resource, each[resource]));
      if (used === truth && reserved === 0) continue;
      const shown = `${amount(resource, used)} used and ${amount(resource, reserved)} reserved`;
      throw new Violation(
        "Exact",
        `${quota.name} shows ${shown}, but its machines have ${amount(resource, truth)}.`,
      );
    }
  }
}

/** Then an ask gets all the room that truly remains. */
export async function checkLive(world) {
  const { setting } = world;
  const [labels, size] = [trueLabels(setting.lastAsk, setting), trueSize(setting.lastAsk.model, setting)];
  let room = PLENTY;
  for (const quota of world.quotas.filter(({ terms }) => meets(labels, terms))) {
    for (const [resource, limit] of Object.entries(quota.limits)) {
      const left = Math.max(0, limit - sum(machinesUnder(world, quota, resource), resource));
      if (size[resource] > 0) room = Math.min(room, Math.floor(left / size[resource]));
    }
  }
  const node = { labels, capacity: quantities({ ...size, nodes: 0 }) };
  const request = { id: "last", autoscaler: "caller", asks: [{ node, count: PLENTY, minCount: 1 }] };
  const [{ count }] = (await world.service.call("reserve", request)).allowances;
  if (room > 0 && room < PLENTY) world.count("last asks with some room left");
  if (count === room) return;
  const message = `An ask for ${machineWords({ labels, size })} gets ${count}, but there is room for ${room}.`;
  throw new Violation(count < room ? "Live" : "Safe", message);
}
