// A history is a setting and a list of steps, all plain data. A step names a move, and what it is made `on`.
import { checkExact, checkGrants, checkLive, Violation } from "./checks.js";
import { diceFrom } from "./dice.js";
import { pounce } from "./greedy.js";
import { callers } from "./moves/callers.js";
import { clusterApi, startDeployments } from "./moves/cluster-api.js";
import { karpenter } from "./moves/karpenter.js";
import { machines } from "./moves/machines.js";
import { fleet, readAll, startClusters } from "./moves/members.js";
import { proxy, startProxyGroups } from "./moves/proxy.js";
import { surroundings } from "./moves/surroundings.js";
import { seedIds, startService } from "./service.js";
import { chooseSetting } from "./world/setting.js";
import { MINUTE, SECOND, START_UP, World } from "./world/world.js";

const AUTOSCALERS = { callers, karpenter, clusterApi, proxy };
const MOVES = Object.assign({}, machines, surroundings, fleet, ...Object.values(AUTOSCALERS));

/** Makes up the history of a seed while playing it, since what can happen next depends on Quorate's answers. */
export function explore(seed, options) {
  const dice = diceFrom(seed);
  const setting = chooseSetting(dice, options?.always);
  const moves = Object.assign(
    {},
    machines,
    surroundings,
    setting.clusters.length > 1 && fleet,
    ...setting.autoscalers.map((name) => AUTOSCALERS[name]),
  );
  // Each history favours some moves, so that rare ones sometimes come several times in a row.
  const weights = Object.entries(moves).map(([move, { weight }]) => ({
    move,
    weight: weight * dice.pick([0.3, 1, 1, 3]),
  }));
  function* steps(world) {
    for (let id = 1, length = dice.between(6, 18) + (setting.clusters.length > 1 ? 4 : 0); id <= length;) {
      const { move } = dice.weighted(weights);
      const { on, choose } = MOVES[move];
      const target = on && dice.pick(on(world));
      if (!on || target) yield { id: id++, move, on: target?.name, ...choose?.(dice, world, target) };
    }
  }
  return play({ seed, setting }, steps, options);
}

/** Steps that cannot happen, because those that led to them were taken out, are passed over. */
export function replay(history, options) {
  return play(history, () => history.steps, options);
}

/** Gives the `history`, its `story`, and the `violation` that ended it, if any. `tamper` may break the service. */
async function play({ seed, setting }, stepsIn, { count = () => {}, tamper } = {}) {
  seedIds(diceFrom(seed));
  const world = new World(setting, await startService(setting), count);
  tamper?.(world.service);
  const [steps, story] = [[], []];
  const outcome = { history: { seed, setting, steps }, story };
  try {
    await startClusters(world);
    if (setting.prices) await world.applyPrices(setting.prices);
    for (const quota of setting.quotas) await world.applyQuota(quota);
    startProxyGroups(world);
    startDeployments(world);
    await world.flow();
    for (const step of stepsIn(world)) {
      const move = MOVES[step.move];
      const target = move.on?.(world).find(({ name }) => name === step.on);
      if (move.on && !target) continue;
      steps.push(step);
      const where =
        world.clusters.length > 1 && world.clusters.find((each) => [target, target?.cluster].includes(each));
      story.push((where ? `In ${where.name}: ` : "") + (await move.play(world, step, target)));
      checkGrants(world);
      await world.flow();
      const pounced = await pounce(world);
      if (pounced) story.push(pounced);
      checkGrants(world);
      world.tick(SECOND);
    }
    story.push("All goes quiet.");
    await goQuiet(world);
    await checkExact(world);
    await checkLive(world);
    return outcome;
  } catch (error) {
    return {
      ...outcome,
      violation: error instanceof Violation ? error : new Violation("Error", error.stack),
    };
  }
}

/** Launches that have not begun fail, the other machines report in full, listed members are read, and every ttl passes. */
async function goQuiet(world) {
  for (const machine of world.alive) {
    if (!machine.launched && !machine.objects) machine.gone = true;
    else if (!machine.node) world.register(machine);
    else if (machine.node.lacks.splice(0).length > 0) world.publish(machine);
  }
  for (const { watches } of world.clusters) watches.stalled.clear();
  await readAll(world);
  await world.flow();
  await world.pass(START_UP + MINUTE);
}
