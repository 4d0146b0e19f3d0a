// How full each enforced quota is. Commands never write these records: derivations keep them up to date.
import { fields, listOf, resourcesCodec } from "../../model/codec.js";
import type { Problem } from "../../model/problem.js";
import { larger, sum, type Quantity } from "../../model/quantity.js";
import type { Index, Table, View } from "../../model/records.js";
import { amountOf, type Resources } from "../../model/resources.js";
import { maySelect, surelySelects, type Selector } from "../../model/selector.js";
import type { Shape } from "../../model/shape.js";
import type { ClusterId, Sync } from "../clusters/clusters.js";
import type { QuotaRef } from "./quota-ref.js";

export interface Amounts {
  readonly used: Resources;
  readonly reserved: Resources;
}

/** All that a decision needs to know of a quota. The record exists only while the quota has an enforced generation. */
export interface Usage extends QuotaRef, Amounts {
  /** FLEET for a FleetQuota. */
  readonly cluster: ClusterId;
  readonly generation: number;
  readonly selector: Selector;
  readonly limits: Resources;
  /** That of the price list, if it limits cost. */
  readonly currency?: string;
  readonly shares?: readonly ShareUsage[];
  /** Why a FleetQuota grants nothing for now, whatever room it has. */
  readonly blocked?: Problem;
}

export interface ShareUsage extends Amounts {
  readonly name: string;
  readonly selector: Selector;
  readonly guaranteed: Resources;
  /** Set by `limitsOver` if the share is for other clusters than the one that was asked about. */
  readonly elsewhere?: boolean;
}

export interface FleetUsage extends Usage {
  /** How many of the clusters that it covers are in each state. */
  readonly clusters: Readonly<Record<Standing, number>>;
}

/** A cluster that has "left" every inventory goes on counting until its records are deleted. */
export type Standing = Sync["state"] | "left";

/** One cluster's part of a FleetQuota's usage. The record exists exactly while the quota covers the cluster. */
export interface Coverage extends Amounts {
  readonly cluster: ClusterId;
  readonly quota: string;
  readonly standing: Standing;
  /** Only the shares that are for this cluster. */
  readonly shares: readonly (Amounts & { readonly name: string })[];
}

const amounts = { used: resourcesCodec, reserved: resourcesCodec };
const usageCodecs = {
  ...amounts,
  limits: resourcesCodec,
  shares: listOf(fields<ShareUsage>({ ...amounts, guaranteed: resourcesCodec, elsewhere: "optional" })),
  fleet: "optional",
  blocked: "optional",
  currency: "optional",
} as const;

export const usages: Table<Usage> = {
  kind: "usage",
  codec: fields<Usage>(usageCodecs),
  key: (usage) => [usage.cluster, usage.quota],
};

export const fleetUsages: Table<FleetUsage> = {
  kind: "fleet-usage",
  codec: fields<FleetUsage>(usageCodecs),
  key: (usage) => [usage.quota],
};

export const coverages: Table<Coverage> = {
  kind: "coverage",
  codec: fields<Coverage>({ ...amounts, shares: listOf(fields<Coverage["shares"][number]>(amounts)) }),
  key: (coverage) => [coverage.cluster, coverage.quota],
};

export const coveragesByQuota: Index<Coverage> = { table: coverages, keys: ({ quota }) => [[quota]] };

export const coveragesNotCurrent: Index<Coverage> = {
  table: coverages,
  keys: ({ quota, standing }) => (standing === "current" ? [] : [[quota, standing]]),
};

/** Every quota that counts this cluster's nodes. `limitsSelecting` is quicker for those of one shape. */
export function limitsOver(view: View, cluster: ClusterId): Usage[] {
  return [...view.list(usages, [cluster]), ...fleetLimitsOver(view, cluster)];
}

export function fleetLimitsOver(view: View, cluster: ClusterId): Usage[] {
  return view.list(coverages, [cluster]).flatMap((coverage) => seenFrom(view, coverage) ?? []);
}

/** Undefined if the quota is no longer enforced over this cluster. */
export function limitsOf(view: View, cluster: ClusterId, { quota, fleet }: QuotaRef): Usage | undefined {
  if (!fleet) return view.get(usages, [cluster, quota]);
  const coverage = view.get(coverages, [cluster, quota]);
  return coverage && seenFrom(view, coverage);
}

/** A FleetQuota's totals, with the shares marked that are not for this cluster. */
function seenFrom(view: View, coverage: Coverage): Usage | undefined {
  const total = view.get(fleetUsages, [coverage.quota]);
  if (!total?.shares || total.shares.length === coverage.shares.length) return total;
  const here = new Set(coverage.shares.map(({ name }) => name));
  return { ...total, shares: total.shares.map((share) => ({ ...share, elsewhere: !here.has(share.name) })) };
}

/** The selectors that decide how a node counts against a quota: its own, and its shares'. */
export function selectorsOf({ selector, shares = [] }: Usage): Selector[] {
  return [selector, ...shares.flatMap((share) => (share.elsewhere ? [] : [share.selector]))];
}

/** A machine belongs to the first share that may select it, if that share is sure to, and otherwise to none. */
export function shareOf<S extends Pick<ShareUsage, "selector" | "elsewhere">>(
  shares: readonly S[] | undefined,
  shape: Shape,
): S | undefined {
  const share = shares?.find(({ selector, elsewhere }) => !elsewhere && maySelect(selector, shape));
  return share && surelySelects(share.selector, shape) ? share : undefined;
}

/** Negative when the quota is over its limit. */
export function leftOf(
  { limits, used, reserved }: Pick<Usage, "limits" | "used" | "reserved">,
  resource: string,
): Quantity {
  return amountOf(limits, resource) - amountOf(used, resource) - amountOf(reserved, resource);
}

/** Negative when the share has gone beyond its guarantee. */
export function unusedOf(share: ShareUsage, resource: string): Quantity {
  return leftOf({ ...share, limits: share.guaranteed }, resource);
}

/** The room that is kept for no share. Negative when the guarantees no longer all fit. */
export function commonRoomOf(usage: Usage, resource: string): Quantity {
  const kept = (usage.shares ?? []).map((share) => larger(unusedOf(share, resource), 0n));
  return leftOf(usage, resource) - sum(kept);
}
