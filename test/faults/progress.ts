// The signs of a service at work. Without them, one that refused everything would break no promise.
import { now } from "./history.js";

export const SIGNS_OF_WORK = {
  grant: ({ type, isFirstGrant }) => type === "reserved" && isFirstGrant,
  denial: ({ type, reservation }) => type === "reserved" && !reservation,
  release: ({ type }) => type === "released",
  fill: ({ type, isFirstFill }) => type === "reserved" && isFirstFill,
  verdict: ({ type }) => type === "judged",
};

function nextSign(history, name) {
  const since = now();
  return history.next(`a ${name}`, (event) => SIGNS_OF_WORK[name](event) && event.sent > since);
}

export function nextGrant(history) {
  return nextSign(history, "grant");
}

export function nextOfEverything(history) {
  return Promise.all(Object.keys(SIGNS_OF_WORK).map((name) => nextSign(history, name)));
}
