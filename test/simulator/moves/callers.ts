// Autoscalers and schedulers that call the API, and keep to its contract.
import { ReservationState, unlessStale } from "../service.js";
import { listOf, outcomeWords, shapeWords } from "../words.js";
import {
  isFixed,
  marketLabels,
  nominalSize,
  quantities,
  REGION,
  TEAM,
  trueSize,
  TYPE,
  typeOf,
  ZONE,
  ZONES,
} from "../world/cloud.js";
import { choosePlace } from "../world/setting.js";
import { MINUTE } from "../world/world.js";

const ttlOf = (minutes) => ({ seconds: BigInt(60 * minutes) });
const lasting = (world) =>
  world.reservations.filter(
    ({ released, expires, cluster }) => !released && expires > world.now && cluster.loaded,
  );
const reachable = (world) => world.reachable;

function chooseAsk(dice, { setting }) {
  const { model, ...place } = choosePlace(dice, setting.models);
  const models = [...new Set([model, ...(dice.oneIn(3) ? [dice.pick(setting.models)] : [])])];
  return {
    models,
    ...place,
    count: dice.pick([1, 1, 2, 3]),
    omitsType: dice.oneIn(4),
    omitsSize: dice.oneIn(4),
    omitsTeam: dice.oneIn(8),
    anyZone: dice.oneIn(4),
    anyMarket: dice.oneIn(4),
    exactMemory: dice.oneIn(3),
  };
}

/** What the caller says of a machine that will be one of `models`. */
function shapeOf(ask, setting) {
  const { models, zone, team, omitsType, omitsSize, omitsTeam, anyZone, exactMemory } = ask;
  const { market } = setting;
  const [labels, undecidedLabels, most] = [{}, [], {}];
  const types = [...new Set(models.map(typeOf))];
  if (models.length > 1) undecidedLabels.push({ key: TYPE, values: omitsType ? [] : types });
  else if (!omitsType) labels[TYPE] = types[0];
  if (anyZone) undecidedLabels.push({ key: ZONE, values: ZONES });
  else labels[ZONE] = zone;
  if (team && !omitsTeam) labels[TEAM] = team;
  // No list of values says that a label may be absent.
  if (market && ask.anyMarket)
    undecidedLabels.push({ key: market.key, values: market.onDemand ? [market.spot, market.onDemand] : [] });
  else Object.assign(labels, marketLabels(ask.spot, setting));

  const isSized = omitsType || !omitsSize || !models.every(isFixed);
  for (const model of isSized ? models : []) {
    const { nodes, ...size } = (exactMemory ? trueSize : nominalSize)(model, setting);
    for (const resource in size) most[resource] = Math.max(most[resource] ?? 0, size[resource]);
  }
  return { labels, undecidedLabels, capacity: quantities(most) };
}

const chooseReserve = (dice, world) => ({
  asks: Array.from({ length: dice.oneIn(5) ? 2 : 1 }, () => chooseAsk(dice, world)),
  minutes: dice.pick([5, 20]),
  namesIt: dice.oneIn(3),
});

async function reserve(world, step, cluster, old) {
  const { minutes, namesIt } = step;
  const name = `r${step.id}`;
  const asks = step.asks.map((ask, index) => ({
    node: shapeOf(ask, world.setting),
    count: ask.count,
    minCount: 1,
    replaces: old && index === 0 ? [old.name] : [],
  }));
  const request = { id: name, autoscaler: "caller", asks, ttl: ttlOf(minutes) };
  const answer = await cluster.call("reserve", request).catch(unlessStale);
  const isWhole = answer?.allowances.every(({ count }, index) => count === asks[index].count);
  world.count(answer ? (isWhole ? "asks granted in full" : "asks cut or denied") : "asks while stale");

  const reservation = { name, cluster, time: world.now, expires: world.now + minutes * MINUTE };
  reservation.grants = (answer?.granted ? step.asks : []).map((ask, index) => {
    const grant = { reservation, node: asks[index].node, models: ask.models };
    const facts = { namesIt, replaces: index === 0 ? old : undefined };
    return addMachines(world, grant, ask, `${name}-${"ab"[index]}`, answer.allowances[index].count, facts);
  });
  if (answer?.granted) world.reservations.push(reservation);

  const wanted = listOf(asks.map(({ count, node }) => `${count} of ${shapeWords(node)}`));
  const why = `${old ? ` to replace ${old.name}` : ""}${namesIt ? ", and will name it on its nodes" : ""}`;
  const outcome = outcomeWords(reservation.grants.flatMap(({ machines }) => machines));
  return `A caller asks as ${name} for ${wanted} for ${minutes} minutes${why}. ${outcome}`;
}

