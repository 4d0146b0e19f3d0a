// How much a NodePool may still grow, in the terms of its `spec.limits`.
import { HOURLY_COST, INSTANCE_TYPE, NODE_POOL } from "../../model/names.js";
import { larger, ONE, smaller, sum, type Quantity } from "../../model/quantity.js";
import type { Counted, View } from "../../model/records.js";
import { amountOf, NODES } from "../../model/resources.js";
import { maySelect } from "../../model/selector.js";
import { pricingIn } from "../prices/pricing.js";
import { Budget } from "../nodeclaims/budget.js";
import { Launch, type Option } from "../nodeclaims/choices.js";
import type { Claim } from "../nodeclaims/claim.js";
import { withKnownTypes } from "../nodeclaims/fitting.js";
import type { ClusterId } from "../clusters/clusters.js";
import { Headroom, spend, type Line } from "../decision/headroom.js";
import { mayClaim } from "../reservations/matching.js";
import { ADMITTED, CLAIMABLE, openSlots, reservations, slotSets } from "../reservations/reservations.js";
import { limitsByOutcome } from "./coverage.js";
import { largestAffordable, refusalForCost, type Purse } from "./steering.js";
import { poolMachines, type PoolMachine } from "./usage.js";

export interface NodePool {
  readonly name: string;
  /** What all its claims have in common. */
  readonly template: Claim;
  /** It has `replicas`. */
  readonly isStatic: boolean;
}

export interface PoolRoom {
  /** The instance types that its claims may use, leaving out those that admission drops for their unknown size. */
  readonly types: readonly Option[];
  /** Only resources that the quotas limit whatever the pool launches. A quota on one of its two zones is not enough. */
  readonly resources: readonly ResourceRoom[];
  /** Present if cost is limited whatever the pool launches. */
  readonly purse?: Purse & { readonly lines: readonly Line[] };
}

export interface ResourceRoom {
  readonly resource: string;
  /** As Karpenter counts it. */
  readonly usage: Quantity;
  readonly room: Quantity;
  /** The limits whose headroom makes up the room. There are several where each zone has a quota, and none if the room only steers. */
  readonly lines: readonly Line[];
}

type LeftOn = (line: Line) => Quantity;

export function roomOfPool(
  view: View,
  cluster: ClusterId,
  pool: NodePool,
  maxSurge: number,
  now: number,
): PoolRoom {
  const launch = new Launch(view, cluster, pool.template);
  const { choices } = withKnownTypes(view, cluster, launch);
  const types = choices.get(INSTANCE_TYPE) ?? [];
  const headroom = new Headroom(view, cluster);
  const lines = headroom.linesOver(launch.slot);
  giveBackClaimable(view, cluster, launch, headroom);
  giveBackOwnRoom(view, cluster, launch, headroom);

  // Admission narrows a claim into any share that it may be in, so all their guarantees are room for the pool.
  const leftOn = (line: Line) =>
    line.leftFor(
      line.usage.shares?.filter((each) => !each.elsewhere && maySelect(each.selector, launch.slot)) ?? [],
    );

  const machines = [...view.counts(poolMachines, [cluster, pool.name])];
  // Only a static pool goes on counting the nodes that it drains or replaces.
  const counted = machines.filter(
    ({ item: { state } }) => state === "active" || (pool.isStatic && state === "draining"),
  );
  const padding = pool.isStatic ? BigInt(maxSurge) * ONE : 0n;

  const limited = new Set(lines.map(({ resource }) => resource));
  const resources = [...limited]
    .filter((resource) => resource === NODES || (!pool.isStatic && resource !== HOURLY_COST))
    .flatMap((resource) => {
      const having = types.filter((type) => amountIn(type, resource) !== 0n);
      const onResource = lines.filter((line) => line.resource === resource);
      const binding = tightestCover(limitsByOutcome(pool.template, having, onResource), leftOn);
      if (!binding) return [];
      return {
        resource,
        usage: totalOf(counted, resource) + padding,
        room: roomIn(binding, leftOn),
        lines: binding,
      };
    });

  // What the next claim can spend, so the pool's launching machines are not given back here.
  const spendable = new Headroom(view, cluster);
  giveBackClaimable(view, cluster, launch, spendable);
  const onCost = spendable.linesOver(launch.slot).filter(({ resource }) => resource === HOURLY_COST);
  const binding =
    onCost.length > 0 &&
    !pool.isStatic &&
    tightestCover(limitsByOutcome(pool.template, types, onCost), leftOn);
  if (!binding) return { types, resources };
  const priceOf = new Budget(pricingIn(view), launch).cheapestIn(choices);
  const purse = { left: binding.map(leftOn).reduce(larger, 0n), priceOf, lines: binding };

  const replaced = machines.filter(({ item: { state } }) => state === "disrupted");
  const largest = largestAffordable(types, purse, refusalForCost(view, cluster, pool.name, now));
  const steered = [...(largest ?? [])]
    .map(([resource, most]) => ({
      resource,
      usage: totalOf(counted, resource),
      room: most + totalOf(replaced, resource),
      lines: [],
    }))
    .filter(({ resource, room }) =>
      resources.every((each) => each.resource !== resource || room < each.room),
    );
  const others = resources.filter(({ resource }) => steered.every((each) => each.resource !== resource));
  return { types, resources: [...others, ...steered], purse };
}

