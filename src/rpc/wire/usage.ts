// How full a quota is: in all, by share and by cluster.
import {
  CoverageState,
  type ClusterUsageSchema,
  type ShareUsageSchema,
  type UsageSchema,
} from "../../gen/quorate/v1/quota_pb.js";
import { larger, smaller, sum, type Quantity } from "../../model/quantity.js";
import { formatResources, type Resources } from "../../model/resources.js";
import {
  leftOf,
  unusedOf,
  type Amounts,
  type Coverage,
  type FleetUsage,
  type ShareUsage,
  type Usage,
} from "../../quota/counting/usage.js";
import type { Wire } from "./fields.js";

const STATES = {
  current: CoverageState.CURRENT,
  stale: CoverageState.STALE,
  loading: CoverageState.UNREAD,
  unwatched: CoverageState.UNREAD,
  left: CoverageState.LEFT,
};

export function showUsage(usage: Usage | FleetUsage, cluster: string): Wire<typeof UsageSchema> {
  const { quota, limits, blocked, currency } = usage;
  return {
    ...{ cluster, quota, blocked, currency, ...showAmounts(usage) },
    limits: formatResources(limits),
    headroom: formatResources(Array.from(limits.keys(), (each) => [each, larger(leftOf(usage, each), 0n)])),
    overage: whereAboveZero(limits, (resource) => -leftOf(usage, resource)),
    shares: usage.shares?.map((share) => showShare(share, usage)),
    clusterCount: "clusters" in usage ? Object.values(usage.clusters).reduce((a, b) => a + b) : undefined,
  };
}

function showShare(share: ShareUsage, usage: Usage): Wire<typeof ShareUsageSchema> {
  const { name, guaranteed } = share;
  const lacking = (resource: string) =>
    sum((usage.shares ?? []).map((each) => larger(unusedOf(each, resource), 0n))) -
    larger(leftOf(usage, resource), 0n);
  return {
    ...{ name, guaranteed: formatResources(guaranteed), ...showAmounts(share) },
    overage: whereAboveZero(guaranteed, (resource) => -unusedOf(share, resource)),
    atRisk: whereAboveZero(guaranteed, (resource) => smaller(unusedOf(share, resource), lacking(resource))),
  };
}

export function showClusterUsage(coverage: Coverage, cluster: string): Wire<typeof ClusterUsageSchema> {
  return {
    ...{ cluster, quota: coverage.quota, state: STATES[coverage.standing], ...showAmounts(coverage) },
    shares: coverage.shares.map((share) => ({ name: share.name, ...showAmounts(share) })),
  };
}

function showAmounts({ used, reserved }: Amounts) {
  return { used: formatResources(used), reserved: formatResources(reserved) };
}

function whereAboveZero(resources: Resources, amountOf: (resource: string) => Quantity) {
  const amounts = Array.from(resources.keys(), (resource) => [resource, amountOf(resource)] as const);
  return formatResources(amounts.filter(([, amount]) => amount > 0n));
}
