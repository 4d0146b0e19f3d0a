/** Takes the place of a cluster, by id and by name, for a FleetQuota. */
export const FLEET = "*";

/** Names a quota among those that are over one cluster. Usage, shortfalls and surges all refer to it this way. */
export interface QuotaRef {
  readonly quota: string;
  /** It is a FleetQuota, which may have the name of one of the cluster's own quotas. */
  readonly fleet?: boolean;
}

export function sameQuota(a: QuotaRef, b: QuotaRef): boolean {
  return a.quota === b.quota && a.fleet === b.fleet;
}

/** The reference alone, to be put in another record. */
export function refOf({ quota, fleet }: QuotaRef): QuotaRef {
  return fleet ? { quota, fleet } : { quota };
}

/** The same text for all references to one limit. */
export function limitKey({ quota, fleet, resource }: QuotaRef & { readonly resource: string }): string {
  return `${fleet ? FLEET : ""}${quota} ${resource}`;
}

/** For logs, metrics and tables. A FleetQuota has the cluster "*" before its name, since the cluster may have a namesake. */
export function markedName({ quota, fleet }: QuotaRef): string {
  return fleet ? `${FLEET}/${quota}` : quota;
}
