// Who holds a quota's room, item by item. `holders.ts` has the coarser totals that Events can afford on every denial.
import { groups, type Group } from "../fleet/cluster-api/groups.js";
import { HOSTNAME, INSTANCE_TYPE, NODE_POOL } from "../model/names.js";
import type { Index, View } from "../model/records.js";
import { amountOf, type Resources } from "../model/resources.js";
import type { Scope } from "../model/scope.js";
import { maySelect } from "../model/selector.js";
import type { Shape } from "../model/shape.js";
import { nodes, nodeShapes, phaseOf, type Node } from "../quota/counting/nodes.js";
import { pendingMachines } from "../quota/counting/pending-machines.js";
import type { Usage } from "../quota/counting/usage.js";
import { measureIn } from "../quota/prices/pricing.js";
import { openByExpiry, openSlots, type Reservation } from "../quota/reservations/reservations.js";
import { groupOf } from "./holders.js";

export type Holder =
  | { readonly kind: "nodes"; readonly pool: string; readonly phase: ReturnType<typeof phaseOf> }
  | { readonly kind: "reservation"; readonly reservation: Reservation; readonly capacity: Resources }
  | {
      readonly kind: "scaleUp";
      /** Kind, namespace and name. Empty if the caller may not see the group. */
      readonly group: readonly string[];
      /** Undefined too for a scale-up that has only been admitted. */
      readonly stored?: Group;
      readonly capacity: Resources;
    };

export interface Holding {
  readonly holder: Holder;
  readonly instanceType: string;
  readonly count: number;
  /** Of each resource that the quota limits. */
  readonly amounts: Resources;
}

/** Nodes that are coming or going. The tally of shapes knows no phases, and these are few. */
export const nodesInTransit: Index<Node> = {
  table: nodes,
  keys: (node) => (phaseOf(node) === "registered" ? [] : [[node.cluster]]),
};

/** By their amount of `resource`, largest first. They add up to what the quota counts as used and reserved. */
export function holdingsOf(
  view: View,
  usage: Usage,
  resource: string,
  sees: (scope: Scope) => boolean,
): Holding[] {
  const { cluster, selector, limits } = usage;
  const found = new Map<unknown, Holding>();
  /** What has the same key is added up. */
  const add = (key: unknown, holder: Holder, shape: Shape, count: number) => {
    if (!maySelect(selector, shape)) return;
    const earlier = found.get(key);
    const total = (each: string) =>
      (earlier?.amounts.get(each) ?? 0n) + measureIn(view)(shape, each) * BigInt(count);
    found.set(key, {
      holder,
      instanceType: shape.label(INSTANCE_TYPE) ?? "",
      count: (earlier?.count ?? 0) + count,
      amounts: new Map(Array.from(limits.keys(), (each) => [each, total(each)])),
    });
  };
  const addNodes = (shape: Shape, phase: ReturnType<typeof phaseOf>, count: number) => {
    const pool = shape.label(NODE_POOL) ?? "";
    add([pool, shape.label(INSTANCE_TYPE), phase].join(), { kind: "nodes", pool, phase }, shape, count);
  };

  // The tally leaves hostnames out, so it cannot tell which nodes such a quota selects.
  if (selector.some(({ key }) => key === HOSTNAME)) {
    for (const node of view.scan(nodes, [cluster])) addNodes(node.shape, phaseOf(node), 1);
  } else {
    for (const { item, count } of view.counts(nodeShapes, [cluster])) addNodes(item, "registered", count);
    for (const node of view.scan(nodesInTransit, [cluster])) {
      addNodes(node.shape, "registered", -1);
      addNodes(node.shape, phaseOf(node), 1);
    }
  }
  for (const reservation of view.scan(openByExpiry, [cluster])) {
    for (const slots of openSlots(reservation)) {
      const { shape } = slots.ask;
      add(slots, { kind: "reservation", reservation, capacity: shape.capacity }, shape, slots.open);
    }
  }
  for (const pending of view.scan(pendingMachines, [cluster])) {
    const { holder, shape, count } = pending;
    // A cluster that is in two inventories may have groups in a namespace that the caller may not read.
    const key = groupOf(holder).split("/");
    const group = sees(`${key[1] ?? ""}/*`) ? key : [];
    const stored = holder === group.join("/") ? view.get(groups, key) : undefined;
    add(pending, { kind: "scaleUp", group, stored, capacity: shape.capacity }, shape, count);
  }

  const amount = ({ amounts }: Holding) => amountOf(amounts, resource);
  return [...found.values()]
    .filter(({ count }) => count > 0)
    .sort((a, b) => Number(amount(b) - amount(a)) || b.count - a.count);
}
