// What a caller who may read only some inventories learns of a FleetQuota.
import { equal } from "../../model/equal.js";
import { isDnsLabel } from "../../model/names.js";
import { first, type Draft, type View } from "../../model/records.js";
import { Refusal } from "../../model/refusal.js";
import { LOCAL, type Scope } from "../../model/scope.js";
import type { WrittenSelector } from "../../model/selector.js";
import { quote } from "../../model/text.js";
import { clusters, type ClusterId } from "../../quota/clusters/clusters.js";
import { FLEET } from "../../quota/counting/quota-ref.js";
import { coverages, coveragesByQuota, fleetUsages } from "../../quota/counting/usage.js";
import type { FleetSpec } from "../../quota/validity/fleet-spec.js";
import { findQuota, getQuota, quotas, type Quota } from "../../quota/validity/quotas.js";
import type { QuotaSpec } from "../../quota/validity/spec.js";
import type { Verdict } from "../../quota/validity/verdicts.js";

/** Whether the caller may learn of what is in this scope. */
export type Sees = (scope: Scope) => boolean;

export const SEES_ALL: Sees = () => true;

/** The right to read the hub is the cluster-wide one. */
export function seesAll(sees: Sees): boolean {
  return sees(LOCAL);
}

/** Undefined if the caller may read the cluster under none of its names. Empty for one that has left. */
export function nameSeen(view: View, cluster: ClusterId, sees: Sees): string | undefined {
  return view.get(clusters, [cluster])?.names.find(sees) ?? (seesAll(sees) ? "" : undefined);
}

/** As `findQuota`, but a FleetQuota is found only if it covers one of the caller's clusters, and is redacted. */
export function findVisibleQuota(view: View, home: ClusterId, name: string, sees: Sees): Quota | undefined {
  const quota = findQuota(view, home, name);
  if (!quota || home !== FLEET || seesAll(sees)) return quota;
  const own = first(view.scan(coveragesByQuota, [name]), ({ cluster }) => !!nameSeen(view, cluster, sees));
  return own && redacted(quota, sees);
}

/** A FleetQuota that is hidden is refused in the same words as one that does not exist. */
export function getVisibleQuota(view: View, home: ClusterId, name: string, sees: Sees, uid = ""): Quota {
  if (home === FLEET && !findVisibleQuota(view, home, name, sees)) {
    const which = seesAll(sees) ? "" : " that covers a cluster that you may read";
    throw new Refusal("QUOTA_NOT_FOUND", `there is no fleet quota ${quote(name)}${which}`);
  }
  return redacted(getQuota(view, home, name, uid), sees);
}

export interface VisibleSpec extends QuotaSpec {
  readonly redacted?: boolean;
}

/** Leaves out all that may name another inventory, or a cluster or node in one. */
export function redacted(quota: Quota, sees: Sees): Quota {
  if (quota.cluster !== FLEET || seesAll(sees)) return quota;
  const generations = quota.generations.map((generation) => ({
    ...generation,
    spec: redactedSpec(generation.spec, sees),
    verdicts: generation.verdicts.map(redactedVerdict),
  }));
  return { ...quota, generations };
}

/** The inventories about which `redacted` will ask. */
export function inventoriesNamedBy({ generations }: Quota): Scope[] {
  const choices = generations.flatMap(({ spec: { fleet } }) => (fleet ? [fleet, ...fleet.shares] : []));
  return choices.flatMap(({ clusters }) =>
    clusters.inventories.filter(isDnsLabel).map((name) => `${name}/*`),
  );
}

const NO_SELECTOR: WrittenSelector = { matchLabels: new Map(), matchExpressions: [] };

/** The labels by which Kubernetes, the clouds and Cluster API put a node's own name, or its cluster's, on it. */
const HOLDS_A_NAME = /(?:^|\/)(?:hostname|cluster|cluster-name)$/;

function redactedSpec(spec: QuotaSpec, sees: Sees): VisibleSpec {
  if (!spec.fleet) return spec;
  const ofClusters = ({ inventories }: FleetSpec["clusters"]) => ({
    inventories: inventories.filter((name) => isDnsLabel(name) && sees(`${name}/*`)),
    clusterSet: "",
    selector: NO_SELECTOR,
  });
  const shares = spec.fleet.shares.map((share) => {
    const clusters = ofClusters(share.clusters);
    const isForOthers = clusters.inventories.length === 0 && share.clusters.inventories.length > 0;
    return { ...share, clusters, selector: isForOthers ? NO_SELECTOR : withoutNames(share.selector) };
  });
  const fleet = { ...spec.fleet, clusters: ofClusters(spec.fleet.clusters), shares };
  const visible = { ...spec, selector: withoutNames(spec.selector), fleet };
  return { ...visible, redacted: !equal(visible, spec) };
}

function withoutNames({ matchLabels, matchExpressions }: WrittenSelector): WrittenSelector {
  return {
    matchLabels: new Map([...matchLabels].filter(([key]) => !HOLDS_A_NAME.test(key))),
    matchExpressions: matchExpressions.filter(({ key }) => !HOLDS_A_NAME.test(key)),
  };
}

/** A validator has seen the whole spec, and may quote any of it. A pending verdict's words are the service's own. */
function redactedVerdict(verdict: Verdict): Verdict {
  if (verdict.validity === "pending" || verdict.message === "") return verdict;
  return { ...verdict, message: "its message is only for callers who may read every inventory" };
}

/**
 * When a cluster enters a FleetQuota, leaves it or is renamed, the quota may appear or vanish for some readers of the
 * feed. They have only the commit to go by, so the quota and its totals go into it.
 */
export function mentionFleetQuotas(draft: Draft): void {
  const moved = draft
    .changes(coverages)
    .flatMap(({ before, after }) => (before && after ? [] : (before ?? after ?? [])));
  const renamed = draft
    .changes(clusters)
    .flatMap(({ before, after }) =>
      before && after && !equal(before.names, after.names) ? draft.list(coverages, [after.id]) : [],
    );
  for (const name of new Set([...moved, ...renamed].map(({ quota }) => quota))) {
    const [quota, total] = [findQuota(draft, FLEET, name), draft.get(fleetUsages, [name])];
    if (quota) draft.mention(quotas, quota);
    if (total) draft.mention(fleetUsages, total);
  }
}
