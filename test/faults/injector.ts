// Deals faults out of a shuffled deck, and lets the service show after each that it still works.
import { FAULTS } from "./faults.js";
import { now, Stall } from "./history.js";
import { nextGrant, nextOfEverything } from "./progress.js";

const FAULTS_BETWEEN_FULL_CHECKS = 25;
const MOST_MISSES_IN_A_ROW = 20;

/** Returns once `count` faults have taken effect, or at `until`. Every one of `kinds` comes once before any comes again. */
export async function injectFaults({
  count,
  until = Infinity,
  kinds,
  deployment,
  history,
  chance,
  administrator,
}) {
  const weighted = kinds.flatMap((kind) => Array(FAULTS[kind].weight).fill(kind));
  let deck = chance.shuffled(kinds);
  let dealt = 0;
  let misses = 0;
  let lastLook = { primary: await deployment.primary(), time: now() };

  const isOver = () => dealt >= count || now() > until;

  function deal(allowed) {
    const at = dealt < count ? deck.findIndex((kind) => allowed.includes(kind)) : -1;
    if (at < 0) return undefined;
    dealt++;
    return deck.splice(at, 1)[0];
  }

  /** Sentinel may also fail over unasked, when a restart is slow or the machine is busy. */
  async function noteFailover() {
    const look = { primary: await deployment.primary(), time: now() };
    if (look.primary !== lastLook.primary) {
      await deployment.redis.settled();
      await nextGrant(history);
      history.record("unsettled", { began: lastLook.time });
    }
    lastLook = look;
  }

  async function inject(kind, outer) {
    const fault = FAULTS[kind];
    const candidates = deployment.replicas.filter((replica) => replica !== outer);
    const replica = fault.victim ? fault.victim(candidates) : chance.pick(candidates);

    async function meanwhile(...allowed) {
      if (outer) return;
      await nextGrant(history);
      const inner = deal(allowed);
      if (inner) await inject(inner, replica);
    }

    const began = now();
    const means = { deployment, replica, history, chance, administrator, meanwhile };
    const tookEffect = replica && (await fault.inject(means));
    await nextGrant(history);
    if (fault.losesHistory) history.record("unsettled", { began });
    await noteFailover();

    if (tookEffect) {
      misses = 0;
      history.record("fault", { kind, replica: replica.name, began, overlaps: outer !== undefined });
    } else {
      if (++misses > MOST_MISSES_IN_A_ROW) throw new Stall(`a chance to ${kind}`);
      dealt--;
      deck.push(kind);
      // A lease holder may be what was missing, and there is one again once nodes fill slots.
      if (!replica) await nextOfEverything(history);
    }
  }

  for (let checked = 0; !isOver();) {
    if (deck.length === 0) deck = chance.shuffled(weighted);
    await inject(deal(kinds));
    if (isOver() || dealt - checked < FAULTS_BETWEEN_FULL_CHECKS) continue;
    checked = dealt;
    await nextOfEverything(history);
  }
  await nextOfEverything(history);
}
