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
 * matters here and cannot be told, so all that may be are left out.
 */
export function shareAccountOf(world, quota, resource) {
  const hidden = mixUps(world).flatMap((each) => each.hidden);
  return machinesUnder(world, quota, resource).filter(
    (machine) =>
      !excuseOf(world, machine, quota, resource) &&
      !shareExcuseOf(machine, quota) &&
      !hidden.includes(machine) &&
      !(world.setting.maxSurge > 0 && isReplaced(world, machine)),
  );
}

/**
 * The `room` that these machines leave for one of `share`, or of none: the common room, and what is left of its `own`
 * guarantee, as far as the limit has it.
 */
export function roomFor(world, quota, resource, machines, share) {
  const unused = (each) => {
    const members = machines.filter((machine) => shareOf(quota, machine) === each);
    return Math.max(0, (each.guaranteed[resource] ?? 0) - sum(world, members, resource));
  };
  const free = Math.max(0, quota.limits[resource] - sum(world, machines, resource));
  const kept = (quota.shares ?? []).reduce((total, each) => total + unused(each), 0);
  const own = share ? Math.min(free, unused(share)) : 0;
  return { own, room: own + Math.max(0, free - kept) };
}
