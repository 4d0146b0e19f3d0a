// Amounts, times and states as people say them.
import { timestampMs, type Timestamp } from "@bufbuild/protobuf/wkt";
import type { Ask, Denial, Shortfall } from "../gen/quorate/v1/capacity_pb.js";
import type { Cost } from "../gen/quorate/v1/node_pb.js";
import type { Clusters } from "../gen/quorate/v1/quota_pb.js";
import type { LabelSelector } from "../gen/quorate/v1/selector_pb.js";
import type { Validator } from "../gen/quorate/v1/validator_pb.js";
import { HOURLY_COST, INSTANCE_TYPE } from "../model/names.js";
import { parseQuantity } from "../model/quantity.js";
import { formatSelector } from "../model/selector-text.js";
import { sortedEntries } from "../model/text.js";
import { describeShortfall, formatAge, formatRounded } from "../model/wording.js";
import { FLEET } from "../quota/counting/quota-ref.js";

export const NONE = "<none>";
export const UNKNOWN = "<unknown>";

export function amount(resource: string, text = "0", currency?: string): string {
  const quantity = parseQuantity(text);
  return typeof quantity === "bigint" ? formatRounded(quantity, resource, currency) : text;
}

/** One word, for a table. "+" means that some of the nodes have no price. */
export function money(cost: Cost | undefined): string {
  if (!cost || (cost.unpricedCount > 0 && magnitude(cost.hourly) === 0)) return UNKNOWN;
  return amount(HOURLY_COST, cost.hourly, cost.currency) + (cost.unpricedCount > 0 ? "+" : "");
}

/** Such as "$1.20 an hour, and 2 nodes without a price". */
export function hourly({ hourly: text, currency, unpricedCount }: Cost): string {
  const known = `${amount(HOURLY_COST, text, currency)} an hour`;
  return unpricedCount > 0 ? `${known}, and ${counted(unpricedCount, "node")} without a price` : known;
}

/** Near enough for a bar or a comparison with zero. */
export function magnitude(text = "0"): number {
  const quantity = parseQuantity(text);
  return typeof quantity === "bigint" ? Number(quantity) : Infinity;
}

export function amounts(resources: Record<string, string>, currency?: string): string {
  const entries = sortedEntries(Object.entries(resources));
  return entries.map(([resource, text]) => `${resource}=${amount(resource, text, currency)}`).join(",");
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** `total` is for lines that are only the first of a longer list. */
export function atMost(most: number, lines: readonly string[], noun: string, total = lines.length): string[] {
  const shown = lines.slice(0, most);
  return total > shown.length ? [...shown, `and ${counted(total - shown.length, noun)}`] : shown;
}

/** Every node reports a dozen resources, and most are of no interest here. */
export function notable(capacity: Record<string, string>): string {
  const kept = Object.entries(capacity).filter(
    ([resource, text]) =>
      (["cpu", "memory", "nodes"].includes(resource) || resource.includes("/")) && magnitude(text) > 0,
  );
  return amounts(Object.fromEntries(kept)) || NONE;
}

/** How far a time is from now, either way, such as "5m". */
export function distance(time: Timestamp | undefined): string {
  return formatAge(Math.abs(sinceMs(time)));
}

export function sinceMs(time: Timestamp | undefined): number {
  return time ? Date.now() - timestampMs(time) : 0;
}

export function expiry(time: Timestamp | undefined): string {
  return sinceMs(time) < 0 ? `in ${distance(time)}` : "at the next confirmation";
}

/** An enum's value as a word, such as "Pending". `names` is the enum itself. */
export function word(names: Record<number, string>, value: number): string {
  const name = (names[value] ?? "unknown").toLowerCase().replaceAll("_", " ");
  return name.charAt(0).toUpperCase() + name.slice(1);
}

function selectorText(selector: LabelSelector | undefined): string {
  const { matchLabels = {}, matchExpressions = [] } = selector ?? {};
  return formatSelector({
    matchLabels: new Map(sortedEntries(Object.entries(matchLabels))),
    matchExpressions,
  });
}

/** The nodes that a quota or a share selects. */
export function selectorOf(spec: { selector?: LabelSelector } | undefined): string {
  return selectorText(spec?.selector) || "<all nodes>";
}

/** The clusters that a FleetQuota or a share is for, such as "clusters of eu, us with env=prod". */
export function clustersOf({ clusters }: { clusters?: Clusters } = {}): string {
  const { inventories = [], clusterSet, selector } = clusters ?? {};
  const labels = selectorText(selector);
  const conditions = [
    inventories.length > 0 && `of ${inventories.join(", ")}`,
    clusterSet && `in the set ${clusterSet}`,
    labels && `with ${labels}`,
  ].filter(Boolean);
  return conditions.length > 0 ? `clusters ${conditions.join(" ")}` : "<all clusters>";
}

/** Such as `fleet quota "h100"`. */
export function quotaNamed(name: string, cluster: string): string {
  return `${cluster === FLEET ? "fleet quota" : "quota"} "${name}"`;
}

/** Such as "4 c5.large", or without a type "4 nodes of cpu=2". */
export function someNodes(
  count: number,
  type: string | undefined,
  capacity: Record<string, string> = {},
): string {
  const size = amounts(capacity);
  return type ? `${count} ${type}` : `${counted(count, "node")}${size && ` of ${size}`}`;
}

export function asked({ count, node }: Pick<Ask, "count" | "node">): string {
  return someNodes(count, node?.labels[INSTANCE_TYPE], node?.capacity);
}

function inTheWay(shortfall: Shortfall): string {
  return describeShortfall(shortfall, (text, resource) => amount(resource, text));
}

export function causesOf({ shortfalls, problems }: Pick<Denial, "shortfalls" | "problems">): string[] {
  return [...shortfalls.map(inTheWay), ...problems.map(({ message }) => message)];
}

/** Who asked, such as "karpenter (gpu-pool)". */
export function asker({ autoscaler, group }: { autoscaler: string; group: string }): string {
  return `${autoscaler || "an unnamed autoscaler"}${group && ` (${group})`}`;
}

/** A word that a shell takes as it stands, for commands that we suggest. */
export function shellWord(text: string): string {
  return /^[\w./:=@,-]+$/.test(text) ? text : `'${text.replaceAll("'", String.raw`'\''`)}'`;
}

export function kindOf({ kind }: Validator): string {
  return kind.case === "fromCondition" ? `condition ${kind.value.type}` : (kind.case ?? "unknown");
}

export function scopeOf({ cluster, fleetQuotas }: Validator): string {
  return fleetQuotas ? `${cluster} and fleet quotas` : cluster;
}