/** The cloud takes the models, the zones and the markets in turn. */
function addMachines(world, grant, ask, prefix, count, facts) {
  const { models, omitsType, team } = ask;
  const { cluster } = grant.reservation;
  const isSized = "cpu" in grant.node.capacity;
  const knowsFamily = !omitsType && models.every((model) => isFixed(model) && world.knows(cluster, model));
  const unforetold = [
    REGION,
    ...(ask.omitsTeam ? [TEAM] : []),
    ...(omitsType && models.length === 1 ? [TYPE] : []),
    ...(knowsFamily ? [] : [world.setting.familyKey]),
  ];
  grant.mayVary = models.length > 1 || !(isSized || world.knows(cluster, models[0]));
  grant.machines = Array.from({ length: count }, (_, index) => {
    const model = models[index % models.length];
    const zone = ZONES[(ZONES.indexOf(ask.zone) + (ask.anyZone ? index : 0)) % ZONES.length];
    const sizedLike = isSized ? undefined : world.misleaderOn(cluster, model);
    const spot = ask.anyMarket && index % 2 === 1 ? !ask.spot : ask.spot;
    const unsized = !isSized && !world.knows(cluster, model);
    return world.addMachine(
      prefix + (index + 1),
      cluster,
      { model, zone, team, spot },
      { ...facts, grant, unforetold, sizedLike, unsized },
    );
  });
  world.grants.push(grant);
  return grant;
}

export const callers = {
  reserve: { weight: 8, on: reachable, choose: chooseReserve, play: reserve },

  replace: {
    weight: 3,
    on: (world) =>
      world.alive.filter(
        ({ node, objects, cluster }) => world.setting.maxSurge > 0 && node && !objects && cluster.loaded,
      ),
    choose: chooseReserve,
    play: (world, step, old) => reserve(world, step, old.cluster, old),
  },

  schedule: {
    weight: 1,
    on: reachable,
    choose: chooseAsk,
    async play({ setting }, step, cluster) {
      const node = shapeOf(step, setting);
      const asks = [{ node, count: step.count, minCount: 1 }];
      const request = { id: `job${step.id}`, autoscaler: "scheduler", asks, claimable: true };
      const answer = await cluster.call("reserve", request).catch(unlessStale);
      return `A scheduler holds ${answer?.allowances[0].count ?? 0} claimable slots of ${shapeWords(node)}.`;
    },
  },

  renew: {
    weight: 2,
    on: lasting,
    async play(world, _, reservation) {
      const answer = await reservation.cluster.call("renewReservation", {
        id: reservation.name,
        ttl: ttlOf(20),
      });
      reservation.expires = world.now + 20 * MINUTE;
      const state = ReservationState[answer.reservation.state];
      return `The caller renews ${reservation.name}, which is ${state}, for 20 minutes.`;
    },
  },

  release: {
    weight: 3,
    on: lasting,
    async play(world, _, reservation) {
      const mayYetShow = ({ shown, gone, launched }) => !shown && (!gone || launched);
      const unseen = reservation.grants.map(({ machines }) => machines.filter(mayYetShow).length);
      reservation.released = unseen.every((count) => count === 0);
      const keepOpen = reservation.released ? [] : unseen;
      await reservation.cluster.call("releaseReservation", { id: reservation.name, keepOpen });
      const kept = reservation.released ? "" : `, but keeps ${listOf(unseen)} open`;
      return `The caller releases ${reservation.name}${kept}.`;
    },
  },
};
