// Why a cluster is not eligible.
import type { Problem } from "../../model/problem.js";
import { formatQuantity } from "../../model/quantity.js";
import type { View } from "../../model/records.js";
import { Refusal } from "../../model/refusal.js";
import { selects, type Selector } from "../../model/selector.js";
import { quote } from "../../model/text.js";
import { describeShortfall } from "../../model/wording.js";
import { getCluster, syncOf } from "../../quota/clusters/clusters.js";
import { roomFor } from "../../quota/decision/decision.js";
import type { Ask, Shortfall } from "../../quota/reservations/reservations.js";
import { assignments } from "../assignments/records.js";
import { SET_CONFLICT, type Entry } from "../inventory/entries.js";
import type { Expression } from "./expression.js";
import { demandOf, unmetBy, type PropertyRequirement } from "./properties.js";
import type { VersionRange } from "./versions.js";

export interface Requirements {
  readonly set: string;
  readonly selector: Selector;
  readonly properties: readonly PropertyRequirement[];
  readonly version?: VersionRange;
  readonly expression?: Expression;
  readonly roomFor?: Ask;
  /** A namespace of the hub, or empty. */
  readonly assignedNamespace: string;
  readonly requireQuota: boolean;
  readonly includeUnhealthy: boolean;
}

/** Yields every reason, the cheapest to find first. Returns how many of the nodes fit, if a quota limits them. */
export function* reasonsAgainst(
  view: View,
  entry: Entry,
  wanted: Requirements,
  now: number,
): Generator<Problem, bigint | undefined> {
  if (entry.deleting) yield { reason: "Deleting", message: "it is being deleted" };
  if (entry.cordoned) yield { reason: "Cordoned", message: "it is labelled quorate.dev/cordoned" };
  if (entry.health !== "healthy" && !wanted.includeUnhealthy) {
    yield { reason: "NotHealthy", message: `its health is ${entry.health.toUpperCase()}` };
  }
  if (wanted.set !== "") yield* entry.problems.filter(({ reason }) => reason === SET_CONFLICT);

  for (const requirement of wanted.selector) {
    if (selects([requirement], entry.labels)) continue;
    const value = entry.labels.get(requirement.key);
    const message = `label ${quote(requirement.key)} is ${value === undefined ? "missing" : quote(value)}, and must ${demandOf(requirement)}`;
    yield { reason: "LabelMismatch", message };
  }
  for (const requirement of wanted.properties) {
    const problem = unmetBy(entry.properties, requirement);
    if (problem) yield problem;
  }
  if (wanted.assignedNamespace) yield* assignmentReasons(view, entry, wanted.assignedNamespace);
  if (wanted.version) yield* versionReasons(entry.version, wanted.version);
  const falsehood = wanted.expression?.unmetBy(view, entry);
  if (falsehood) yield falsehood;
  return wanted.roomFor
    ? yield* roomReasons(view, entry, wanted.roomFor, wanted.requireQuota, now)
    : undefined;
}

function assignmentReasons(view: View, entry: Entry, namespace: string): Problem[] {
  const phase = view.get(assignments, [namespace, entry.name])?.phase;
  if (phase === "ready") return [];
  const message = phase
    ? `the assignment of the namespace ${quote(namespace)} is ${phase.toUpperCase()}`
    : `the namespace ${quote(namespace)} is not assigned to it`;
  return [{ reason: "NotAssigned", message }];
}

function versionReasons(version: string, range: VersionRange): Problem[] {
  const isIncluded = range.includes(version);
  if (isIncluded) return [];
  if (isIncluded === false)
    return [
      { reason: "VersionMismatch", message: `its version ${quote(version)} is not ${quote(range.text)}` },
    ];
  return [
    {
      reason: "VersionUnknown",
      message: version === "" ? "it reports no version" : `its version ${quote(version)} cannot be read`,
    },
  ];
}

function* roomReasons(
  view: View,
  entry: Entry,
  ask: Ask,
  requireQuota: boolean,
  now: number,
): Generator<Problem, bigint | undefined> {
  const { state, message } = syncOf(view, getCluster(view, entry.cluster), now);
  if (state !== "current") {
    yield {
      reason: "NotCurrent",
      message: `its room is not known, because it is ${state === "unwatched" ? "NOT_WATCHED" : state.toUpperCase()}: ${message}`,
    };
    return undefined;
  }
  try {
    const { count, shortfalls, problems = [] } = roomFor(view, entry.cluster, ask);
    yield* problems;
    yield* shortfalls.map(noRoom);
    if (count === undefined && requireQuota)
      yield { reason: "NoQuota", message: "no quota limits these nodes" };
    return count;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    yield { reason: "QuotaPending", message: error.message };
    return undefined;
  }
}

function noRoom(shortfall: Shortfall): Problem {
  return { reason: "NoRoom", message: describeShortfall(shortfall, formatQuantity) };
}
