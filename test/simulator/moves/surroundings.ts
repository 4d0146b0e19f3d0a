// Time, watches that fall behind, and administrators.
import { quotaWords } from "../words.js";
import { chooseLimit, chooseTerms } from "../world/setting.js";
import { SECOND } from "../world/world.js";

function kindsIn({ autoscalers, devices }) {
  return [
    "Node",
    ...(["slices", "both"].includes(devices) ? ["ResourceSlice"] : []),
    ...(autoscalers.includes("karpenter") ? ["NodeClaim"] : []),
    ...(autoscalers.includes("clusterApi") ? ["Machine", "MachineDeployment"] : []),
  ];
}

const named = (kinds) => kinds.map((name) => ({ name }));
const behind = ({ watches }) => named([...new Set(watches.waiting.map(({ object }) => object.kind))]);

export const surroundings = {
  wait: {
    weight: 4,
    choose: (dice) => ({ seconds: dice.pick([35, 70, 240, 360, 900, 1260]), outage: dice.oneIn(4) }),
    async play(world, { seconds, outage }) {
      const catchesUp = !outage && world.watches.stalled.size > 0;
      if (catchesUp) world.watches.stalled.clear();
      await world.flow();
      await world.pass(seconds * SECOND);
      const time = seconds < 120 ? `${seconds} seconds` : `${seconds / 60} minutes`;
      return `${catchesUp ? "Every watch catches up, and " : ""}${time} pass.`;
    },
  },

  stall: {
    weight: 2.5,
    on: ({ setting, watches }) => named(kindsIn(setting).filter((kind) => !watches.stalled.has(kind))),
    play({ watches }, _, { name }) {
      watches.stalled.add(name);
      return `The watch of ${name}s stalls.`;
    },
  },

  trickle: {
    weight: 3,
    on: behind,
    async play(world, _, { name }) {
      await world.deliver(name, 1);
      return `The watch of ${name}s passes on one change.`;
    },
  },

  catchUp: {
    weight: 3,
    on: behind,
    play({ watches }, _, { name }) {
      watches.stalled.delete(name);
      return `The watch of ${name}s catches up.`;
    },
  },

  editQuota: {
    weight: 0.4,
    on: (world) => world.quotas,
    choose(dice, _, { limits }) {
      const resource = dice.pick(Object.keys(limits));
      return { resource, limit: chooseLimit(dice, resource) };
    },
    play(world, { id, resource, limit }, quota) {
      const edited = { ...quota, generation: id + 1, limits: { ...quota.limits, [resource]: limit } };
      world.applyQuota(edited);
      return `After an edit: ${quotaWords(edited)}`;
    },
  },

  // Only on `nodes`, since machines of an unknown size may have been granted while nothing limited it.
  addQuota: {
    weight: 0.4,
    choose: (dice, { setting }) => ({ terms: chooseTerms(dice, setting), limit: chooseLimit(dice, "nodes") }),
    play(world, { id, terms, limit }) {
      const quota = {
        name: `new${id}`,
        terms,
        limits: { nodes: limit },
      };
      world.applyQuota(quota);
      return `A quota is added. ${quotaWords(quota)}`;
    },
  },
};
