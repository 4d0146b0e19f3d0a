// What an Event says. For a denial that is the limit, who holds the room, and what to do.
import { formatQuantity } from "../../model/quantity.js";
import type { View } from "../../model/records.js";
import { amountOf, type Resources } from "../../model/resources.js";
import { printable, shorten } from "../../model/text.js";
import { describeShortfall, formatExact, unitOf } from "../../model/wording.js";
import { clusters } from "../../quota/clusters/clusters.js";
import { isReplacementBlocked, REPLACEMENT_BLOCKED, type Denial } from "../../quota/decision/denials.js";
import { holdersOf, type Holder } from "../../explain/holders.js";
import type { Shortfall } from "../../quota/reservations/reservations.js";
import { sameQuota, type QuotaRef } from "../../quota/counting/quota-ref.js";
import { coverages, limitsOf, type Amounts } from "../../quota/counting/usage.js";
import { blockingQuotas, type Subject } from "./subjects.js";

/** The bound that events.k8s.io puts on a note. */
const LONGEST = 1024;
const MOST_LIMITS = 2;
const MOST_HOLDERS = 3;

export function reasonFor(denial: Denial): string {
  return isReplacementBlocked(denial) ? REPLACEMENT_BLOCKED.reason : "ScaleUpDenied";
}

export function messageForLeaving(clusterCount: number, freed: Resources, currency?: string): string {
  const amounts = Array.from(
    freed,
    ([resource, amount]) => `${formatExact(amount, resource, currency)} ${unitOf(resource)}`,
  );
  const subject = clusterCount === 1 ? "A cluster is" : `${clusterCount} clusters are`;
  const effect = shorten(
    `${subject} no longer covered, which frees ${amounts.join(" and ")}.`,
    LONGEST - 100,
  );
  return `${effect} Nodes that still run there are not counted. The service's log says which.`;
}

export function messageFor(view: View, denial: Denial, subject: Subject): string {
  if (subject.kind === "FleetQuota") return messageOnFleetQuota(view, denial, subject.name);
  const { cluster, autoscaler, group, problems = [] } = denial;
  const isOnQuota = subject.kind === "CapacityQuota";
  const shortfalls = denial.shortfalls.filter(
    (each) => !isOnQuota || sameQuota(each, { quota: subject.name }),
  );
  // A cluster with several names is shared by inventories, and none of them may learn of another's groups.
  const isShared = (view.get(clusters, [cluster])?.names.length ?? 0) !== 1;
  const mayName = (id: string) => !isShared || id.split("/")[1] === subject.namespace;

  const asker = autoscaler ? named(autoscaler) : "An autoscaler";
  const inGroup = isOnQuota && group !== "" && !isShared ? ` in ${named(group)}` : "";
  const causes = [
    `${asker} got less than it asked for${inGroup}.`,
    ...shortfalls.slice(0, MOST_LIMITS).map((each) => aboutLimit(view, denial, each, mayName)),
    ...(shortfalls.length > MOST_LIMITS
      ? [`Other limits in the way: ${shortfalls.length - MOST_LIMITS}.`]
      : []),
    ...problems
      .filter(({ reason }) => reason !== REPLACEMENT_BLOCKED.reason)
      .map(({ reason, message }) => `${reason}: ${message}.`),
  ];
  return fitted(causes, remedyFor(denial, shortfalls));
}

/** Every inventory under the quota may be able to read this one, so it names nothing that is in a cluster. */
function messageOnFleetQuota(view: View, denial: Denial, quota: string): string {
  const isOurs = (other: QuotaRef) => sameQuota(other, { quota, fleet: true });
  const shortfalls = denial.shortfalls.filter(isOurs);
  const causes = [
    "An autoscaler in one of its clusters got less than it asked for.",
    ...shortfalls.slice(0, MOST_LIMITS).map(figuresOf),
    ...blockingQuotas(view, denial)
      .filter(isOurs)
      .flatMap(({ blocked }) => (blocked ? `${blocked.reason}: ${blocked.message}.` : [])),
  ];
  return fitted(causes, remedyFor(denial, shortfalls, "quorate why -A"));
}

function fitted(causes: readonly string[], remedy: string): string {
  return `${shorten(printable(causes.join(" ")), LONGEST - remedy.length - 2)} ${remedy}`;
}

function figuresOf(shortfall: Shortfall): string {
  return `${describeShortfall(shortfall, formatQuantity).replace(/^./, (first) => first.toUpperCase())}.`;
}

function aboutLimit(
  view: View,
  { cluster }: Denial,
  shortfall: Shortfall,
  mayName: (id: string) => boolean,
): string {
  const { resource } = shortfall;
  const of = (amount: bigint) => formatExact(amount, resource, shortfall.currency);
  const usage = limitsOf(view, cluster, shortfall);
  const part = usage?.fleet ? view.get(coverages, [cluster, usage.quota]) : undefined;
  const holders = usage ? holdersOf(view, { ...usage, cluster, used: (part ?? usage).used }, resource) : [];
  const shares = holders.slice(0, MOST_HOLDERS).map((each) => `${who(each, mayName)} (${of(each.amount)})`);
  const rest = holders.slice(MOST_HOLDERS).reduce((sum, { amount }) => sum + amount, 0n);
  if (rest > 0n) shares.push(`others (${of(rest)})`);
  const heldBy = ({ used, reserved }: Amounts) => amountOf(used, resource) + amountOf(reserved, resource);
  const elsewhere = usage && part ? heldBy(usage) - heldBy(part) : 0n;
  if (elsewhere > 0n) shares.push(`other clusters (${of(elsewhere)})`);
  const figures = figuresOf(shortfall);
  return shares.length > 0 ? `${figures} The room is held by ${shares.join(", ")}.` : figures;
}

function who({ kind, name }: Holder, mayName: (id: string) => boolean): string {
  switch (kind) {
    case "nodePool":
      return `NodePool ${named(name)}`;
    case "instanceType":
      return `nodes of type ${named(name)}`;
    case "nodes":
      return "nodes";
    case "reservations":
      return name ? `reservations of ${named(name)}` : "reservations";
    case "scaleUp":
      return mayName(name) ? `a scale-up of ${named(name)}` : "a Cluster API scale-up";
  }
}

function remedyFor(denial: Denial, [first]: readonly Shortfall[], why = "quorate why"): string {
  if (!first) return `See "${why}".`;
  const object = first.fleet ? `fleetquota ${first.quota}, on the hub` : `capacityquota ${first.quota}`;
  const raise = `the limit (kubectl edit ${object})`;
  return isReplacementBlocked(denial)
    ? `Replacements for drift and consolidation, and so security updates, are blocked. Run Quorate with --max-surge 1, or raise ${raise}.`
    : `Raise ${raise}, or free some of the room; "${why}" says more.`;
}

/** Callers choose these names, so quotes are escaped: a name must not be able to add a sentence to the Event. */
function named(text: string): string {
  return JSON.stringify(shorten(text, 80));
}
