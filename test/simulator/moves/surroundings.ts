// Time, watches that fall behind, and administrators.
import { priceWords, quotaWords } from "../words.js";
import { choosePrices } from "../world/prices.js";
import { chooseFleetParts, chooseLimit, chooseTerms } from "../world/setting.js";
import { SECOND } from "../world/world.js";

function kindsIn({ name }, { setting: { autoscalers, devices, clusters } }) {
  return [
    "Node",
    ...(["slices", "both"].includes(devices) ? ["ResourceSlice"] : []),
    ...(autoscalers.includes("karpenter") ? ["NodeClaim"] : []),
    ...(autoscalers.includes("clusterApi") && name === clusters[0].name
      ? ["Machine", "MachineDeployment"]
      : []),
  ];
}

/** The watches of these kinds in each cluster. */
const watchesOf = (kindsOf) => (world) =>
  world.clusters.flatMap((cluster) =>
    kindsOf(cluster, world).map((kind) => ({ name: `${cluster.name}/${kind}`, cluster, kind })),
  );
const behind = watchesOf(({ watches }) => watches.behind);
const isConnected = ({ watches }) => !watches.cut;

export const surroundings = {
  wait: {
    weight: 4,
    choose: (dice) => ({ seconds: dice.pick([35, 70, 240, 360, 900, 1260]), outage: dice.oneIn(4) }),
    async play(world, { seconds, outage }) {
      const catchesUp = !outage && world.clusters.some(({ watches }) => watches.stalled.size > 0);
      if (catchesUp) for (const { watches } of world.clusters) watches.stalled.clear();
      await world.flow();
      await world.pass(seconds * SECOND);
      const time = seconds < 120 ? `${seconds} seconds` : `${seconds / 60} minutes`;
      return `${catchesUp ? "Every watch catches up, and " : ""}${time} pass.`;
    },
  },

  stall: {
    weight: 2.5,
    on: watchesOf((cluster, world) =>
      kindsIn(cluster, world).filter((kind) => !cluster.watches.stalled.has(kind)),
    ),
    play(world, _, { cluster, kind }) {
      cluster.watches.stalled.add(kind);
      return `The watch of ${kind}s stalls.`;
    },
  },

  trickle: {
    weight: 3,
    on: behind,
    async play(world, _, { cluster, kind }) {
      await world.deliver(cluster, kind, 1);
      return `The watch of ${kind}s passes on one change.`;
    },
  },

  catchUp: {
    weight: 3,
    on: behind,
    play(world, _, { cluster, kind }) {
      cluster.watches.stalled.delete(kind);
      return `The watch of ${kind}s catches up.`;
    },
  },

  editQuota: {
    weight: 0.4,
    on: (world) =>
      world.quotas.filter(({ clusters, cluster }) => clusters || isConnected(world.cluster(cluster))),
    choose(dice, _, { limits, clusters }) {
      const resource = dice.pick(Object.keys(limits));
      return { resource, limit: chooseLimit(dice, resource, Boolean(clusters)) };
    },
    async play(world, { id, resource, limit }, quota) {
      // A limit below its guarantees would be malformed.
      const least = (quota.shares ?? []).reduce(
        (sum, { guaranteed }) => sum + (guaranteed[resource] ?? 0),
        0,
      );
      const limits = { ...quota.limits, [resource]: Math.max(limit, least) };
      const edited = { ...quota, generation: id + 1, limits };
      await world.applyQuota(edited);
      return `After an edit: ${quotaWords(edited)}`;
    },
  },

  // Only on `nodes`, since machines of an unknown size may have been granted while nothing limited it.
  addQuota: {
    weight: 0.4,
    on: (world) => world.clusters.filter(isConnected),
    choose(dice, { setting }) {
      const limits = { nodes: chooseLimit(dice, "nodes") };
      const isFleets = setting.clusters.length > 1 && dice.oneIn(2);
      return {
        terms: chooseTerms(dice, setting),
        limits,
        fleet: isFleets ? chooseFleetParts(dice, setting, limits) : undefined,
      };
    },
    async play(world, { id, terms, limits, fleet }, cluster) {
      const quota = { name: `new${id}`, terms, limits, ...(fleet ?? { cluster: cluster.name }) };
      await world.applyQuota(quota);
      return `A quota is added. ${quotaWords(quota)}`;
    },
  },

  changePrices: {
    weight: 2,
    on: (world) => (world.prices ? [{ name: "prices" }] : []),
    choose: (dice, { setting }) => ({ prices: choosePrices(dice, setting) }),
    async play(world, { prices }) {
      await world.applyPrices(prices);
      return `Prices change. ${priceWords(prices)}`;
    },
  },
};
