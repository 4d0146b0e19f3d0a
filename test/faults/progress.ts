// The signs of a service at work. Without them, one that refused everything would break no promise.
import { CLUSTERS, QUOTAS } from "./fleet.js";
import { now } from "./history.js";

export const SIGNS_OF_WORK = {
  grant: ({ type, isFirstGrant }) => type === "reserved" && isFirstGrant,
  denial: ({ type, reservation }) => type === "reserved" && !reservation,
  release: ({ type }) => type === "released",
  fill: ({ type, isFirstFill }) => type === "reserved" && isFirstFill,
  verdict: ({ type }) => type === "judged",
};

function nextSign(history, name, where = "", matches = () => true) {
  const since = now();
  const isNext = (event) => SIGNS_OF_WORK[name](event) && matches(event) && event.sent > since;
  return history.next(`a ${name} ${where}`.trim(), isNext);
}

export function nextGrant(history) {
  return nextSign(history, "grant");
}

export function nextVerdict(history, { name }) {
  return nextSign(history, "verdict", `on ${name}`, ({ quota }) => quota === name);
}

/** Every cluster must grant, and every quota must be edited and be full. */
export function nextOfEverything(history) {
  return Promise.all([
    nextSign(history, "release"),
    nextSign(history, "fill"),
    ...CLUSTERS.map((name) => nextSign(history, "grant", `in ${name}`, ({ cluster }) => cluster === name)),
    ...QUOTAS.flatMap((quota) => [
      nextVerdict(history, quota),
      nextSign(history, "denial", `by ${quota.name}`, ({ deniedBy }) => deniedBy.includes(quota.name)),
    ]),
  ]);
}
