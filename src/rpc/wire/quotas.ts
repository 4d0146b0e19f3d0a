import {
  Validity,
  type Clusters,
  type ClustersSchema,
  type Limits,
  type GenerationSchema,
  type QuotaSchema,
  type QuotaSpec as WireSpec,
  type QuotaSpecSchema,
} from "../../gen/quorate/v1/quota_pb.js";
import { problemsOfCoverage } from "../../fleet/quotas/problems.js";
import { problemsOfCost } from "../../fleet/quotas/unpriced.js";
import type { Sees, VisibleSpec } from "../../fleet/quotas/visibility.js";
import type { View } from "../../model/records.js";
import { MIB } from "../../model/limits.js";
import { shorten } from "../../model/text.js";
import { invalid } from "../../model/refusal.js";
import { wireSelector, type WrittenSelector } from "../../model/selector.js";
import { enforcedOf, latestOf, problemsOf, type Quota } from "../../quota/validity/quotas.js";
import { sizeOfSpec, type QuotaSpec } from "../../quota/validity/spec.js";
import type { FleetSpec } from "../../quota/validity/fleet-spec.js";
import { FLEET } from "../../quota/counting/quota-ref.js";
import { fleetUsages, usages } from "../../quota/counting/usage.js";
import { combine, type Generation } from "../../quota/validity/verdicts.js";
import { showTime, writtenSelector, type Wire } from "./fields.js";
import { showUsage } from "./usage.js";

/** An answer can have three generations, which with their verdicts must fit in 4 MiB. */
const LARGEST_SHOWN = { spec: MIB, verdictMessages: 32 * 1024 };

const VALIDITIES = { pending: Validity.PENDING, valid: Validity.VALID, invalid: Validity.INVALID };

/** `cluster` is "*" for a FleetQuota. */
export function writtenSpec(spec: WireSpec, cluster: string): QuotaSpec {
  const common = { selector: writtenSelector(spec.selector), limits: writtenAmounts(spec.limits) };
  const { clusters, shares, requireCurrent } = spec;
  if (spec.redacted) throw invalid("spec.redacted", "parts of this spec were left out; send the whole one");
  if (cluster !== FLEET) {
    const isForFleet = clusters !== undefined || shares.length > 0 || requireCurrent;
    return {
      ...common,
      flaws: isForFleet ? ["clusters, shares and require_current are only for a FleetQuota"] : [],
    };
  }
  const written = shares.map((share) => ({
    name: share.name,
    clusters: writtenClusters(share.clusters),
    selector: writtenSelector(share.selector),
    guaranteed: writtenAmounts(share.guaranteed),
  }));
  return {
    ...common,
    fleet: { clusters: writtenClusters(clusters), shares: written, requireCurrent },
    flaws: [],
  };
}

function writtenAmounts(amounts: Limits | undefined): Map<string, string> {
  return new Map(Object.entries(amounts?.resources ?? {}));
}

function writtenClusters(clusters: Clusters | undefined): FleetSpec["clusters"] {
  const { inventories = [], clusterSet = "", selector } = clusters ?? {};
  return { inventories, clusterSet, selector: writtenSelector(selector) };
}

export function showSpec({ selector, limits, fleet, redacted }: VisibleSpec): Wire<typeof QuotaSpecSchema> {
  return {
    selector: showSelector(selector),
    limits: { resources: Object.fromEntries(limits) },
    clusters: fleet && showClusters(fleet.clusters),
    shares: fleet?.shares.map((share) => ({
      name: share.name,
      clusters: showClusters(share.clusters),
      selector: showSelector(share.selector),
      guaranteed: { resources: Object.fromEntries(share.guaranteed) },
    })),
    requireCurrent: fleet?.requireCurrent,
    redacted,
  };
}

function showSelector({ matchLabels, matchExpressions }: WrittenSelector) {
  return { matchLabels: Object.fromEntries(matchLabels), ...wireSelector(matchExpressions) };
}

function showClusters({
  inventories,
  clusterSet,
  selector,
}: FleetSpec["clusters"]): Wire<typeof ClustersSchema> {
  return { inventories: [...inventories], clusterSet, selector: showSelector(selector) };
}

export function showGeneration(generation: Generation): Wire<typeof GenerationSchema> {
  const { spec, verdicts } = generation;
  const isWordy =
    verdicts.reduce((sum, { message }) => sum + message.length, 0) > LARGEST_SHOWN.verdictMessages;
  const longest = isWordy ? Math.floor(LARGEST_SHOWN.verdictMessages / verdicts.length) : Infinity;
  return {
    number: BigInt(generation.number),
    spec: sizeOfSpec(spec) > LARGEST_SHOWN.spec ? { redacted: true } : showSpec(spec),
    validity: VALIDITIES[combine(generation.verdicts)],
    verdicts: generation.verdicts.map((verdict) => ({
      ...verdict,
      message: shorten(verdict.message, longest),
      validity: VALIDITIES[verdict.validity],
      time: showTime(verdict.time),
    })),
    time: showTime(generation.time),
    changedBy: generation.changedBy,
  };
}

export function showEnforced(quota: Quota | undefined): Wire<typeof GenerationSchema> | undefined {
  const enforced = quota && enforcedOf(quota);
  return enforced && showGeneration(enforced);
}

/** With a view, it includes the quota's usage. A FleetQuota's problems name only the clusters that the caller `sees`. */
export function showQuota(
  quota: Quota,
  cluster: string,
  view?: View,
  sees: Sees = () => false,
): Wire<typeof QuotaSchema> {
  const total =
    quota.cluster === FLEET && quota.enforced !== undefined
      ? view?.get(fleetUsages, [quota.name])
      : undefined;
  const usage = total ?? view?.get(usages, [quota.cluster, quota.name]);
  return {
    cluster,
    name: quota.name,
    uid: quota.uid,
    labels: Object.fromEntries(quota.labels),
    latest: showGeneration(latestOf(quota)),
    enforced: showEnforced(quota),
    usage: usage && showUsage(usage, cluster),
    problems: [
      ...problemsOf(quota),
      ...(view && total ? problemsOfCoverage(view, total, sees) : []),
      ...(view ? problemsOfCost(view, quota, sees) : []),
    ],
  };
}
