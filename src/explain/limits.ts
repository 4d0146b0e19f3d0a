// Which limits are in the way, and how to make room under them.
import { ADMISSION_OWNER } from "../model/caller.js";
import { groupBy } from "../model/grouping.js";
import { larger, sum } from "../model/quantity.js";
import type { View } from "../model/records.js";
import { Refusal } from "../model/refusal.js";
import { amountOf, NODES } from "../model/resources.js";
import { quote } from "../model/text.js";
import { formatRounded, unitOf } from "../model/wording.js";
import { mapping, type Work } from "../model/work.js";
import type { ClusterId } from "../quota/clusters/clusters.js";
import { sizeAsk } from "../quota/counting/evidence.js";
import { limitKey, refOf, sameQuota } from "../quota/counting/quota-ref.js";
import { leftOf, limitsOver, unusedOf, type ShareUsage, type Usage } from "../quota/counting/usage.js";
import { decide, unsettledOver, type Terms } from "../quota/decision/decision.js";
import type { Ask, Shortfall } from "../quota/reservations/reservations.js";
import type { Circumstances, Finding, Lack, Remedy, Subject } from "./finding.js";
import { aboutProblem } from "./clusters.js";
import { aboutBlocked, BLOCKING } from "./fleet-quotas.js";
import { holdingsOf, type Holding } from "./holdings.js";
import { aboutVerdict } from "./verdicts.js";

/** All that a Reserve of this ask would run into, and nothing else. */
export function aboutAsk(view: View, subject: Subject, ask: Ask, circumstances: Circumstances): Finding[] {
  const { id } = subject.cluster;
  const unsettled = [...unsettledOver(view, id, [sizeAsk(view, id, ask)])].map(
    ({ quota, generation }): Finding => {
      const finding = aboutVerdict(view, subject.name, quota, generation, circumstances);
      return { ...finding, reason: "QuotaPending", severity: "error" };
    },
  );
  if (unsettled.length > 0) return unsettled;
  const answers = decide(view, id, [ask], { maxSurge: circumstances.maxSurge, mayClaim: true });
  const shortfalls = answers.flatMap((answer) => answer.shortfalls);
  const problems = answers.flatMap((answer) => answer.problems ?? []);
  const usages = limitsOver(view, id);
  return [
    ...problems
      .filter(({ reason }) => !BLOCKING.includes(reason))
      .map((problem) => aboutProblem(subject.name, problem)),
    ...usages
      .filter(({ blocked }) => blocked && problems.includes(blocked))
      .flatMap((usage) => aboutBlocked(view, subject.name, usage, circumstances)),
    ...usages.map((usage) => aboutQuota(subject.name, usage, lacksOf(usage, shortfalls))),
  ];
}

/** None if a pending quota keeps the decision from being made. */
export function shortfallsOf(
  view: View,
  cluster: ClusterId,
  asks: readonly Ask[],
  terms: Terms,
): Shortfall[] {
  try {
    return decide(view, cluster, asks, terms).flatMap(({ shortfalls }) => shortfalls);
  } catch (error) {
    if (error instanceof Refusal && error.reason === "QUOTA_PENDING") return [];
    throw error;
  }
}

/** One finding for each of the cluster's own quotas, and for each FleetQuota that has one of these shortfalls. */
export function aboutLimits(view: View, subject: Subject, shortfalls: readonly Shortfall[]): Finding[] {
  const byName = groupBy(shortfalls, ({ quota }) => quota);
  return limitsOver(view, subject.cluster.id).flatMap((usage) => {
    const own = byName.get(usage.quota)?.filter((each) => sameQuota(each, usage)) ?? [];
    return usage.fleet && own.length === 0 ? [] : aboutUsage(subject.name, usage, own);
  });
}

/** A limit is in the way if it has one of these shortfalls, or is used up but for what is kept for shares. */
export function aboutUsage(cluster: string, usage: Usage, shortfalls: readonly Shortfall[] = []): Finding {
  const limits = lacksOf(usage, shortfalls);
  for (const resource of usage.limits.keys()) {
    if (limits.has(resource) || !isCommonRoomUsedUp(usage, resource)) continue;
    const owed =
      leftOf(usage, resource) > 0n ? usage.shares?.filter((each) => unusedOf(each, resource) > 0n) : [];
    limits.set(resource, { guaranteedTo: owed?.map(({ name }) => name) ?? [] });
  }
  return aboutQuota(cluster, usage, limits);
}

function lacksOf(usage: Usage, shortfalls: readonly Shortfall[]): Map<string, Lack> {
  const lacks = new Map<string, Lack>();
  for (const { resource, needed, guaranteedTo = [] } of shortfalls.filter((each) => sameQuota(each, usage))) {
    const earlier = lacks.get(resource);
    lacks.set(resource, {
      needed: larger(needed, earlier?.needed ?? 0n),
      guaranteedTo: [...new Set([...(earlier?.guaranteedTo ?? []), ...guaranteedTo])],
    });
  }
  return lacks;
}

