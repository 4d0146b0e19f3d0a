// What a spec of either kind of quota would do if it were enforced, counted by the code that would then count it.
import type { View } from "../../model/records.js";
import { amountOf, type Resources } from "../../model/resources.js";
import { indexing } from "../../model/selector.js";
import { mapping, type Work } from "../../model/work.js";
import { clusters, getCluster, type Cluster } from "../../quota/clusters/clusters.js";
import { FLEET } from "../../quota/counting/quota-ref.js";
import { countCoverage, currencyOf } from "../../quota/counting/totals.js";
import { coverages, leftOf, type Coverage, type Usage } from "../../quota/counting/usage.js";
import { parseSpec, type QuotaSpec } from "../../quota/validity/spec.js";
import type { Home } from "../../quota/validity/validators.js";
import { sharesIn, standingOf } from "./coverage.js";
import { rulesBy, type FleetRules } from "./rules.js";
import { emptyTotal, withCoverage } from "./totals.js";
import { nameSeen, type Sees } from "./visibility.js";

/** Each list has those first that take most of a limit. */
export interface Diff {
  readonly usage: Usage;
  readonly entering: readonly Coverage[];
  /** As they count today. */
  readonly leaving: readonly Coverage[];
  /** The clusters that hold some of a resource that would be over its limit. */
  readonly over: readonly Coverage[];
}

/**
 * Undefined for a malformed spec. Only the clusters that the caller `sees` are counted: a selector of its own
 * choosing would otherwise let it search the others' nodes.
 */
export function* diffQuota(
  view: View,
  home: Home,
  name: string,
  spec: QuotaSpec,
  sees: Sees,
): Work<Diff | undefined> {
  const { selector, limits, complaints } = parseSpec(spec);
  if (complaints.length > 0) return undefined;
  yield* indexing(selector);
  const rules = home.id === FLEET ? rulesBy(name, spec, 0) : undefined;
  const currency = currencyOf(view, limits);
  if (rules) {
    const diff = yield* diffFleetQuota(view, rules, sees);
    return { ...diff, usage: { ...diff.usage, currency } };
  }

  const own = { quota: name, generation: 0, selector, limits, currency };
  const part = countIn(view, getCluster(view, home.id), own, []);
  const usage = { ...own, cluster: home.id, used: part.used, reserved: part.reserved };
  return { usage, entering: [], leaving: [], over: overIn(usage, [part]) };
}

function* diffFleetQuota(view: View, rules: FleetRules, sees: Sees): Work<Diff> {
  const found = yield* mapping(yield* coverageBy(view, rules, sees), ({ cluster, old, shares }) => ({
    old,
    next: shares && countIn(view, cluster, rules, shares),
  }));
  const parts = found.flatMap(({ next }) => next ?? []);
  let usage = emptyTotal(rules);
  for (const part of parts) {
    usage = withCoverage(usage, part, 1);
    yield;
  }
  const entering = found.flatMap(({ old, next }) => (old ? [] : (next ?? [])));
  const leaving = found.flatMap(({ old, next }) => (next ? [] : (old ?? [])));
  return {
    usage,
    entering: largestFirst(entering, rules.limits),
    leaving: largestFirst(leaving, rules.limits),
    over: overIn(usage, parts),
  };
}

/** Each cluster that the caller sees. It has `old` if it is covered today, and `shares` if these rules cover it. */
export function coverageBy(view: View, rules: FleetRules, sees: Sees) {
  const seen = view.list(clusters, []).filter(({ id }) => nameSeen(view, id, sees) !== undefined);
  return mapping(seen, (cluster) => {
    const old = view.get(coverages, [cluster.id, rules.quota]);
    // By the names that the caller sees, or it could find out what else lists a cluster of its own.
    const names = cluster.names.filter(sees);
    return { cluster, old, shares: sharesIn(view, rules, { ...cluster, names }, old) };
  });
}

function countIn(
  view: View,
  cluster: Cluster,
  rules: Parameters<typeof countCoverage>[2],
  shares: readonly string[],
): Coverage {
  return countCoverage(view, { cluster: cluster.id, standing: standingOf(cluster) }, rules, shares);
}

function overIn(usage: Usage, parts: readonly Coverage[]): Coverage[] {
  const passed = new Map([...usage.limits].filter(([resource]) => leftOf(usage, resource) < 0n));
  return largestFirst(parts, passed).filter((part) => weightOf(part, passed) > 0);
}

function largestFirst(parts: readonly Coverage[], limits: Resources): Coverage[] {
  const weighed = parts.map((part) => ({ part, weight: weightOf(part, limits) }));
  return weighed.sort((a, b) => b.weight - a.weight).map(({ part }) => part);
}

/** The largest fraction that it takes of any of these limits. */
function weightOf({ used, reserved }: Coverage, limits: Resources): number {
  const fractions = Array.from(
    limits,
    ([resource, limit]) =>
      Number(amountOf(used, resource) + amountOf(reserved, resource)) / Number(limit || 1n),
  );
  return Math.max(0, ...fractions);
}
