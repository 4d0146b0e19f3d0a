// Which true machines a limit must hold, and how much room they leave.
import { excuseOf, mixUps, shareExcuseOf } from "./excuses.js";
import { selects, shareOf } from "./world/quotas.js";

export const sum = (world, machines, resource) =>
  machines.reduce((total, machine) => total + world.measure(machine, resource), 0);

/** Largest first. */
export function machinesUnder(world, quota, resource) {
  const measure = (machine) => world.measure(machine, resource);
  return world.alive
    .filter((machine) => selects(quota, machine) && measure(machine) > 0)
    .sort((a, b) => measure(b) - measure(a));
}

const isReplaced = (world, old) => old.disrupted || world.alive.some(({ replaces }) => replaces === old);

/** The machines that must fit in a limit, and the reason for each of the `others`. Surge is over all its clusters. */
export function accountOf(world, quota, resource) {
  const all = machinesUnder(world, quota, resource);
  const others = new Map();
  for (const machine of all) {
    const excuse = excuseOf(world, machine, quota, resource);
    if (excuse) others.set(machine, excuse);
  }
  for (const { excuse, hidden } of mixUps(world)) {
    const machine = all.find((each) => hidden.includes(each) && !others.has(each));
    if (machine) others.set(machine, excuse);
  }
  const leaving = all.filter((each) => !others.has(each) && isReplaced(world, each));
  for (const machine of leaving.slice(0, world.setting.maxSurge)) others.set(machine, "surge");
  return { all, others, counted: all.filter((each) => !others.has(each)) };
}

/**
 * The machines that must keep out of other shares' guarantees. Which machine is hidden, or makes way for surge,
 * matters here and cannot be told, so all that may be are left out. Only `staying` is taken to make way for none.
 */
export function shareAccountOf(world, quota, resource, staying) {
  const hidden = mixUps(world).flatMap((each) => each.hidden);
  return machinesUnder(world, quota, resource).filter(
    (machine) =>
      !excuseOf(world, machine, quota, resource) &&
      !shareExcuseOf(machine, quota) &&
      !hidden.includes(machine) &&
      !(world.setting.maxSurge > 0 && machine !== staying && isReplaced(world, machine)),
  );
}

/**
 * The `room` that these machines leave for one of `share`, or of none: the common room, and what is left of its `own`
 * guarantee, as far as the limit and the `surge` in use have it.
 */
export function roomFor(world, quota, resource, machines, share, surge = 0) {
  const unused = (each) => {
    const members = machines.filter((machine) => shareOf(quota, machine) === each);
    return Math.max(0, (each.guaranteed[resource] ?? 0) - sum(world, members, resource));
  };
  const free = quota.limits[resource] - sum(world, machines, resource);
  const kept = (quota.shares ?? []).reduce((total, each) => total + unused(each), 0);
  const own = share ? Math.min(Math.max(0, free + surge), unused(share)) : 0;
  return { own, room: own + Math.max(0, free - kept) };
}

/** The most that surge can be taking of a limit: a replacement that found room of its own took none. */
export function mostSurge(world, quota, resource) {
  const leaving = machinesUnder(world, quota, resource).filter((each) => isReplaced(world, each));
  return sum(world, leaving.slice(0, world.setting.maxSurge), resource);
}

/** Notes a replacement that can only have been granted as surge, and that cannot be mistaken for another machine. */
export function noteSurge(world, quota, resource, machine) {
  const { replaces: old, namesIt, grant } = machine;
  if (!old?.seen || !namesIt || grant.reservation.grants.length > 1) return;
  if (world.machines.some((each) => each !== machine && each.replaces === old)) return;
  const rest = shareAccountOf(world, quota, resource, old).filter((each) => each !== machine);
  const { room } = roomFor(world, quota, resource, rest, shareOf(quota, machine));
  const [size, oldSize] = [machine, old].map((each) => world.measure(each, resource));
  if (rest.includes(old) && size > room)
    world.surges.push({ quota: quota.name, resource, machine, old, amount: Math.min(size, oldSize) });
}

/** What those replacements still take. Surge ends with either Node, or with the slot if the new one comes late. */
export function leastSurge(world, quota, resource) {
  const stands = ({ machine, old }) =>
    [machine, old].every(({ gone, lacked }) => !gone && !lacked) && !machine.late && !machine.stranger;
  return world.surges
    .filter((each) => each.quota === quota.name && each.resource === resource)
    .filter((each) => stands(each) && selects(quota, each.old))
    .reduce((total, { old, amount }) => total + Math.min(amount, world.measure(old, resource)), 0);
}
