// What is wrong with the service, or with a cluster as a whole.
import { entries, entriesByInventory, type Entry } from "../fleet/inventory/entries.js";
import type { Problem } from "../model/problem.js";
import { first, type View } from "../model/records.js";
import { inventoryOf, LOCAL, type Scope } from "../model/scope.js";
import { quote } from "../model/text.js";
import { formatAge } from "../model/wording.js";
import { isRead, syncOf } from "../quota/clusters/clusters.js";
import { NO_PRICE_LIST } from "../quota/prices/problems.js";
import type { Circumstances, Finding, PlainAction, Subject } from "./finding.js";

const ACTIONS: Partial<Record<string, PlainAction>> = {
  ClusterSetConflict: "FixClusterSet",
  IdentityChanged: "CheckIdentity",
  ManagerMismatch: "FixManager",
  NoCredentials: "AddCredentials",
  CredentialsRefused: "FixCredentials",
  Unreachable: "RestoreAccess",
  ResourceSlicesUnreadable: "RestoreAccess",
  FleetQuotasUnreadable: "RestoreAccess",
  MemberNotListed: "ListMember",
  Malformed: "FixObject",
  BadManifest: "FixManifest",
  EnforceUnmatched: "FixEnforce",
  InstanceTypeUnknown: "ListInstanceType",
  SizeUnknown: "ListInstanceType",
  PriceUnknown: "ListPrice",
  NodesWithoutPrice: "ListPrice",
};

export function aboutStore({ storeError }: Circumstances): Finding[] {
  if (storeError === undefined) return [];
  return [
    {
      reason: "StoreUnavailable",
      severity: "critical",
      cluster: "",
      cause: "Redis is away, so nothing can be granted.",
      details: [storeError, "The rest of this answer is as of the last commit that this replica has."],
      remedies: [{ action: "RestoreStore" }],
    },
  ];
}

export function aboutSync(
  view: View,
  { name, cluster }: Subject,
  entry: Entry,
  { now, storeError }: Circumstances,
): Finding[] {
  // Without the store no source can confirm its cluster. They all turn stale by the clock, through no fault of theirs.
  const { state, since, message } = storeError === undefined ? syncOf(view, cluster, now) : cluster.sync;
  if (state === "current") return [];
  const [reason, standing, ...actions] = (
    {
      unwatched: ["NotWatched", "is not watched", "WatchMembers", "AddManifests"],
      loading: [
        "SourceLoading",
        `has not been read through yet, after ${formatAge(now - since)}`,
        "RestoreAccess",
      ],
      stale: ["SourceStale", `has been stale for ${formatAge(now - since)}`, "RestoreAccess"],
    } as const
  )[state];
  // If one of its problems is the cause, that problem's remedy is the one that works.
  const isExplained = entry.problems.some((problem) => stopsReading(entry, problem));
  return [
    {
      reason,
      severity: "critical",
      cluster: name,
      cause: `Cluster ${quote(name)} ${standing}, so nothing is granted.`,
      details: isExplained ? [] : [message],
      remedies: isExplained ? [] : actions.map((action) => ({ action })),
    },
  ];
}

function stopsReading({ sync }: Entry, { message }: Problem): boolean {
  return sync.state !== "current" && sync.message === message;
}

export function aboutProblems(view: View, entry: Entry, { enforce }: Circumstances): Finding[] {
  return problemsOf(view, entry, enforce).map((problem) => ({
    ...aboutProblem(entry.name, problem),
    severity: stopsReading(entry, problem) ? "critical" : "warning",
  }));
}

export function aboutProblem(cluster: string, { reason, message }: Problem): Finding {
  const action = message === NO_PRICE_LIST.message ? "GivePrices" : ACTIONS[reason];
  return { reason, severity: "warning", cluster, cause: message, remedies: action ? [{ action }] : [] };
}

/**
 * A cluster's problems. For "local" they include each enforced pattern that matches no cluster, since a misspelt one
 * leaves its cluster in shadow mode. Those are not stored, because each replica has its own patterns.
 */
export function problemsOf(view: View, entry: Entry, enforce: readonly Scope[]): readonly Problem[] {
  if (entry.name !== LOCAL || !isRead(entry.sync)) return entry.problems;
  const matches = (scope: Scope) =>
    scope.endsWith("/*")
      ? first(view.scan(entriesByInventory, [inventoryOf(scope)]))
      : view.get(entries, [scope]);
  const unmatched = enforce.filter((scope) => scope !== "*" && !matches(scope));
  return [
    ...entry.problems,
    ...unmatched.map((scope) => ({
      reason: "EnforceUnmatched",
      message: `the service is set to enforce ${quote(scope)}, which matches no cluster`,
    })),
  ];
}
