// Who holds a quota's room, item by item. `holders.ts` has the coarser totals that Events can afford on every denial.
import { groups, type Group } from "../fleet/cluster-api/groups.js";
import { nameSeen, type Sees } from "../fleet/quotas/visibility.js";
import { HOSTNAME, INSTANCE_TYPE, NODE_POOL } from "../model/names.js";
import { sum } from "../model/quantity.js";
import type { Index, View } from "../model/records.js";
import { amountOf, type Resources } from "../model/resources.js";
import { maySelect } from "../model/selector.js";
import type { Shape } from "../model/shape.js";
import type { ClusterId } from "../quota/clusters/clusters.js";
import { nodes, nodeShapes, phaseOf, type Node } from "../quota/counting/nodes.js";
import { pendingMachines } from "../quota/counting/pending-machines.js";
import {
  coveragesByQuota,
  limitsOf,
  selectorsOf,
  shareOf,
  type Amounts,
  type Coverage,
  type Usage,
} from "../quota/counting/usage.js";
import { costOf, type Cost } from "../quota/prices/cost.js";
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
    }
  /** All that is in the clusters of a FleetQuota that the caller may not read, or that have left. */
  | { readonly kind: "others" };

export interface Holding {
  readonly holder: Holder;
  readonly instanceType: string;
  readonly count: number;
  /** Of each resource that the quota limits. */
  readonly amounts: Resources;
  /** Whether or not the quota limits it. The others have none, since the caller may know only what is limited. */
  readonly cost?: Cost;
  /** Under a FleetQuota: the name of its cluster, and of its share. */
  readonly cluster?: string;
  readonly share?: string;
}

/** Nodes that are coming or going. The tally of shapes knows no phases, and these are few. */
export const nodesInTransit: Index<Node> = {
  table: nodes,
  keys: (node) => (phaseOf(node) === "registered" ? [] : [[node.cluster]]),
};

/** By their amount of `resource`, largest first. They add up to what the quota counts as used and reserved. */
export function holdingsOf(view: View, usage: Usage, resource: string, sees: Sees): Holding[] {
  const all = usage.fleet ? holdingsInFleet(view, usage, sees) : holdingsIn(view, usage.cluster, usage, sees);
  const amount = ({ amounts }: Holding) => amountOf(amounts, resource);
  return all.sort((a, b) => Number(amount(b) - amount(a)) || b.count - a.count);
}

function holdingsInFleet(view: View, usage: Usage, sees: Sees): Holding[] {
  const hidden: Coverage[] = [];
  const visible = view.list(coveragesByQuota, [usage.quota]).flatMap((coverage) => {
    const cluster = nameSeen(view, coverage.cluster, sees);
    const here = limitsOf(view, coverage.cluster, usage);
    if (cluster && here)
      return holdingsIn(view, coverage.cluster, here, sees).map((each) => ({ ...each, cluster }));
    hidden.push(coverage);
    return [];
  });

  const heldBy = (parts: readonly Amounts[], resource: string) =>
    sum(parts.map(({ used, reserved }) => amountOf(used, resource) + amountOf(reserved, resource)));
  const others = (
    share: string | undefined,
    parts: readonly Amounts[],
    less: readonly Amounts[] = [],
  ): Holding[] => {
    const amounts = new Map(
      Array.from(usage.limits.keys(), (each) => [each, heldBy(parts, each) - heldBy(less, each)]),
    );
    const isEmpty = [...amounts.values()].every((amount) => amount === 0n);
    return isEmpty ? [] : [{ holder: { kind: "others" }, instanceType: "", count: 0, amounts, share }];
  };
  const inShares = hidden.flatMap(({ shares }) => shares);
  return [
    ...visible,
    ...others(undefined, hidden, inShares),
    ...(usage.shares ?? []).flatMap(({ name }) =>
      others(
        name,
        inShares.filter((each) => each.name === name),
      ),
    ),
  ];
}

function holdingsIn(view: View, cluster: ClusterId, usage: Usage, sees: Sees): Holding[] {
  const { selector, limits, shares } = usage;
  const found = new Map<unknown, Holding>();
  /** What has the same key is added up. */
  const add = (key: unknown, holder: Holder, shape: Shape, count: number) => {
    if (!maySelect(selector, shape)) return;
    const earlier = found.get(key);
    const total = (each: string) =>
      (earlier?.amounts.get(each) ?? 0n) + measureIn(view)(shape, each) * BigInt(count);
    const cost = costOf(view, [{ item: shape, count }]);
    found.set(key, {
      holder,
      share: shareOf(shares, shape)?.name,
      instanceType: shape.label(INSTANCE_TYPE) ?? "",
      count: (earlier?.count ?? 0) + count,
      amounts: new Map(Array.from(limits.keys(), (each) => [each, total(each)])),
      cost: cost && {
        ...cost,
        hourly: cost.hourly + (earlier?.cost?.hourly ?? 0n),
        unpricedCount: cost.unpricedCount + (earlier?.cost?.unpricedCount ?? 0),
      },
    });
  };
  const addNodes = (shape: Shape, phase: ReturnType<typeof phaseOf>, count: number) => {
    const pool = shape.label(NODE_POOL) ?? "";
    const key = [pool, shape.label(INSTANCE_TYPE), phase, shareOf(shares, shape)?.name].join();
    add(key, { kind: "nodes", pool, phase }, shape, count);
  };

  // The tally leaves hostnames out, so it cannot tell which nodes such a quota selects.
  if (
    selectorsOf(usage)
      .flat()
      .some(({ key }) => key === HOSTNAME)
  ) {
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

  return [...found.values()].filter(({ count }) => count > 0);
}
