import {
  Validity,
  type GenerationSchema,
  type QuotaSchema,
  type QuotaSpec as WireSpec,
  type QuotaSpecSchema,
  type UsageSchema,
} from "../../gen/quorate/v1/quota_pb.js";
import { larger } from "../../model/quantity.js";
import type { View } from "../../model/records.js";
import { formatResources } from "../../model/resources.js";
import { wireSelector } from "../../model/selector.js";
import { enforcedOf, latestOf, problemsOf, type Quota } from "../../quota/validity/quotas.js";
import type { QuotaSpec } from "../../quota/validity/spec.js";
import { leftOf, usages, type Usage } from "../../quota/counting/usage.js";
import { combine, type Generation } from "../../quota/validity/verdicts.js";
import { showTime, writtenSelector, type Wire } from "./fields.js";

const VALIDITIES = { pending: Validity.PENDING, valid: Validity.VALID, invalid: Validity.INVALID };

export function writtenSpec(spec: WireSpec): QuotaSpec {
  const limits = new Map(Object.entries(spec.limits?.resources ?? {}));
  return { selector: writtenSelector(spec.selector), limits, flaws: [] };
}

export function showSpec({ selector, limits }: QuotaSpec): Wire<typeof QuotaSpecSchema> {
  return {
    selector: {
      ...wireSelector(selector.matchExpressions),
      matchLabels: Object.fromEntries(selector.matchLabels),
    },
    limits: { resources: Object.fromEntries(limits) },
  };
}

export function showGeneration(generation: Generation): Wire<typeof GenerationSchema> {
  return {
    number: BigInt(generation.number),
    spec: showSpec(generation.spec),
    validity: VALIDITIES[combine(generation.verdicts)],
    verdicts: generation.verdicts.map((verdict) => ({
      ...verdict,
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

/** With a view, it includes the quota's usage. */
export function showQuota(quota: Quota, cluster: string, view?: View): Wire<typeof QuotaSchema> {
  const usage = view?.get(usages, [quota.cluster, quota.name]);
  return {
    cluster,
    name: quota.name,
    uid: quota.uid,
    labels: Object.fromEntries(quota.labels),
    latest: showGeneration(latestOf(quota)),
    enforced: showEnforced(quota),
    usage: usage && showUsage(usage, cluster),
    problems: problemsOf(quota),
  };
}

export function showUsage(usage: Usage, cluster: string): Wire<typeof UsageSchema> {
  const left = [...usage.limits.keys()].map((resource) => [resource, leftOf(usage, resource)] as const);
  return {
    cluster,
    quota: usage.quota,
    limits: formatResources(usage.limits),
    used: formatResources(usage.used),
    reserved: formatResources(usage.reserved),
    headroom: formatResources(left.map(([resource, amount]) => [resource, larger(amount, 0n)])),
    overage: formatResources(
      left.flatMap(([resource, amount]) => (amount < 0n ? [[resource, -amount]] : [])),
    ),
  };
}
