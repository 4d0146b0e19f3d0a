// Adds up nodes and slots for each quota: by the changes of a commit, or from scratch when the quota changes.
import { HOSTNAME, HOURLY_COST } from "../../model/names.js";
import type { Quantity } from "../../model/quantity.js";
import { putOrRemove, type Change, type Draft, type View } from "../../model/records.js";
import { amountOf, NODES, type Resources } from "../../model/resources.js";
import { maySelect, type Selector } from "../../model/selector.js";
import type { Shape } from "../../model/shape.js";
import type { ClusterId } from "../clusters/clusters.js";
import { priceLists } from "../prices/price-list.js";
import { measureIn, type Measure } from "../prices/pricing.js";
import { openSlots, reservations, slotSets, type Reservation } from "../reservations/reservations.js";
import { enforcedOf, findQuota, quotas, sameGeneration, type Quota } from "../validity/quotas.js";
import { parseSpec } from "../validity/spec.js";
import { nodes, nodeShapes, type Node } from "./nodes.js";
import { pendingMachines, type PendingMachines } from "./pending-machines.js";
import { FLEET } from "./quota-ref.js";
import { capacityQuotasSelecting } from "./selecting.js";
import { coverages, fleetUsages, shareOf, usages, type Amounts, type Coverage, type Usage } from "./usage.js";

/** A number of nodes or slots of one shape. The count is negative for those that a commit removes. */
interface Load {
  readonly shape: Shape;
  readonly count: number;
}

interface Loads {
  readonly measure: Measure;
  readonly used: readonly Load[];
  readonly reserved: readonly Load[];
}

const nodeLoads = ({ shape }: Node): Load[] => [{ shape, count: 1 }];
const slotLoads = (reservation: Reservation): Load[] =>
  openSlots(reservation).map(({ ask, open }) => ({ shape: ask.shape, count: open }));

export function deriveUsage(draft: Draft): void {
  const measure = measureIn(draft);
  const used = differences(draft.changes(nodes), nodeLoads);
  const inSlots = differences(draft.changes(reservations), slotLoads);
  const pending = differences(draft.changes(pendingMachines), (pending: PendingMachines) => [pending]);
  for (const cluster of new Set([...used.keys(), ...inSlots.keys(), ...pending.keys()])) {
    const loads = {
      measure,
      used: used.get(cluster) ?? [],
      reserved: [...(inSlots.get(cluster) ?? []), ...(pending.get(cluster) ?? [])],
    };
    for (const [usage, selected] of byQuota(capacityQuotasSelecting(draft, cluster), loads))
      draft.put(
        usages,
        plus(usage, selected, () => true),
      );
    for (const coverage of draft.list(coverages, [cluster])) {
      const quota = draft.get(fleetUsages, [coverage.quota]);
      const changed = quota ? plusByShare(coverage, quota, loads) : coverage;
      if (changed !== coverage) draft.put(coverages, changed);
    }
  }
}

/** The loads that each quota may select, for the quotas that have any. */
function byQuota(selecting: (shape: Shape) => Usage[], loads: Loads): Map<Usage, Loads> {
  const found = new Map<Usage, { measure: Measure; used: Load[]; reserved: Load[] }>();
  for (const side of ["used", "reserved"] as const) {
    for (const load of loads[side]) {
      for (const usage of selecting(load.shape)) {
        const own = found.get(usage) ?? { measure: loads.measure, used: [], reserved: [] };
        own[side].push(load);
        found.set(usage, own);
      }
    }
  }
  return found;
}

/** Counts from scratch for each CapacityQuota whose enforced generation or prices have changed. It is safe to repeat. */
export function recountChangedQuotas(draft: Draft): void {
  for (const { before, after } of draft.changes(quotas)) {
    const changed = after ?? before;
    if (!changed || changed.cluster === FLEET) continue;
    if (sameGeneration(before && enforcedOf(before), after && enforcedOf(after))) continue;
    const quota = findQuota(draft, changed.cluster, changed.name);
    putOrRemove(draft, usages, [changed.cluster, changed.name], quota && recount(draft, quota));
  }
  for (const { cluster, quota: name, limits } of draft.changes(priceLists).length > 0
    ? draft.list(usages, [])
    : []) {
    const quota = limits.has(HOURLY_COST) ? findQuota(draft, cluster, name) : undefined;
    if (quota) putOrRemove(draft, usages, [cluster, name], recount(draft, quota));
  }
}

function differences<V extends { readonly cluster: ClusterId }>(
  changes: readonly Change<V>[],
  loadsOf: (value: V) => Load[],
): Map<ClusterId, Load[]> {
  const byCluster = new Map<ClusterId, Load[]>();
  const add = (value: V | undefined, sign: number) => {
    if (!value) return;
    const loads = byCluster.get(value.cluster) ?? [];
    byCluster.set(value.cluster, loads);
    for (const { shape, count } of loadsOf(value)) loads.push({ shape, count: sign * count });
  };
  for (const { before, after } of changes) {
    add(before, -1);
    add(after, 1);
  }
  return byCluster;
}

