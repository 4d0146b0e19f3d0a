// The clusters and quotas of every round.
import { aFleetQuota, aQuota } from "../support/builders.js";

export const MEMBERS = ["eu/a", "us/b"];
export const CLUSTERS = ["local", ...MEMBERS];

/** `limits` are the least and the most nodes that an accepted edit allows. */
export const QUOTAS = [
  { name: "general", cluster: "local", build: aQuota, limits: [3, 5] },
  { name: "fleet", cluster: "*", build: aFleetQuota, limits: [13, 16] },
];
