// What is wrong with a FleetQuota as a whole, which is said once and not for each of its clusters.
import { problemsOfCoverage } from "../fleet/quotas/problems.js";
import { findVisibleQuota } from "../fleet/quotas/visibility.js";
import type { Problem } from "../model/problem.js";
import type { View } from "../model/records.js";
import { quote } from "../model/text.js";
import { FLEET } from "../quota/counting/quota-ref.js";
import { fleetUsages, type Usage } from "../quota/counting/usage.js";
import { latestOf, type Quota } from "../quota/validity/quotas.js";
import { combine } from "../quota/validity/verdicts.js";
import type { Circumstances, Finding, Remedy } from "./finding.js";
import { aboutVerdict } from "./verdicts.js";

/** The reasons of `Usage.blocked`. */
export const BLOCKING = ["FleetLoading", "FleetNotCurrent", "QuotaPending"];

/** All but how full it is. */
export function aboutFleetQuota(view: View, quota: Quota, circumstances: Circumstances): Finding[] {
  const [latest, total] = [latestOf(quota), view.get(fleetUsages, [quota.name])];
  const edits =
    combine(latest.verdicts) === "valid" ? [] : [aboutVerdict(view, FLEET, quota, latest, circumstances)];
  if (!total || quota.enforced === undefined) return edits;
  const unseen = unseenMembers(view, total, circumstances).map(({ reason, message }): Finding => ({
    ...{ reason, severity: "warning", cluster: FLEET, quota: quota.name, fleet: true },
    cause: `Under fleet quota ${quote(quota.name)}, ${message}.`,
    remedies: [{ action: "RestoreAccess" }],
  }));
  return [...aboutBlocked(view, FLEET, total, circumstances), ...unseen, ...edits];
}

/** Nothing unless the quota refuses every ask that it may select, whatever room it has. */
export function aboutBlocked(
  view: View,
  cluster: string,
  usage: Usage,
  circumstances: Circumstances,
): Finding[] {
  const quota = usage.blocked && findVisibleQuota(view, FLEET, usage.quota, circumstances.sees);
  if (!usage.blocked || !quota) return [];
  const { reason, message } = usage.blocked;
  if (reason === "QuotaPending")
    return [
      { ...aboutVerdict(view, cluster, quota, latestOf(quota), circumstances), reason, severity: "error" },
    ];

  const lenience: Remedy[] =
    reason === "FleetNotCurrent" ? [{ action: "AllowStale", quota: quota.name }] : [];
  return [
    {
      ...{ reason, severity: "error", cluster, quota: quota.name, fleet: true },
      cause: `${message.replace("fleet", "Fleet")}.`,
      details: unseenMembers(view, usage, circumstances).map((each) => each.message),
      remedies: [{ action: "RestoreAccess" }, ...lenience],
    },
  ];
}

function unseenMembers(view: View, { quota }: Usage, { sees }: Circumstances): Problem[] {
  const total = view.get(fleetUsages, [quota]);
  return total
    ? problemsOfCoverage(view, total, sees).filter(({ reason }) => !BLOCKING.includes(reason))
    : [];
}
