// Folds denials into episodes: runs for one cluster, autoscaler, group, limit and mode.
import { MINUTE } from "../model/limits.js";
import type { Refusals } from "../model/notes.js";

/** Both autoscalers wait about 5 minutes before they try again. */
export const QUIET_FOR = 10 * MINUTE;

/** Callers choose their own names, so they could open any number. */
const MOST_OPEN = 2000;

export function episodeKey({ names, autoscaler, group, quota, fleet, resource, shadow }: Refusals): string {
  return JSON.stringify([names[0], autoscaler, group, quota, fleet, resource, shadow]);
}

export function folded(a: Refusals, b: Refusals): Refusals {
  return {
    ...(a.endTime > b.endTime ? a : b),
    count: a.count + b.count,
    startTime: Math.min(a.startTime, b.startTime),
    largest: b.largest.amount > a.largest.amount ? b.largest : a.largest,
    wanted: Math.max(a.wanted, b.wanted),
  };
}

export interface Episodes {
  readonly open: Refusals[];
  readonly begun: Refusals[];
  readonly ended: Refusals[];
}

export function advanceEpisodes(
  open: readonly Refusals[],
  refusals: readonly Refusals[],
  now: number,
): Episodes {
  const byKey = new Map(open.map((each) => [episodeKey(each), each]));
  const [begun, ended]: [Refusals[], Refusals[]] = [[], []];
  for (const next of refusals) {
    const earlier = byKey.get(episodeKey(next));
    const goesOn = earlier && next.startTime - earlier.endTime < QUIET_FOR;
    if (!goesOn) begun.push(next);
    if (earlier && !goesOn) ended.push(earlier);
    byKey.set(episodeKey(next), goesOn ? folded(earlier, next) : next);
  }
  const latestFirst = [...byKey.values()].sort((a, b) => b.endTime - a.endTime);
  const count = Math.min(MOST_OPEN, latestFirst.filter(({ endTime }) => now - endTime < QUIET_FOR).length);
  return {
    open: latestFirst.slice(0, count),
    begun,
    ended: [...ended, ...latestFirst.slice(count).reverse()],
  };
}
