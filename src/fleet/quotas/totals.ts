// Adds the clusters' parts up to each FleetQuota's totals, and says when it cannot be sure enough of them to grant.
import type { Problem } from "../../model/problem.js";
import { touched, type Draft, type View } from "../../model/records.js";
import { amountOf, type Resources } from "../../model/resources.js";
import { quote } from "../../model/text.js";
import { clusters, getCluster, HUB } from "../../quota/clusters/clusters.js";
import { FLEET } from "../../quota/counting/quota-ref.js";
import { currencyOf, noneOf } from "../../quota/counting/totals.js";
import {
  coverages,
  coveragesByQuota,
  fleetUsages,
  type Amounts,
  type Coverage,
  type FleetUsage,
} from "../../quota/counting/usage.js";
import { quotas } from "../../quota/validity/quotas.js";
import { changedFleetQuotas, rulesOf, type FleetRules } from "./rules.js";

export function emptyTotal({ quota, generation, selector, limits, shares }: FleetRules): FleetUsage {
  const none = noneOf(limits.keys());
  return {
    ...{ cluster: FLEET, quota, fleet: true, generation, selector, limits, ...none },
    shares: shares.map((share) => ({
      name: share.name,
      selector: share.selector,
      guaranteed: share.guaranteed,
      ...none,
    })),
    clusters: { current: 0, stale: 0, loading: 0, unwatched: 0, left: 0 },
  };
}

export function deriveFleetTotals(draft: Draft): void {
  const totals = new Map<string, FleetUsage | undefined>();
  const add = (coverage: Coverage, sign: 1 | -1) => {
    const total = totals.get(coverage.quota) ?? draft.get(fleetUsages, [coverage.quota]);
    totals.set(coverage.quota, total && withCoverage(total, coverage, sign));
  };
  // `deriveCoverage` has set the totals of a changed quota to zero.
  const changed = changedFleetQuotas(draft);
  for (const name of changed) for (const coverage of draft.list(coveragesByQuota, [name])) add(coverage, 1);
  for (const { before, after } of draft.changes(coverages)) {
    if (before && !changed.has(before.quota)) add(before, -1);
    if (after && !changed.has(after.quota)) add(after, 1);
  }

  const isHubTouched = touched(draft, clusters).some(({ id }) => id === HUB);
  const judged = (isHubTouched ? draft.list(quotas, [FLEET]) : touched(draft, quotas)).filter(
    ({ cluster }) => cluster === FLEET,
  );
  for (const name of new Set([...changed, ...totals.keys(), ...judged.map((quota) => quota.name)])) {
    const [total, rules] = [totals.get(name) ?? draft.get(fleetUsages, [name]), rulesOf(draft, name)];
    if (total && rules)
      draft.put(fleetUsages, {
        ...total,
        currency: currencyOf(draft, total.limits),
        blocked: whyBlocked(draft, rules, total),
      });
  }
}

export function withCoverage(total: FleetUsage, coverage: Coverage, sign: 1 | -1): FleetUsage {
  const parts = new Map(coverage.shares.map((share) => [share.name, share]));
  return {
    ...plus(total, coverage, sign),
    shares: total.shares?.map((share) => plus(share, parts.get(share.name), sign)),
    clusters: { ...total.clusters, [coverage.standing]: total.clusters[coverage.standing] + sign },
  };
}

function plus<A extends Amounts>(amounts: A, part: Amounts | undefined, sign: 1 | -1): A {
  if (!part) return amounts;
  const add = (totals: Resources, more: Resources) =>
    new Map(
      Array.from(totals, ([resource, total]) => [resource, total + BigInt(sign) * amountOf(more, resource)]),
    );
  return { ...amounts, used: add(amounts.used, part.used), reserved: add(amounts.reserved, part.reserved) };
}

/** The message names no cluster, since every caller under the quota may see it. */
function whyBlocked(view: View, rules: FleetRules, { clusters: count }: FleetUsage): Problem | undefined {
  if (rules.pending) return rules.pending;
  const hub = getCluster(view, HUB);
  const subject = `fleet quota ${quote(rules.quota)}`;
  if (hub.firstStartUntil !== undefined && (count.loading > 0 || hub.sync.state === "loading")) {
    const message = `${subject} grants nothing until its clusters have been read, which takes at most two minutes`;
    return { reason: "FleetLoading", message };
  }
  if (!rules.requireCurrent) return undefined;
  const behind = count.stale + count.loading + count.unwatched;
  if (behind === 0 && hub.sync.state === "current") return undefined;
  const cause =
    behind === 0 ? "the hub is" : behind === 1 ? "1 of its clusters is" : `${behind} of its clusters are`;
  return { reason: "FleetNotCurrent", message: `${subject} has requireCurrent, and ${cause} not CURRENT` };
}
