// The latest denial for each autoscaler and node group, kept so that an operator can find out why nodes did not come.
import { fields, listOf } from "../../model/codec.js";
import { MIB, MINUTE, SECOND } from "../../model/limits.js";
import type { Problem } from "../../model/problem.js";
import { first, type Draft, type Index, type Table, type Tally, type View } from "../../model/records.js";
import type { ClusterId } from "../clusters/clusters.js";
import { abridgedDenial, sizeOfDenial } from "./denial-size.js";
import { askCodec, shortfallsCodec, type Ask, type Shortfall } from "../reservations/reservations.js";

/** A denied autoscaler keeps asking. Its denial is rewritten at most this often, so as not to flood the commit log. */
export const REWRITE_AFTER = 10 * SECOND;

/** Callers choose a denial's key, so they could leave any number. These bound the sum of `sizeOfDenial`. */
const ROOM = { inCluster: 2 * MIB, inAll: 16 * MIB, inClusterOnceAllIsFull: MIB / 16 };

/** No denial makes way for another sooner than this, which bounds what a flood of them adds to the history. */
const KEPT_AT_LEAST = MINUTE;

/** More than one denial needs, so that a cluster that is over its room shrinks, and few enough for a small commit. */
const MOST_DROPPED = 100;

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

const sizes = { of: (cluster: ClusterId) => ["cluster", cluster], ofAll: ["all"] };

export const denialSizes: Tally<Denial, null> = {
  table: denials,
  counts(denial) {
    const count = sizeOfDenial(denial);
    return [sizes.of(denial.cluster), sizes.ofAll].map((key) => ({ key, item: null, count }));
  },
};

export function isNews(view: View, denial: Denial): boolean {
  const earlier = view.get(denials, denials.key(denial));
  if (!earlier || denial.time - earlier.time >= REWRITE_AFTER) return true;
  return isReplacementBlocked(denial) && !isReplacementBlocked(earlier);
}

/** When the cluster's room for denials is full, the oldest make way. If all are recent, this one is not recorded. */
export function recordDenial(draft: Draft, denial: Denial): void {
  if (!isNews(draft, denial)) return;
  const kept = abridgedDenial(draft, denial.cluster, stillBlockingReplacement(draft, denial));
  const dropped = toDropFor(draft, kept);
  if (!dropped) return;
  for (const old of dropped) draft.remove(denials, old);
  draft.put(denials, kept);
}

/** Only those of its own cluster, so that one tenant cannot erase another's. Undefined if that makes too little room. */
function toDropFor(view: View, denial: Denial): Denial[] | undefined {
  const sizeUnder = (key: string[]) => first(view.counts(denialSizes, key))?.count ?? 0;
  const earlier = view.get(denials, denials.key(denial));
  const growth = sizeOfDenial(denial) - (earlier ? sizeOfDenial(earlier) : 0);
  const size = sizeUnder(sizes.of(denial.cluster)) + growth;
  const overAll = sizeUnder(sizes.ofAll) + growth - ROOM.inAll;
  const excess = Math.max(size - ROOM.inCluster, Math.min(overAll, size - ROOM.inClusterOnceAllIsFull));
  if (excess <= 0) return [];

  const dropped: Denial[] = [];
  let freed = 0;
  for (const old of view.scan(denialsByTime, [denial.cluster])) {
    if (freed >= excess || dropped.length === MOST_DROPPED || denial.time - old.time < KEPT_AT_LEAST) break;
    if (old === earlier) continue;
    dropped.push(old);
    freed += sizeOfDenial(old);
  }
  return freed >= Math.min(excess, growth) ? dropped : undefined;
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
