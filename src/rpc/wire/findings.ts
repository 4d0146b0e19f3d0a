// Explain's request and answer.
import type { Explanation, Question } from "../../explain/explain.js";
import type { Finding, Subject } from "../../explain/finding.js";
import type { Holder, Holding } from "../../explain/holdings.js";
import { DenialSchema, type ExplainRequest } from "../../gen/quorate/v1/capacity_pb.js";
import {
  FindingSchema,
  Mode,
  Severity,
  type EnforcementSchema,
  type HolderSchema,
} from "../../gen/quorate/v1/finding_pb.js";
import type { Heard } from "../../ledger/last-heard.js";
import { MIB } from "../../model/limits.js";
import { formatQuantity } from "../../model/quantity.js";
import type { View } from "../../model/records.js";
import { amountOf, formatResources, type Resources } from "../../model/resources.js";
import { compareText } from "../../model/text.js";
import { isRead } from "../../quota/clusters/clusters.js";
import { FLEET, refOf } from "../../quota/counting/quota-ref.js";
import { coverages } from "../../quota/counting/usage.js";
import { costOfCluster } from "../../quota/prices/cost.js";
import { quotas } from "../../quota/validity/quotas.js";
import { takeSome } from "../reading.js";
import { showCost } from "./cost.js";
import { parseHomeName, parseText, required, showTime, type Wire } from "./fields.js";
import { PHASES } from "./nodes.js";
import { showRemedy } from "./remedies.js";
import { parseAsk, showDenial } from "./reservations.js";

const MOST_HOLDERS = 20;
const MOST_DENIALS = 500;

const SEVERITIES = {
  critical: Severity.CRITICAL,
  error: Severity.ERROR,
  warning: Severity.WARNING,
  info: Severity.INFO,
};

export function parseQuestion({ cluster, quota, fleetQuota, ask }: ExplainRequest): Question {
  const name = parseText("quota", fleetQuota ? required("quota", quota) : quota);
  return {
    cluster: cluster === "" ? undefined : parseHomeName(cluster),
    quota: name === "" ? undefined : refOf({ quota: name, fleet: fleetQuota || cluster === FLEET }),
    ask: ask && parseAsk("ask", ask),
  };
}

/** Findings and denials get 1 MiB each, so that the answer stays within the 4 MiB that clients take. */
export function showExplanation({ findings, findingCount, denials }: Explanation) {
  return {
    findings: takeSome(findings, findings.length, FindingSchema, showFinding, MIB).items,
    findingCount,
    denials: takeSome(
      denials,
      MOST_DENIALS,
      DenialSchema,
      (each) => showDenial(each.denial, each.cluster),
      MIB,
    ).items,
  };
}

function showFinding(finding: Finding): Wire<typeof FindingSchema> {
  const { reason, cluster, quota, group, cause, usage, details = [], limits = [], holdings = [] } = finding;
  return {
    ...{ reason, cluster, quota, group, cause },
    fleetQuota: finding.fleet,
    currency: usage?.currency,
    severity: SEVERITIES[finding.severity],
    details: [...details],
    limits: Array.from(limits, ([resource, { needed, guaranteedTo }]) => {
      const of = (amounts: Resources = new Map()) => formatQuantity(amountOf(amounts, resource), resource);
      return {
        resource,
        limit: of(usage?.limits),
        used: of(usage?.used),
        reserved: of(usage?.reserved),
        needed: needed === undefined ? "" : formatQuantity(needed, resource),
        guaranteedTo: [...guaranteedTo],
      };
    }),
    holders: holdings.slice(0, MOST_HOLDERS).map(showHolding),
    holderCount: holdings.length,
    remedies: finding.remedies.map((remedy) => showRemedy(remedy, cluster)),
  };
}

function showHolding({ holder, amounts, cost, ...rest }: Holding): Wire<typeof HolderSchema> {
  return { ...rest, amounts: formatResources(amounts), cost: showCost(cost), kind: showHolder(holder) };
}

function showHolder(holder: Holder): Wire<typeof HolderSchema>["kind"] {
  if (holder.kind === "others") return { case: "others", value: {} };
  if (holder.kind === "nodes")
    return { case: "nodes", value: { nodePool: holder.pool, phase: PHASES[holder.phase] } };
  const capacity = formatResources(holder.capacity);
  if (holder.kind === "scaleUp") {
    const [kind, namespace, name] = holder.group;
    return { case: "scaleUp", value: { kind, namespace, name, replicas: holder.stored?.replicas, capacity } };
  }
  const { id, autoscaler, group, expireTime } = holder.reservation;
  return {
    case: "reservation",
    value: { id, autoscaler, group, expireTime: showTime(expireTime), capacity },
  };
}

export function showEnforcement(
  view: View,
  { name, cluster }: Subject,
  mode: Mode,
  heard: readonly Heard[] = [],
): Wire<typeof EnforcementSchema> {
  const heardOf = (kind: Heard["kind"]) =>
    heard
      .filter((each) => each.kind === kind)
      .sort((a, b) => compareText(a.name, b.name))
      .map(({ name, time, enforcing }) => ({
        name,
        time: showTime(time),
        mode: enforcing ? Mode.ENFORCED : Mode.SHADOW,
      }));
  const quotaCount = view.list(quotas, [cluster.id]).length + view.list(coverages, [cluster.id]).length;
  const cost = isRead(cluster.sync) ? showCost(costOfCluster(view, cluster.id)) : undefined;
  return { cluster: name, quotaCount, mode, cost, webhooks: heardOf("webhook"), plugIns: heardOf("plugIn") };
}
