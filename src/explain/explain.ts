// Says what keeps nodes from being granted, worst first. Whether an ask fits is always left to the decision itself.
import { entriesIn, getEntry } from "../fleet/inventory/entries.js";
import { findVisibleQuota, getVisibleQuota, type Sees } from "../fleet/quotas/visibility.js";
import type { View } from "../model/records.js";
import { LOCAL } from "../model/scope.js";
import type { Work } from "../model/work.js";
import { getCluster, isRead, requireHubRead, type ClusterId } from "../quota/clusters/clusters.js";
import { FLEET, type QuotaRef } from "../quota/counting/quota-ref.js";
import { coverages, fleetUsages } from "../quota/counting/usage.js";
import type { Denial } from "../quota/decision/denials.js";
import type { Ask } from "../quota/reservations/reservations.js";
import { getQuota, quotas, type Quota } from "../quota/validity/quotas.js";
import { aboutBypasses } from "./bypasses.js";
import { aboutProblems, aboutStore, aboutSync } from "./clusters.js";
import { aboutDenials, recentDenials } from "./denials.js";
import { SEVERITIES, type Circumstances, type Finding, type Subject } from "./finding.js";
import { aboutFleetQuota } from "./fleet-quotas.js";
import { aboutAsk, aboutUsage, withHoldings } from "./limits.js";
import { aboutUnknownResources } from "./unknown-resources.js";
import { aboutUnpriced } from "./unpriced.js";
import { aboutVerdicts } from "./verdicts.js";

const MOST_FINDINGS = 500;

export interface Question {
  /** Undefined for every cluster that the caller sees, and "*" for only what FleetQuotas do in those. */
  readonly cluster?: string;
  readonly quota?: QuotaRef;
  readonly ask?: Ask;
}

export interface Explanation {
  readonly findings: readonly Finding[];
  /** With those that were left off. */
  readonly findingCount: number;
  readonly clusters: readonly Subject[];
  /** Newest first, each with its cluster's name. */
  readonly denials: readonly { readonly denial: Denial; readonly cluster: string }[];
}

export function* explain(view: View, question: Question, circumstances: Circumstances): Work<Explanation> {
  const { quota, ask } = question;
  const { sees } = circumstances;
  const isOnlyFleet = question.cluster === FLEET;
  const named = isOnlyFleet ? undefined : question.cluster;
  // Any other answer has the local cluster in it, which says that it is still being read.
  if (isOnlyFleet || quota?.fleet || (named === undefined && !sees(LOCAL))) requireHubRead(view);
  const isAbout = (other: { quota?: string; fleet?: boolean }) =>
    (!isOnlyFleet || other.fleet === true) &&
    (!quota || (other.quota === quota.quota && other.fleet === quota.fleet));
  const isCovered = (cluster: ClusterId) =>
    view.list(coverages, [cluster]).some((each) => isAbout({ quota: each.quota, fleet: true }));
  const entries =
    named === undefined
      ? entriesIn(view, "").filter(({ name, cluster }) => sees(name) && (!isOnlyFleet || isCovered(cluster)))
      : [getEntry(view, named)];
  const fleetQuotas = fleetQuotasFor(
    view,
    quota,
    named === undefined ? undefined : entries[0]?.cluster,
    sees,
  );

  const clusters = new Map<string, Subject>();
  const found = aboutStore(circumstances);
  const denials: Explanation["denials"][number][] = [];
  for (const entry of entries) {
    yield;
    const subject = { name: entry.name, cluster: getCluster(view, entry.cluster) };
    // Each name of a cluster has problems of its own. All else is said once, under the first name.
    const problems = aboutProblems(view, entry, circumstances);
    if (clusters.has(entry.cluster)) {
      if (!ask) found.push(...problems);
      continue;
    }
    clusters.set(entry.cluster, subject);
    found.push(...aboutSync(view, subject, entry, circumstances));
    found.push(...problems.filter(({ severity }) => !ask || severity === "critical"));
    if (!isRead(entry.sync)) continue;
    if (named !== undefined && quota && !quota.fleet) getQuota(view, entry.cluster, quota.quota);

    if (ask) found.push(...aboutAsk(view, subject, ask, circumstances));
    else {
      const recent = recentDenials(
        view,
        entry.cluster,
        quota || isOnlyFleet ? isAbout : undefined,
        circumstances.now,
      );
      for (const denial of recent) denials.push({ denial, cluster: entry.name });
      found.push(...(yield* aboutDenials(view, subject, recent, circumstances)));
      found.push(...aboutVerdicts(view, subject, circumstances));
      found.push(...aboutUnknownResources(view, subject));
      for (const each of view.scan(quotas, [entry.cluster]))
        found.push(...aboutUnpriced(view, entry.name, each, circumstances));
    }
  }

  for (const each of ask ? [] : fleetQuotas) {
    yield;
    const total = each.enforced === undefined ? undefined : view.get(fleetUsages, [each.name]);
    const isSaid = found.some(({ usage }) => usage?.fleet && usage.quota === each.name);
    if (total && !isSaid) found.push(aboutUsage(FLEET, total));
    found.push(...aboutFleetQuota(view, each, circumstances));
    found.push(...aboutUnpriced(view, FLEET, each, circumstances));
  }

  if (!ask) found.unshift(...aboutBypasses(view, clusters.values(), circumstances));

  const isWanted = (finding: Finding) =>
    finding.severity === "critical"
      ? !isOnlyFleet || finding.cluster === ""
      : isAbout(finding) && (quota !== undefined || finding.severity !== "info");
  const rank = ({ severity }: Finding) => SEVERITIES.indexOf(severity);
  const findings = found.filter(isWanted).sort((a, b) => rank(a) - rank(b));
  return {
    // Holdings cost the most to work out, so that waits until it is known which findings are kept.
    findings: yield* withHoldings(view, findings.slice(0, MOST_FINDINGS), circumstances),
    findingCount: findings.length,
    clusters: [...clusters.values()],
    denials: denials.sort((a, b) => b.denial.time - a.denial.time),
  };
}

/** The one that is asked about, or those that cover the cluster, or all that the caller sees. */
function fleetQuotasFor(
  view: View,
  asked: QuotaRef | undefined,
  cluster: ClusterId | undefined,
  sees: Sees,
): Quota[] {
  if (asked) return asked.fleet ? [getVisibleQuota(view, FLEET, asked.quota, sees)] : [];
  const names =
    cluster === undefined
      ? view.list(quotas, [FLEET]).map(({ name }) => name)
      : view.list(coverages, [cluster]).map(({ quota }) => quota);
  return names.flatMap((name) => findVisibleQuota(view, FLEET, name, sees) ?? []);
}
