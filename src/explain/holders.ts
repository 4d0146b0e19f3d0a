// Who holds a quota's room. It reads tallies, so its cost does not grow with the number of nodes.
import { HOSTNAME, INSTANCE_TYPE, NODE_POOL } from "../model/names.js";
import type { Quantity } from "../model/quantity.js";
import type { Tally, View } from "../model/records.js";
import { amountOf } from "../model/resources.js";
import { maySelect } from "../model/selector.js";
import type { Shape } from "../model/shape.js";
import { compareText } from "../model/text.js";
import { pendingMachines } from "../quota/counting/pending-machines.js";
import { nodeShapes } from "../quota/counting/nodes.js";
import { openSlots, reservations, type Reservation } from "../quota/reservations/reservations.js";
import type { Usage } from "../quota/counting/usage.js";
import { measureIn } from "../quota/prices/pricing.js";

export interface Holder {
  /** "nodes" are those with neither a NodePool nor an instance type. */
  readonly kind: "nodePool" | "instanceType" | "nodes" | "reservations" | "scaleUp";
  /** The NodePool, the type, the autoscaler, or the Cluster API group as "Kind/namespace/name". */
  readonly name: string;
  readonly amount: Quantity;
}

export const slotsByAutoscaler: Tally<Reservation, { readonly autoscaler: string; readonly shape: Shape }> = {
  table: reservations,
  counts: (reservation) => {
    const { cluster, autoscaler } = reservation;
    return openSlots(reservation).map(({ ask: { shape }, open }) => ({
      key: [cluster, autoscaler, shape.key, shape.hostname ?? ""],
      item: { autoscaler, shape },
      count: open,
    }));
  },
};

/**
 * Largest first. The amounts add up to what the quota counts as used and reserved of this resource. For a FleetQuota,
 * give `usage` the `cluster` and `used` of one coverage.
 */
export function holdersOf(view: View, usage: Usage, resource: string): Holder[] {
  const { cluster, selector } = usage;
  const found = new Map<string, Holder>();
  const add = (kind: Holder["kind"], name: string, amount: Quantity) => {
    const key = `${kind} ${name}`;
    if (amount > 0n) found.set(key, { kind, name, amount: amount + (found.get(key)?.amount ?? 0n) });
  };
  const costOf = (shape: Shape, count: number) =>
    maySelect(selector, shape) ? measureIn(view)(shape, resource) * BigInt(count) : 0n;

  // The tally of nodes leaves hostnames out, so it cannot tell which of them such a quota selects.
  if (selector.some(({ key }) => key === HOSTNAME)) add("nodes", "", amountOf(usage.used, resource));
  else
    for (const { item, count } of view.counts(nodeShapes, [cluster]))
      add(...ownerOf(item), costOf(item, count));
  for (const { item, count } of view.counts(slotsByAutoscaler, [cluster]))
    add("reservations", item.autoscaler, costOf(item.shape, count));
  for (const { holder, shape, count } of view.scan(pendingMachines, [cluster]))
    add("scaleUp", groupOf(holder), costOf(shape, count));

  return [...found.values()].sort((a, b) => Number(b.amount - a.amount) || compareText(a.name, b.name));
}

function ownerOf(shape: Shape): [kind: Holder["kind"], name: string] {
  const [pool, type] = [shape.label(NODE_POOL), shape.label(INSTANCE_TYPE)];
  if (pool) return ["nodePool", pool];
  return type ? ["instanceType", type] : ["nodes", ""];
}

/** A scale-up that was admitted and is not stored yet holds its room as "rise/Kind/namespace/name/shape". */
export function groupOf(holder: string): string {
  return holder.replace(/^rise\/(.*)\/[^/]*$/, "$1");
}
