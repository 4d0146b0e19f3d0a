// Autoscalers and schedulers that call the API, and keep to its contract.
import { ReservationState, unlessStale } from "../service.js";
import { outcomeWords, shapeWords } from "../words.js";
import {
  isFixed,
  nominalSize,
  quantities,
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
const ownGrants = (world) => world.grants.filter(({ byCaller, released }) => byCaller && !released);

function chooseAsk(dice, { setting }) {
  const { model, zone, team } = choosePlace(dice, setting.models);
  return {
    models: [...new Set([model, ...(dice.oneIn(3) ? [dice.pick(setting.models)] : [])])],
    zone,
    team,
    count: dice.pick([1, 1, 2, 3]),
    minutes: dice.pick([5, 20]),
    omitsType: dice.oneIn(4),
    omitsSize: dice.oneIn(4),
    omitsTeam: dice.oneIn(8),
    anyZone: dice.oneIn(4),
    exactMemory: dice.oneIn(3),
  };
}

/** What the caller says of a machine that will be one of `models`. */
function shapeOf({ models, zone, team, omitsType, omitsSize, omitsTeam, anyZone, exactMemory }, setting) {
  const [labels, undecidedLabels, most] = [{}, [], {}];
  const types = [...new Set(models.map(typeOf))];
  if (models.length > 1) undecidedLabels.push({ key: TYPE, values: omitsType ? [] : types });
  else if (!omitsType) labels[TYPE] = types[0];
  if (anyZone) undecidedLabels.push({ key: ZONE, values: ZONES });
  else labels[ZONE] = zone;
  if (team && !omitsTeam) labels[TEAM] = team;

  const isSized = omitsType || !omitsSize || !models.every(isFixed);
  for (const model of isSized ? models : []) {
    const { nodes, ...size } = (exactMemory ? trueSize : nominalSize)(model, setting);
    for (const resource in size) most[resource] = Math.max(most[resource] ?? 0, size[resource]);
  }
  return { labels, undecidedLabels, capacity: quantities(most) };
}

async function reserve(world, step, old) {
  const { setting } = world;
  const { models, count, minutes, omitsType, team } = step;
  const [name, node] = [`r${step.id}`, shapeOf(step, setting)];
  const asks = [{ node, count, minCount: 1, replaces: old ? [old.name] : [] }];
  const request = { id: name, autoscaler: "caller", asks, ttl: ttlOf(minutes) };
  const answer = await world.service.call("reserve", request).catch(unlessStale);
  const granted = answer?.allowances[0].count ?? 0;
  world.count(
    answer ? (granted < count ? "asks cut or denied" : "asks granted in full") : "asks while stale",
  );

  const isSized = "cpu" in node.capacity;
  const mayVary = models.length > 1 || !(isSized || world.knows(models[0]));
  const grant = { name, node, models, mayVary, time: world.now, expires: world.now + minutes * MINUTE };
  const unforetold = [
    ...(step.omitsTeam ? [TEAM] : []),
    ...(omitsType && models.length === 1 ? [TYPE] : []),
    ...(omitsType || !models.every((model) => isFixed(model) && world.knows(model))
      ? [setting.familyKey]
      : []),
  ];
  grant.byCaller = true;
  grant.machines = Array.from({ length: granted }, (_, index) => {
    const model = models[index % models.length];
    const zone = ZONES[(ZONES.indexOf(step.zone) + (step.anyZone ? index : 0)) % ZONES.length];
    const reservation = step.namesIt ? name : undefined;
    const sizedByRumour = !isSized && world.isRumour(model);
    const facts = { grant, unforetold, reservation, sizedByRumour, replaces: old };
    return world.addMachine(`${name}-${index + 1}`, { model, zone, team }, facts);
  });
  if (granted > 0) world.grants.push(grant);
  const why = `${old ? ` to replace ${old.name}` : ""}${step.namesIt ? ", and will name it on its nodes" : ""}`;
  return `A caller asks as ${name} for ${count} of ${shapeWords(node)} for ${minutes} minutes${why}. ${outcomeWords(grant.machines)}`;
}

const chooseReserve = (dice, world) => ({ ...chooseAsk(dice, world), namesIt: dice.oneIn(4) });

export const callers = {
  reserve: { weight: 8, choose: chooseReserve, play: reserve },

  replace: {
    weight: 3,
    on: (world) => world.alive.filter(({ node, objects }) => world.setting.maxSurge > 0 && node && !objects),
    choose: chooseReserve,
    play: reserve,
  },

  schedule: {
    weight: 1,
    choose: chooseAsk,
    async play({ service, setting }, step) {
      const node = shapeOf(step, setting);
      const asks = [{ node, count: step.count, minCount: 1 }];
      const request = { id: `job${step.id}`, autoscaler: "scheduler", asks, claimable: true };
      const answer = await service.call("reserve", request).catch(unlessStale);
      return `A scheduler holds ${answer?.allowances[0].count ?? 0} claimable slots of ${shapeWords(node)}.`;
    },
  },

  renew: {
    weight: 2,
    on: (world) => ownGrants(world).filter(({ expires }) => expires > world.now),
    async play(world, _, grant) {
      const { reservation } = await world.service.call("renewReservation", {
        id: grant.name,
        ttl: ttlOf(20),
      });
      grant.expires = world.now + 20 * MINUTE;
      return `The caller renews ${grant.name}, which is ${ReservationState[reservation.state]}, for 20 minutes.`;
    },
  },

  release: {
    weight: 3,
    on: (world) => ownGrants(world).filter(({ expires }) => expires > world.now),
    async play(world, _, grant) {
      const unseen = grant.machines.filter(({ shown, gone, launched }) => !shown && (!gone || launched));
      grant.released = unseen.length === 0;
      const keepOpen = grant.released ? [] : [unseen.length];
      await world.service.call("releaseReservation", { id: grant.name, keepOpen });
      return `The caller releases ${grant.name}${grant.released ? "" : `, but keeps ${unseen.length} open`}.`;
    },
  },
};