function recount(view: View, quota: Quota): Usage | undefined {
  const enforced = enforcedOf(quota);
  if (!enforced) return undefined;
  const { cluster, name } = quota;
  const { selector, limits } = parseSpec(enforced.spec);
  const counted = countUnder(view, cluster, selector, [...limits.keys()]);
  return {
    cluster,
    quota: name,
    generation: enforced.number,
    limits,
    selector,
    currency: currencyOf(view, limits),
    ...counted,
  };
}

export function currencyOf(view: View, limits: Resources): string | undefined {
  return limits.has(HOURLY_COST) ? view.get(priceLists, [])?.currency : undefined;
}

export function noneOf(resources: Iterable<string>): Amounts {
  const none = new Map(Array.from(resources, (resource) => [resource, 0n]));
  return { used: none, reserved: none };
}

/** How much of these resources a quota with this selector would count. */
export function countUnder(
  view: View,
  cluster: ClusterId,
  selector: Selector,
  resources: readonly string[],
): Amounts {
  return plus(noneOf(resources), loadsIn(view, cluster, [selector]), (shape) => maySelect(selector, shape));
}

type Rules = Pick<Usage, "quota" | "selector" | "limits"> & {
  readonly shares?: readonly { readonly name: string; readonly selector: Selector }[];
};

/** A cluster's part of a FleetQuota's usage. `shares` names those that are for this cluster. */
export function countCoverage(
  view: View,
  { cluster, standing }: Pick<Coverage, "cluster" | "standing">,
  rules: Rules,
  shares: readonly string[],
): Coverage {
  const none = noneOf(rules.limits.keys());
  const empty = {
    cluster,
    quota: rules.quota,
    standing,
    ...none,
    shares: shares.map((name) => ({ name, ...none })),
  };
  const selectors = [rules, ...(rules.shares ?? [])].map(({ selector }) => selector);
  return plusByShare(empty, rules, loadsIn(view, cluster, selectors));
}

function loadsIn(view: View, cluster: ClusterId, selectors: readonly Selector[]): Loads {
  const measure = measureIn(view);
  const pending = view.list(pendingMachines, [cluster]);
  // The tallies group by `Shape.key`, which leaves out the hostname. A selector on hostnames has to read every record.
  if (selectors.flat().some(({ key }) => key === HOSTNAME)) {
    const reserved = view.list(reservations, [cluster]).flatMap(slotLoads);
    return {
      measure,
      used: view.list(nodes, [cluster]).flatMap(nodeLoads),
      reserved: [...reserved, ...pending],
    };
  }
  const reserved = Array.from(view.counts(slotSets, [cluster]), ({ item, count }) => ({
    shape: item.shape,
    count,
  }));
  return {
    measure,
    used: Array.from(view.counts(nodeShapes, [cluster]), ({ item, count }) => ({ shape: item, count })),
    reserved: [...reserved, ...pending],
  };
}

function plusByShare(coverage: Coverage, { selector, shares = [] }: Rules, loads: Loads): Coverage {
  const total = plus(coverage, loads, (shape) => maySelect(selector, shape));
  if (total === coverage || coverage.shares.length === 0) return total;
  const here = shares.filter(({ name }) => coverage.shares.some((each) => each.name === name));
  const owners = new Map(
    [...loads.used, ...loads.reserved].map(({ shape }) => [
      shape,
      maySelect(selector, shape) && shareOf(here, shape)?.name,
    ]),
  );
  return {
    ...total,
    shares: total.shares.map((share) => plus(share, loads, (shape) => owners.get(shape) === share.name)),
  };
}

/** Returns `amounts` itself if none of the loads counts. */
function plus<A extends Amounts>(amounts: A, loads: Loads, counts: (shape: Shape) => boolean): A {
  const add = (totals: Resources, all: readonly Load[]): Resources => {
    const selected = all.filter(({ shape }) => counts(shape));
    if (selected.length === 0) return totals;
    const sum = (resource: string, from: Quantity) =>
      selected.reduce(
        (total, { shape, count }) => total + loads.measure(shape, resource) * BigInt(count),
        from,
      );
    return new Map(Array.from(totals, ([resource, total]) => [resource, sum(resource, total)]));
  };
  const [used, reserved] = [add(amounts.used, loads.used), add(amounts.reserved, loads.reserved)];
  return used === amounts.used && reserved === amounts.reserved ? amounts : { ...amounts, used, reserved };
}

/** The total capacity of these clusters' nodes. The resource "nodes" is how many there are. */
export function capacityOf(view: View, clusters: readonly ClusterId[]): Resources {
  const totals = new Map([[NODES, 0n]]);
  for (const { item: shape, count } of clusters.flatMap((cluster) => [
    ...view.counts(nodeShapes, [cluster]),
  ])) {
    for (const resource of new Set([NODES, ...shape.capacity.keys()])) {
      totals.set(resource, amountOf(totals, resource) + shape.cost(resource) * BigInt(count));
    }
  }
  return totals;
}
