// Which limits are in the way, and how to make room under them.
import { ADMISSION_OWNER } from "../model/caller.js";
import { larger, type Quantity } from "../model/quantity.js";
import type { View } from "../model/records.js";
import { Refusal } from "../model/refusal.js";
import { amountOf, NODES } from "../model/resources.js";
import { quote } from "../model/text.js";
import { formatRounded } from "../model/wording.js";
import type { ClusterId } from "../quota/clusters/clusters.js";
import { sizeAsk } from "../quota/counting/evidence.js";
import { sameQuota } from "../quota/counting/quota-ref.js";
import { leftOf, limitsOver, type Usage } from "../quota/counting/usage.js";
import { decide, unsettledOver, type Terms } from "../quota/decision/decision.js";
import type { Ask, Shortfall } from "../quota/reservations/reservations.js";
import type { Circumstances, Finding, Remedy, Subject } from "./finding.js";
import { aboutProblem } from "./clusters.js";
import { holdingsOf } from "./holdings.js";
import { aboutVerdict } from "./verdicts.js";

/** All that a Reserve of this ask would run into, and nothing else. */
export function aboutAsk(view: View, subject: Subject, ask: Ask, circumstances: Circumstances): Finding[] {
  const { id } = subject.cluster;
  const unsettled = [...unsettledOver(view, id, [sizeAsk(view, id, ask)])].map(
    ({ quota, generation }): Finding => {
      const finding = aboutVerdict(view, subject, quota, generation, circumstances);
      return { ...finding, reason: "QuotaPending", severity: "error" };
    },
  );
  if (unsettled.length > 0) return unsettled;
  const answers = decide(view, id, [ask], { maxSurge: circumstances.maxSurge, mayClaim: true });
  const shortfalls = answers.flatMap((answer) => answer.shortfalls);
  return [
    ...answers.flatMap(({ problems = [] }) => problems.map((problem) => aboutProblem(subject.name, problem))),
    ...limitsOver(view, id).map((usage) => aboutQuota(subject, usage, neededOf(usage, shortfalls))),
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

/** One finding for each quota. A limit is in the way if it has one of these shortfalls, or is used up. */
export function aboutLimits(view: View, subject: Subject, shortfalls: readonly Shortfall[]): Finding[] {
  return limitsOver(view, subject.cluster.id).map((usage) => {
    const usedUp = [...usage.limits.keys()].filter((resource) => isUsedUp(usage, resource));
    const limits = new Map<string, Quantity | undefined>(neededOf(usage, shortfalls));
    for (const resource of usedUp) limits.set(resource, limits.get(resource));
    return aboutQuota(subject, usage, limits);
  });
}

function neededOf(usage: Usage, shortfalls: readonly Shortfall[]): Map<string, Quantity> {
  const most = new Map<string, Quantity>();
  for (const { resource, needed } of shortfalls.filter((each) => sameQuota(each, usage)))
    most.set(resource, larger(needed, amountOf(most, resource)));
  return most;
}

type Figures = Pick<Usage, "quota" | "limits" | "used" | "reserved">;

/** An unused limit of zero is a ban. That is worth a word only when an ask runs into it. */
function isUsedUp(usage: Figures, resource: string): boolean {
  const left = leftOf(usage, resource);
  return left <= 0n && left < amountOf(usage.limits, resource);
}

function aboutQuota({ name }: Subject, usage: Usage, limits: NonNullable<Finding["limits"]>): Finding {
  const isRunInto = [...limits.values()].some((needed) => needed !== undefined);
  return {
    ...(limits.size === 0
      ? { reason: "QuotaHasRoom", severity: "info" }
      : { reason: "QuotaFull", severity: isRunInto ? "error" : "warning" }),
    cluster: name,
    quota: usage.quota,
    cause: describeLimits(usage, [...limits.keys()]),
    usage,
    limits,
    remedies: [{ action: "RaiseLimit", quota: usage.quota }],
  };
}

/** `resources` are those whose limits are in the way. */
export function describeLimits(usage: Figures, resources: readonly string[]): string {
  const subject = `Quota ${quote(usage.quota)}`;
  if (resources.length === 0) return `${subject} is not in the way.`;
  const figures = resources.toSorted().map((resource) => {
    const of = (amounts: Figures["limits"]) => formatRounded(amountOf(amounts, resource), resource);
    return `allows ${of(usage.limits)} ${resource}: ${of(usage.used)} used, ${of(usage.reserved)} reserved`;
  });
  const isFull = resources.some((resource) => isUsedUp(usage, resource));
  return `${subject} ${isFull ? "is full" : "has too little room"}. It ${figures.join("; and ")}.`;
}

/** Adds who holds the quota's room, and the remedies that would free most of it. */
export function withHoldings(view: View, finding: Finding, { sees }: Circumstances): Finding {
  const { usage, limits = [] } = finding;
  if (!usage) return finding;
  const [[resource] = [NODES]] = [...limits, ...usage.limits];
  const holdings = holdingsOf(view, usage, resource, sees);

  const freeing = holdings.flatMap(({ holder, amounts }): Remedy[] => {
    if (amountOf(amounts, resource) === 0n) return [];
    // The NodeClaim for which admission holds room may be on its way into the cluster.
    if (holder.kind === "reservation" && holder.reservation.owner !== ADMISSION_OWNER)
      return [{ action: "ReleaseReservation", id: holder.reservation.id }];
    return holder.kind === "scaleUp" && holder.stored ? [{ action: "ScaleDown", group: holder.stored }] : [];
  });
  const largest = freeing.filter(
    ({ action }, at) => freeing.findIndex((each) => each.action === action) === at,
  );
  const remedies: Remedy[] = largest.length > 0 ? largest : [{ action: "RemoveNodes" }];
  return { ...finding, holdings, remedies: [...finding.remedies, ...remedies] };
}
