import { SECOND } from "../model/limits.js";

/** All in milliseconds. */
export interface Timings {
  /** How long the API server is asked to keep each watch open. Whole seconds. */
  readonly watch: number;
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
  silence: 20 * SECOND,
  firstRetry: SECOND / 4,
  longestRetry: 10 * SECOND,
  rediscovery: 5 * SECOND,
  absence: SECOND,
  removal: 10 * SECOND,
  confirmation: 10 * SECOND,
};
