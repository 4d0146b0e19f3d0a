import { fields, listOf } from "../../model/codec.js";
import { MINUTE, SECOND } from "../../model/limits.js";
import type { Problem } from "../../model/problem.js";
import type { Draft, Index, Table, View } from "../../model/records.js";
import type { ClusterId } from "../clusters/clusters.js";
import { askCodec, shortfallsCodec, type Ask, type Shortfall } from "../reservations/reservations.js";

/** An autoscaler that is denied asks again and again, and that must not fill the history. */
export const REWRITE_AFTER = 10 * SECOND;

/** Karpenter unmarks a node after each refusal, so the claims between two of its tries show no replacement. */
export const REPLACEMENT_BLOCKED_FOR = 5 * MINUTE;

export const REPLACEMENT_BLOCKED: Problem = {
  reason: "ReplacementBlocked",
  message: "without surge, this blocks the replacement of the pool's nodes, and so their security updates",
};

/** The latest time that an autoscaler got less than it asked for, for one group. */
export interface Denial {
  readonly cluster: ClusterId;
  readonly autoscaler: string;
  readonly group: string;
  readonly asks: readonly Ask[];
  readonly shortfalls: readonly Shortfall[];
  /** Other causes than limits. */
  readonly problems?: readonly Problem[];
  readonly dryRun: boolean;
  readonly time: number;
  /** The surge that a NodeClaim was allowed. Other denials have none. */
  readonly maxSurge?: number;
  /** When its pool was last seen to wait for a replacement. It is set just when it has REPLACEMENT_BLOCKED. */
  readonly replacementBlockedTime?: number;
}

export const denials: Table<Denial> = {
  kind: "denial",
  codec: fields<Denial>({ asks: listOf(askCodec), shortfalls: shortfallsCodec }),
  key: (denial) => [denial.cluster, denial.autoscaler, denial.group],
};

export const denialsByTime: Index<Denial> = {
  table: denials,
  keys: (denial) => [[denial.cluster, denial.time]],
};

export function isNews(view: View, denial: Denial): boolean {
  const earlier = view.get(denials, denials.key(denial));
  if (!earlier || denial.time - earlier.time >= REWRITE_AFTER) return true;
  return isReplacementBlocked(denial) && !isReplacementBlocked(earlier);
}

export function recordDenial(draft: Draft, denial: Denial): void {
  if (!isNews(draft, denial)) return;
  // Each limit once, however many asks ran into it.
  const byLimit = new Map(denial.shortfalls.map((each) => [`${each.quota} ${each.resource}`, each]));
  draft.put(denials, { ...stillBlockingReplacement(draft, denial), shortfalls: [...byLimit.values()] });
}

export function isReplacementBlocked(denial: Denial): boolean {
  return denial.replacementBlockedTime !== undefined;
}

export function blockingReplacement(denial: Denial, time: number): Denial {
  const others = (denial.problems ?? []).filter(({ reason }) => reason !== REPLACEMENT_BLOCKED.reason);
  return { ...denial, problems: [...others, REPLACEMENT_BLOCKED], replacementBlockedTime: time };
}

/** Carries the problem over from the denial that this one overwrites, so that it does not come and go. */
function stillBlockingReplacement(view: View, denial: Denial): Denial {
  if (isReplacementBlocked(denial) || denial.shortfalls.length === 0 || denial.maxSurge) return denial;
  const seen = view.get(denials, denials.key(denial))?.replacementBlockedTime;
  const isRecent = seen !== undefined && denial.time - seen < REPLACEMENT_BLOCKED_FOR;
  return isRecent ? blockingReplacement(denial, seen) : denial;
}