type Figures = Pick<Usage, "quota" | "fleet" | "limits" | "used" | "reserved" | "currency">;

/** An unused limit of zero is a ban. That is worth a word only when an ask runs into it. */
function isUsedUp(usage: Figures, resource: string): boolean {
  const left = leftOf(usage, resource);
  return left <= 0n && left < amountOf(usage.limits, resource);
}

/** Likewise, a quota whose guarantees add up to its limit has no common room by design. */
function isCommonRoomUsedUp(usage: Usage, resource: string): boolean {
  const { shares = [], limits } = usage;
  const left = leftOf(usage, resource) - sum(shares.map((each) => larger(unusedOf(each, resource), 0n)));
  const whole = amountOf(limits, resource) - sum(shares.map((each) => amountOf(each.guaranteed, resource)));
  return isUsedUp(usage, resource) || (left <= 0n && left < whole);
}

function aboutQuota(cluster: string, usage: Usage, limits: ReadonlyMap<string, Lack>): Finding {
  const isRunInto = [...limits.values()].some(({ needed }) => needed !== undefined);
  const kept = [...limits].flatMap(([resource, { guaranteedTo }]) =>
    (usage.shares ?? [])
      .filter(({ name }) => guaranteedTo.includes(name))
      .map((each) => describeKept(each, resource, usage.currency)),
  );
  const lowering: Remedy[] = kept.length > 0 ? [{ action: "LowerGuarantee", quota: usage.quota }] : [];
  return {
    ...(limits.size === 0
      ? { reason: "QuotaHasRoom", severity: "info" }
      : { reason: "QuotaFull", severity: isRunInto ? "error" : "warning" }),
    cluster,
    ...refOf(usage),
    cause: describeLimits(usage, [...limits.keys()]),
    details: kept,
    usage,
    limits,
    remedies: [{ action: "RaiseLimit", ...refOf(usage) }, ...lowering],
  };
}

function describeKept(
  { name, guaranteed, used, reserved }: ShareUsage,
  resource: string,
  currency?: string,
): string {
  const owed = formatRounded(amountOf(guaranteed, resource), resource, currency);
  const held = formatRounded(amountOf(used, resource) + amountOf(reserved, resource), resource, currency);
  return `Room is kept for the share ${quote(name)}, which is guaranteed ${owed} ${unitOf(resource)} and has ${held}.`;
}

/** `resources` are those whose limits are in the way. */
export function describeLimits(usage: Figures, resources: readonly string[]): string {
  const subject = `${usage.fleet ? "Fleet quota" : "Quota"} ${quote(usage.quota)}`;
  if (resources.length === 0) return `${subject} is not in the way.`;
  const figures = resources.toSorted().map((resource) => {
    const of = (amounts: Figures["limits"]) =>
      formatRounded(amountOf(amounts, resource), resource, usage.currency);
    return `allows ${of(usage.limits)} ${unitOf(resource)}: ${of(usage.used)} used, ${of(usage.reserved)} reserved`;
  });
  const isFull = resources.some((resource) => isUsedUp(usage, resource));
  return `${subject} ${isFull ? "is full" : "has too little room"}. It ${figures.join("; and ")}.`;
}

/** Adds who holds each quota's room, and the remedies that would free most of it. */
export function withHoldings(
  view: View,
  findings: readonly Finding[],
  { sees }: Circumstances,
): Work<Finding[]> {
  // Many clusters may have run into one FleetQuota, and its holdings take a walk over all of them.
  const ofFleet = new Map<string, Holding[]>();
  return mapping(findings, (finding) => {
    const { usage, limits = [] } = finding;
    if (!usage) return finding;
    const [[resource] = [NODES]] = [...limits, ...usage.limits];
    const key = limitKey({ ...refOf(usage), resource });
    const holdings = ofFleet.get(key) ?? holdingsOf(view, usage, resource, sees);
    if (usage.fleet) ofFleet.set(key, holdings);
    const freeing = remediesAmong(holdings, resource, finding.limits?.get(resource));
    return { ...finding, holdings, remedies: [...finding.remedies, ...freeing] };
  });
}

function remediesAmong(holdings: readonly Holding[], resource: string, lack: Lack | undefined): Remedy[] {
  const freeing = holdings.flatMap(({ holder, amounts, cluster, share }): Remedy[] => {
    // What a share gives back of its guarantee is kept for it again.
    if (amountOf(amounts, resource) === 0n || (share && lack?.guaranteedTo.includes(share))) return [];
    // The NodeClaim for which admission holds room may be on its way into the cluster.
    if (holder.kind === "reservation" && holder.reservation.owner !== ADMISSION_OWNER)
      return [{ action: "ReleaseReservation", id: holder.reservation.id, cluster }];
    return holder.kind === "scaleUp" && holder.stored ? [{ action: "ScaleDown", group: holder.stored }] : [];
  });
  const largest = freeing.filter(
    ({ action }, at) => freeing.findIndex((each) => each.action === action) === at,
  );
  return largest.length > 0 ? largest : [{ action: "RemoveNodes" }];
}
