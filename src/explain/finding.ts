// What an explanation is made of.
import type { Group } from "../fleet/cluster-api/groups.js";
import type { Quantity } from "../model/quantity.js";
import type { Scope } from "../model/scope.js";
import type { Cluster } from "../quota/clusters/clusters.js";
import type { QuotaRef } from "../quota/counting/quota-ref.js";
import type { Usage } from "../quota/counting/usage.js";
import type { Holding } from "./holdings.js";

/** What an explanation depends on besides the records. */
export interface Circumstances {
  readonly now: number;
  readonly maxSurge: number;
  /** The clusters in which the webhooks refuse what does not fit. */
  readonly enforce: readonly Scope[];
  /** Why nothing can be committed, if that is so. */
  readonly storeError?: string;
  /** Whether the caller may learn of what is in this scope. */
  readonly sees: (scope: Scope) => boolean;
}

/** A cluster, under the name by which the caller knows it. */
export interface Subject {
  readonly name: string;
  readonly cluster: Cluster;
}

/** Worst first. finding.proto says what each means. */
export const SEVERITIES = ["critical", "error", "warning", "info"] as const;

export interface Finding {
  /** CamelCase, for programs. */
  readonly reason: string;
  readonly severity: (typeof SEVERITIES)[number];
  /** The cluster's name. Empty if the finding concerns the whole service, and "*" for a FleetQuota as a whole. */
  readonly cluster: string;
  readonly quota?: string;
  /** `quota` is a FleetQuota. */
  readonly fleet?: boolean;
  readonly group?: string;
  readonly cause: string;
  readonly details?: readonly string[];
  /** Set if the finding is about how full this quota is. */
  readonly usage?: Usage;
  /** Those of its limits that are in the way, by resource. */
  readonly limits?: ReadonlyMap<string, Lack>;
  readonly holdings?: readonly Holding[];
  readonly remedies: readonly Remedy[];
}

export interface Lack {
  /** The most that a refused ask needs, if one was refused. */
  readonly needed?: Quantity;
  /** The shares for which room is kept that would otherwise be free. */
  readonly guaranteedTo: readonly string[];
}

/** What to do. The words, flags and commands for each are in `rpc/wire/remedies.ts`. */
export type Remedy =
  | { readonly action: PlainAction }
  | ({ readonly action: "RaiseLimit" | "FixQuota" } & QuotaRef)
  | { readonly action: "LowerGuarantee" | "AllowStale"; readonly quota: string }
  /** Under a FleetQuota it may be in another cluster than the finding. */
  | { readonly action: "ReleaseReservation"; readonly id: string; readonly cluster?: string }
  | { readonly action: "EndBypass"; readonly scope: Scope }
  | { readonly action: "ScaleDown"; readonly group: Group }
  | { readonly action: "StartValidators"; readonly names: readonly string[] }
  | {
      readonly action: "ChangeValidator" | "RemoveValidator";
      readonly name: string;
      readonly scope: Scope;
      readonly isFromFile: boolean;
    };

export type PlainAction =
  | "RestoreStore"
  | "RestoreAccess"
  | "WatchMembers"
  | "AddManifests"
  | "AddCredentials"
  | "FixCredentials"
  | "CheckIdentity"
  | "FixClusterSet"
  | "FixManager"
  | "ListMember"
  | "FixObject"
  | "FixManifest"
  | "FixEnforce"
  | "AllowSurge"
  | "ListInstanceType"
  | "GivePrices"
  | "ListPrice"
  | "RemoveNodes";