function totalOf(machines: readonly Counted<PoolMachine>[], resource: string): Quantity {
  return sum(machines.map(({ item, count }) => item.estimate.cost(resource) * BigInt(count)));
}

/** Undefined if the type's size is not known. */
export function amountIn({ type }: Option, resource: string): Quantity | undefined {
  return resource === NODES ? ONE : type && amountOf(type.capacity, resource);
}

/**
 * Adds back room that quotas count but the pool may use: slots meant for its claims, and its machines that are
 * launching or being replaced. Otherwise the published limit would dip each time that a claim launches.
 */
function giveBackOwnRoom(view: View, cluster: ClusterId, { claim, slot }: Launch, headroom: Headroom): void {
  const pool = slot.label(NODE_POOL) ?? "";
  const named = view.get(reservations, [cluster, claim.labelled || claim.annotated]);
  const own = [
    ...[...view.counts(slotSets, [cluster, ADMITTED])].filter(
      ({ item }) => item.shape.label(NODE_POOL) === pool,
    ),
    ...(named && !named.claimable ? openSlots(named) : []).map(({ ask, open }) => ({
      item: ask,
      count: open,
    })),
    ...view.counts(poolMachines, [cluster, pool, "launching"]),
    ...view.counts(poolMachines, [cluster, pool, "disrupted"]),
  ];
  for (const { item, count } of own) spend(headroom.chargesOf(item.shape), -count);
}

function giveBackClaimable(view: View, cluster: ClusterId, { slot }: Launch, headroom: Headroom): void {
  for (const { item, count } of view.counts(slotSets, [cluster, CLAIMABLE]))
    if (mayClaim(slot, item.shape)) spend(headroom.chargesOf(item.shape), -count);
}

/** The limits with the least total room that together cover every possible launch. Undefined if one is unlimited. */
function tightestCover(outcomes: readonly Line[][], leftOn: LeftOn): Line[] | undefined {
  const tightest = outcomes.map((lines) => lines.toSorted((a, b) => Number(leftOn(a) - leftOn(b)))[0]);
  if (outcomes.length === 0 || !tightest.every((line) => line !== undefined)) return undefined;
  const overAll = outcomes[0]?.filter((line) => outcomes.every((lines) => lines.includes(line))) ?? [];
  const covers = [...overAll.map((line) => [line]), [...new Set(tightest)]];
  const least = covers.map((cover) => roomIn(cover, leftOn)).reduce(smaller);
  return covers.find((cover) => roomIn(cover, leftOn) === least);
}

function roomIn(lines: readonly Line[], leftOn: LeftOn): Quantity {
  return sum(lines.map((line) => larger(leftOn(line), 0n)));
}
