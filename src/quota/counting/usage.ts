// How full each enforced quota is. Commands never write this themselves: `deriveUsage` updates it after each one.
import { fields, resourcesCodec } from "../../model/codec.js";
import { HOSTNAME } from "../../model/names.js";
import type { Quantity } from "../../model/quantity.js";
import { putOrRemove, type Change, type Draft, type Table, type View } from "../../model/records.js";
import { amountOf, NODES, type Resources } from "../../model/resources.js";
import { maySelect, type Selector } from "../../model/selector.js";
import type { Shape } from "../../model/shape.js";
import type { ClusterId } from "../clusters/clusters.js";
import { pendingMachines, type PendingMachines } from "./pending-machines.js";
import { nodes, nodeShapes, type Node } from "./nodes.js";
import { enforcedOf, findQuota, quotas, type Quota } from "../validity/quotas.js";
import { openSlots, reservations, slotSets, type Reservation } from "../reservations/reservations.js";
import { parseSpec } from "../validity/spec.js";
import type { QuotaRef } from "./quota-ref.js";

/** All that a decision needs to know of a quota. The record exists only while the quota has an enforced generation. */
export interface Usage extends QuotaRef {
  readonly cluster: ClusterId;
  readonly generation: number;
  readonly selector: Selector;
  readonly limits: Resources;
  readonly used: Resources;
  readonly reserved: Resources;
}

export const usages: Table<Usage> = {
  kind: "usage",
  codec: fields<Usage>({ limits: resourcesCodec, used: resourcesCodec, reserved: resourcesCodec }),
  key: (usage) => [usage.cluster, usage.quota],
};

/** Every quota that counts this cluster's nodes. Rules find their quotas only through this and `limitsOf`. */
export function limitsOver(view: View, cluster: ClusterId): Usage[] {
  return view.list(usages, [cluster]);
}

/** Undefined if the quota is no longer enforced. */
export function limitsOf(view: View, cluster: ClusterId, { quota }: QuotaRef): Usage | undefined {
  return view.get(usages, [cluster, quota]);
}

/** Negative when the quota is over its limit. */
export function leftOf(
  { limits, used, reserved }: Pick<Usage, "limits" | "used" | "reserved">,
  resource: string,
): Quantity {
  return amountOf(limits, resource) - amountOf(used, resource) - amountOf(reserved, resource);
}

/** A number of nodes or slots of one shape. The count is negative for those that a commit removes. */
interface Load {
  readonly shape: Shape;
  readonly count: number;
}

const nodeLoads = ({ shape }: Node): Load[] => [{ shape, count: 1 }];
const slotLoads = (reservation: Reservation): Load[] =>
  openSlots(reservation).map(({ ask, open }) => ({ shape: ask.shape, count: open }));

export function deriveUsage(draft: Draft): void {
  const used = differences(draft.changes(nodes), nodeLoads);
  const inSlots = differences(draft.changes(reservations), slotLoads);
  const pending = differences(draft.changes(pendingMachines), (pending: PendingMachines) => [pending]);
  for (const cluster of new Set([...used.keys(), ...inSlots.keys(), ...pending.keys()])) {
    const reserved = [...(inSlots.get(cluster) ?? []), ...(pending.get(cluster) ?? [])];
    for (const usage of limitsOver(draft, cluster)) {
      const changed = plus(usage, used.get(cluster) ?? [], reserved);
      if (changed.used !== usage.used || changed.reserved !== usage.reserved) draft.put(usages, changed);
    }
  }

  for (const { before, after } of draft.changes(quotas)) {
    const changed = after ?? before;
    if (!changed || before?.enforced === after?.enforced) continue;
    const quota = findQuota(draft, changed.cluster, changed.name);
    putOrRemove(draft, usages, [changed.cluster, changed.name], quota && recount(draft, quota));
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
  return { cluster, quota: name, generation: enforced.number, limits, ...counted };
}

type Count = Pick<Usage, "selector" | "used" | "reserved">;

/** How much of these resources a quota with this selector would count. */
export function countUnder(
  view: View,
  cluster: ClusterId,
  selector: Selector,
  resources: readonly string[],
): Count {
  const none = new Map(resources.map((resource) => [resource, 0n]));
  const unused = { selector, used: none, reserved: none };
  const pending = plus(unused, [], [...view.scan(pendingMachines, [cluster])]);

  // The tallies group by `Shape.key`, which leaves out the hostname. A selector on hostnames has to read every
  // record.
  if (selector.some(({ key }) => key === HOSTNAME)) {
    const used = [...view.scan(nodes, [cluster])].flatMap(nodeLoads);
    return plus(pending, used, [...view.scan(reservations, [cluster])].flatMap(slotLoads));
  }
  return plus(
    pending,
    Array.from(view.counts(nodeShapes, [cluster]), ({ item, count }) => ({ shape: item, count })),
    Array.from(view.counts(slotSets, [cluster]), ({ item, count }) => ({ shape: item.shape, count })),
  );
}

function plus<C extends Count>(usage: C, used: readonly Load[], reserved: readonly Load[]): C {
  const add = (totals: Resources, loads: readonly Load[]): Resources => {
    const selected = loads.filter(({ shape }) => maySelect(usage.selector, shape));
    if (selected.length === 0) return totals;
    const sum = (resource: string, from: Quantity) =>
      selected.reduce((total, { shape, count }) => total + shape.cost(resource) * BigInt(count), from);
    return new Map(Array.from(totals, ([resource, total]) => [resource, sum(resource, total)]));
  };
  return { ...usage, used: add(usage.used, used), reserved: add(usage.reserved, reserved) };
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
