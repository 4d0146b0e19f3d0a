// Members of the fleet, which are listed, relabelled, cut off and taken out of inventories.
import { ENVS } from "../world/cluster.js";
import { chooseListing } from "../world/setting.js";
import { SECOND } from "../world/world.js";

const members = (world) => world.clusters.filter(({ isHub }) => !isHub);
const listings = (world) => members(world).flatMap((cluster) => cluster.listings);

/** A cluster with Cluster API groups is listed by its Cluster, and any other name is a ClusterProfile. */
async function list(world, cluster, { inventory, env, byClusterApi }, suffix = "") {
  const name = byClusterApi ? "eu/prod" : `${inventory}/${cluster.name}${suffix}`;
  const listing = { name, inventory, env, byClusterApi, cluster };
  cluster.listings.push(listing);
  await world.service.list(listing);
  return listing;
}

/** Quorate reaches a member under each of its names, and lists all that is in it. */
async function read(world, cluster) {
  for (const listing of cluster.listings.filter(({ reached }) => !reached)) {
    await world.service.reach(listing);
    listing.reached = true;
  }
  cluster.left = undefined;
  if (!cluster.watches.cut) return;
  await world.relist(cluster);
  Object.assign(cluster, { loaded: true, confirmed: world.now, stale: false });
}

export async function startClusters(world) {
  for (const [index, cluster] of world.clusters.entries()) {
    const { listing, unread } = world.setting.clusters[index];
    if (cluster.isHub) {
      Object.assign(cluster, { loaded: true, confirmed: world.now });
      continue;
    }
    await list(world, cluster, listing);
    cluster.watches.cut = true;
    if (!unread) await read(world, cluster);
  }
  if (world.clusters.length > 1) await world.pass(0);
}

export async function readAll(world) {
  for (const cluster of members(world)) if (cluster.listings.length > 0) await read(world, cluster);
}

async function unlist(world, listing) {
  const { cluster } = listing;
  if (listing.reached && cluster.reached.length === 1) {
    const sharesUnder = (quota) => {
      const isChosen = ({ clusters }) => cluster.isChosenBy(clusters, [listing]);
      return isChosen(quota) ? quota.shares.filter(isChosen).map(({ name }) => name) : undefined;
    };
    const shares = new Map(world.fleetQuotas.map((quota) => [quota.name, sharesUnder(quota)]));
    Object.assign(cluster, { left: { time: world.now, shares }, loaded: false });
    cluster.watches.cut = true;
    world.count("clusters that left");
  }
  cluster.listings = cluster.listings.filter((each) => each !== listing);
  await world.service.unlist(listing);
}

const removable = (world) => listings(world).filter(({ byClusterApi }) => !byClusterApi);

async function listAgain(world, step, cluster) {
  const { name, env } = await list(world, cluster, step, step.id);
  if (step.isRead) await readAgain(world, cluster);
  return `It is listed as ${name} with env=${env}${step.isRead ? ", and read" : ""}.`;
}

function readAgain(world, cluster) {
  if (cluster.left) world.count("clusters that came back while their records were kept");
  else if (!cluster.loaded && cluster.confirmed > 0)
    world.count("clusters that came back after their records went");
  return read(world, cluster);
}

const chooseListAgain = (dice) => ({ ...chooseListing(dice), isRead: !dice.oneIn(3) });

const chooseAbsence = (dice) => ({ lasts: dice.oneIn(2) });

/** Long enough for a member to turn STALE, or for the records of one that has left to go. */
async function absence(world, { lasts }) {
  if (lasts) await world.pass(70 * SECOND);
  return lasts ? ", and 70 seconds pass" : "";
}

export const fleet = {
  relabelCluster: {
    weight: 1.5,
    on: listings,
    async play(world, _, listing) {
      const covering = () => world.fleetQuotas.filter((quota) => listing.cluster.sharesUnder(quota)).length;
      const before = covering();
      listing.env = ENVS.find((env) => env !== listing.env);
      if (covering() !== before)
        world.count(`clusters relabelled ${covering() > before ? "into" : "out of"} a quota`);
      await world.service.list(listing);
      return `${listing.name} is relabelled env=${listing.env}.`;
    },
  },

  cutOff: {
    weight: 1.5,
    on: (world) => members(world).filter(({ watches }) => !watches.cut),
    choose: chooseAbsence,
    async play(world, step, { watches }) {
      watches.cut = true;
      return `Quorate loses its connection${await absence(world, step)}.`;
    },
  },

  read: {
    weight: 2,
    on: (world) =>
      members(world).filter(({ listings, watches }) =>
        listings.some(({ reached }) => !reached || watches.cut),
      ),
    async play(world, _, cluster) {
      await readAgain(world, cluster);
      return "Quorate reaches it, and reads it.";
    },
  },

  unlist: {
    weight: 1,
    on: removable,
    choose: chooseAbsence,
    async play(world, step, listing) {
      await unlist(world, listing);
      return `${listing.name} is taken out of its inventory${await absence(world, step)}.`;
    },
  },

  alias: {
    weight: 0.5,
    on: (world) => members(world).filter(({ listings }) => listings.length === 1),
    choose: chooseListAgain,
    play: listAgain,
  },

  comeBack: {
    weight: 4,
    on: (world) => members(world).filter(({ listings }) => listings.length === 0),
    choose: chooseListAgain,
    play: listAgain,
  },
};
