// What only the replica that answers a call can know, and so tells history itself.

/** One or more denials by one limit. */
export interface Refusals {
  /** All the cluster's names. */
  readonly names: readonly string[];
  readonly autoscaler: string;
  readonly group: string;
  readonly quota: string;
  readonly fleet?: boolean;
  readonly resource: string;
  readonly shadow: boolean;
  readonly count: number;
  readonly startTime: number;
  readonly endTime: number;
  readonly limit: number;
  readonly currency?: string;
  readonly largest: { readonly amount: number; readonly nodes: number };
  /** The lowest limit under which each of the asks would have fitted. */
  readonly wanted: number;
}

/** A Kubernetes user's change to a quota, as admission saw it. */
export interface Edit {
  /** The name that the webhook was called under, or "*" for a FleetQuota. */
  readonly cluster: string;
  readonly quota: string;
  /** 0 for a deletion. */
  readonly generation: number;
  readonly user: string;
  readonly time: number;
}

export interface Notes {
  readonly refusals: readonly Refusals[];
  readonly edits: readonly Edit[];
}
