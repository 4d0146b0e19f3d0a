// Which recent denials would be denied again, and by what.
import { HOUR, MINUTE } from "../model/limits.js";
import type { Problem } from "../model/problem.js";
import type { View } from "../model/records.js";
import { quote } from "../model/text.js";
import { mapping, type Work } from "../model/work.js";
import type { ClusterId } from "../quota/clusters/clusters.js";
import { sameQuota, type QuotaRef } from "../quota/counting/quota-ref.js";
import {
  denialsByTime,
  isReplacementBlocked,
  REPLACEMENT_BLOCKED,
  REPLACEMENT_BLOCKED_FOR,
  type Denial,
} from "../quota/decision/denials.js";
import { NO_PRICE_LIST } from "../quota/prices/problems.js";
import type { Shortfall } from "../quota/reservations/reservations.js";
import { aboutProblem } from "./clusters.js";
import type { Circumstances, Finding, Subject } from "./finding.js";
import { BLOCKING } from "./fleet-quotas.js";
import { aboutLimits, shortfallsOf } from "./limits.js";

/** Of one cluster. Each is decided again, and callers can leave any number of them. */
const MOST_DENIALS = 500;

/** A cause other than a limit cannot be checked again. An autoscaler that still meets it is denied anew within this. */
const PROBLEMS_COUNT_FOR = 5 * MINUTE;

/** These problems are findings of their own for as long as they hold. */
function isCheckedAgain({ reason, message }: Problem): boolean {
  return [REPLACEMENT_BLOCKED.reason, ...BLOCKING].includes(reason) || message === NO_PRICE_LIST.message;
}

/** Newest first. With `isAbout`, only those that ran into such a quota. */
export function recentDenials(
  view: View,
  cluster: ClusterId,
  isAbout: ((quota: QuotaRef) => boolean) | undefined,
  now: number,
): Denial[] {
  return [...view.scan(denialsByTime, [cluster], [cluster, Math.max(0, now - HOUR)])]
    .filter(({ shortfalls }) => !isAbout || shortfalls.some(isAbout))
    .slice(-MOST_DENIALS)
    .reverse();
}

export function* aboutDenials(
  view: View,
  subject: Subject,
  denials: readonly Denial[],
  { now, maxSurge }: Circumstances,
): Work<Finding[]> {
  const ofGroups = new Map<string, Finding>();
  const once = (finding: Finding, group: string) => {
    const key = `${finding.reason} ${group}`;
    if (!ofGroups.has(key)) ofGroups.set(key, { ...finding, group });
  };
  const shortfalls = yield* mapping(denials, (denial) => {
    const { group, problems = [], dryRun, time } = denial;
    const standing = stillShort(view, denial, maxSurge);
    const blocksReplacement = isReplacementBlocked(denial) && !dryRun && now - time < REPLACEMENT_BLOCKED_FOR;
    if (blocksReplacement && maxSurge === 0 && standing.length > 0)
      once(aboutBlockedReplacement(subject, group, standing), group);
    for (const problem of now - time < PROBLEMS_COUNT_FOR ? problems : [])
      if (!isCheckedAgain(problem)) once(aboutProblem(subject.name, problem), group);
    return standing;
  });
  return [...ofGroups.values(), ...aboutLimits(view, subject, shortfalls.flat())];
}

/**
 * The shortfalls of a denial that the decision would find again. A NodeClaim's ask is for the largest type that it
 * allows, but its shortfalls are for the smallest, so it is their amounts that must still be too much.
 */
function stillShort(view: View, { cluster, asks, shortfalls }: Denial, maxSurge: number): Shortfall[] {
  // The denial does not say whether its caller could have taken claimable slots over.
  const again = shortfallsOf(view, cluster, asks, { maxSurge, mayClaim: false });
  return shortfalls.flatMap((old) => {
    const standing = again.find(
      (each) => sameQuota(each, old) && each.resource === old.resource && old.needed > each.headroom,
    );
    return standing ? [{ ...old, guaranteedTo: standing.guaranteedTo }] : [];
  });
}

function aboutBlockedReplacement({ name }: Subject, pool: string, shortfalls: readonly Shortfall[]): Finding {
  const names = shortfalls.map(({ quota, fleet }) => `${fleet ? "fleet quota " : ""}${quote(quota)}`);
  const quotas = [...new Set(names)].join(" and ");
  return {
    reason: REPLACEMENT_BLOCKED.reason,
    severity: "error",
    cluster: name,
    cause: `Replacements in NodePool ${quote(pool)} are blocked, and so are its security updates.`,
    details: [`Drift and consolidation start the new node first, and there is no room for it in ${quotas}.`],
    remedies: [{ action: "AllowSurge" }],
  };
}
