// The latest denial for each autoscaler and node group, kept so that an operator can find out why nodes did not come.
import { fields, listOf } from "../../model/codec.js";
import { MINUTE, SECOND } from "../../model/limits.js";
import type { Problem } from "../../model/problem.js";
import type { Draft, Index, Table, View } from "../../model/records.js";
import type { ClusterId } from "../clusters/clusters.js";
import { limitKey } from "../counting/quota-ref.js";
import { askCodec, shortfallsCodec, type Ask, type Shortfall } from "../reservations/reservations.js";

/** A denied autoscaler keeps asking. Its denial is rewritten at most this often, so as not to flood the commit log. */
export const REWRITE_AFTER = 10 * SECOND;

/** Karpenter unmarks a node after each refusal and tries again later. The problem is kept this long to span the gap. */
export const REPLACEMENT_BLOCKED_FOR = 5 * MINUTE;

export const REPLACEMENT_BLOCKED: Problem = {
  reason: "ReplacementBlocked",
  message: "without surge, this blocks the replacement of the pool's nodes, and so their security updates",
};

export interface Denial {
  readonly cluster: ClusterId;
  readonly autoscaler: string;
  readonly group: string;
  readonly asks: readonly Ask[];
  readonly shortfalls: readonly Shortfall[];
  /** Causes other than limits, such as an instance type of unknown size. */
  readonly problems?: readonly Problem[];
  readonly dryRun: boolean;
  readonly time: number;
  /** The `--max-surge` that applied. Only denials of NodeClaims have it. */
  readonly maxSurge?: number;
  /** When a node of the NodePool last waited for a replacement. Set exactly when `problems` has REPLACEMENT_BLOCKED. */
  readonly replacementBlockedTime?: number;
}

export const denials: Table<Denial> = {
  kind: "denial",
  codec: fields<Denial>({
    asks: listOf(askCodec),
    shortfalls: shortfallsCodec,
    problems: "optional",
    maxSurge: "optional",
    replacementBlockedTime: "optional",
  }),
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
  const byLimit = new Map(denial.shortfalls.map((each) => [limitKey(each), each]));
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
