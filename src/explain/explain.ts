// Says what keeps nodes from being granted, worst first. Whether an ask fits is always left to the decision itself.
import { entriesIn, getEntry } from "../fleet/inventory/entries.js";
import type { View } from "../model/records.js";
import { LOCAL } from "../model/scope.js";
import { getCluster, isRead, requireHubRead } from "../quota/clusters/clusters.js";
import type { Denial } from "../quota/decision/denials.js";
import type { Ask } from "../quota/reservations/reservations.js";
import { getQuota } from "../quota/validity/quotas.js";
import { aboutProblems, aboutStore, aboutSync } from "./clusters.js";
import { aboutDenials, recentDenials } from "./denials.js";
import { SEVERITIES, type Circumstances, type Finding, type Subject } from "./finding.js";
import { aboutAsk, withHoldings } from "./limits.js";
import { aboutUnknownResources } from "./unknown-resources.js";
import { aboutVerdicts } from "./verdicts.js";

const MOST_FINDINGS = 500;

export interface Question {
  /** Undefined for every cluster that the caller sees. */
  readonly cluster?: string;
  readonly quota?: string;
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

export function explain(view: View, question: Question, circumstances: Circumstances): Explanation {
  const { cluster: named, quota, ask } = question;
  // Any other answer has the local cluster in it, which says that it is still being read.
  if (named === undefined && !circumstances.sees(LOCAL)) requireHubRead(view);
  const entries =
    named === undefined
      ? entriesIn(view, "").filter(({ name }) => circumstances.sees(name))
      : [getEntry(view, named)];

  const clusters = new Map<string, Subject>();
  const found = aboutStore(circumstances);
  const denials: Explanation["denials"][number][] = [];
  for (const entry of entries) {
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
    if (named !== undefined && quota !== undefined) getQuota(view, entry.cluster, quota);

    if (ask) found.push(...aboutAsk(view, subject, ask, circumstances));
    else {
      const recent = recentDenials(view, entry.cluster, quota, circumstances.now);
      for (const denial of recent) denials.push({ denial, cluster: entry.name });
      found.push(...aboutDenials(view, subject, recent, circumstances));
      found.push(...aboutVerdicts(view, subject, circumstances));
      found.push(...aboutUnknownResources(view, subject));
    }
  }

  const isWanted = (finding: Finding) =>
    quota === undefined
      ? finding.severity !== "info"
      : finding.quota === quota || finding.severity === "critical";
  const rank = ({ severity }: Finding) => SEVERITIES.indexOf(severity);
  const findings = found.filter(isWanted).sort((a, b) => rank(a) - rank(b));
  return {
    // Holdings cost the most to work out, so that waits until it is known which findings are kept.
    findings: findings.slice(0, MOST_FINDINGS).map((each) => withHoldings(view, each, circumstances)),
    findingCount: findings.length,
    clusters: [...clusters.values()],
    denials: denials.sort((a, b) => b.denial.time - a.denial.time),
  };
}
