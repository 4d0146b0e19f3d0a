// A denial as history and the metrics count it: once for each limit in its way.
import type { Refusals } from "../../model/notes.js";
import { toNumber } from "../../model/quantity.js";
import type { View } from "../../model/records.js";
import { clusters } from "../clusters/clusters.js";
import { refOf } from "../counting/quota-ref.js";
import { leftOf, limitsOf } from "../counting/usage.js";
import type { Denial } from "./denials.js";

/** An ask can run into a thousand limits, and what a refused call leaves behind must be small. */
const MOST_LIMITS = 20;

export function refusalsIn(view: View, denial: Denial, shadow: boolean): Refusals[] {
  const { cluster, autoscaler, group, asks, time } = denial;
  const names = view.get(clusters, [cluster])?.names ?? [];
  const nodes = asks.reduce((sum, { count }) => sum + count, 0);
  return denial.shortfalls.slice(0, MOST_LIMITS).map((shortfall) => {
    const { resource, limit, headroom, needed, currency } = shortfall;
    // A shortfall's headroom stops at zero, and a quota in shadow mode is often far over its limit.
    const usage = headroom === 0n ? limitsOf(view, cluster, shortfall) : undefined;
    const left = usage && leftOf(usage, resource) < 0n ? leftOf(usage, resource) : headroom;
    return {
      ...{ names, autoscaler, group, ...refOf(shortfall), resource, shadow, currency },
      ...{ count: 1, startTime: time, endTime: time, limit: toNumber(limit) },
      largest: { amount: toNumber(needed), nodes },
      wanted: toNumber(limit - left + needed),
    };
  });
}
