import { SECOND } from "../model/limits.js";

/** All in milliseconds. */
export interface Timings {
  /** How long the API server is asked to keep each watch open. Whole seconds. */
  readonly watch: number;
  /** The most that `stretchFor` adds. A cluster is known only up to the end of its last watch, so this ages it. */
  readonly longestStretch: number;
  /** A connection that says nothing for this long is dead. Longer than `watch`, since a watch may be quiet. */
  readonly silence: number;
  readonly firstRetry: number;
  readonly longestRetry: number;
  /** How often to look for a CRD that is not installed. */
  readonly rediscovery: number;
  /** How long a CRD must stay missing to be taken as not installed. Every start without one waits for this. */
  readonly absence: number;
  /** The same for a CRD that was there before. It is longer, because a glitch is likelier than an uninstall. */
  readonly removal: number;
  readonly confirmation: number;
}

export const TIMINGS: Timings = {
  watch: 8 * SECOND,
  longestStretch: 17 * SECOND,
  silence: 20 * SECOND,
  firstRetry: SECOND / 4,
  longestRetry: 10 * SECOND,
  rediscovery: 5 * SECOND,
  absence: SECOND,
  removal: 10 * SECOND,
  confirmation: 5 * SECOND,
};

const WATCH_FOR_EACH_MEMBER = SECOND / 10;

/** How much longer than usual a member's watches last, and its other regular calls wait, in a fleet of this size. */
export function stretchFor(members: number, timings: Timings): number {
  const wanted = Math.floor((members * WATCH_FOR_EACH_MEMBER - TIMINGS.watch) / SECOND) * SECOND;
  return Math.min(Math.max(0, wanted), timings.longestStretch);
}
