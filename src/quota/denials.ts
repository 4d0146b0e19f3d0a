import { fields, listOf } from "../model/codec.js";
import { SECOND } from "../model/limits.js";
import type { Problem } from "../model/problem.js";
import type { Draft, Index, Table, View } from "../model/records.js";
import type { ClusterId } from "./clusters.js";
import { askCodec, shortfallsCodec, type Ask, type Shortfall } from "./reservations.js";

/** An autoscaler that is denied asks again and again, and that must not fill the history. */
const REWRITE_AFTER = 10 * SECOND;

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
  return !earlier || denial.time - earlier.time >= REWRITE_AFTER;
}

export function recordDenial(draft: Draft, denial: Denial): void {
  if (!isNews(draft, denial)) return;
  // Each limit once, however many asks ran into it.
  const byLimit = new Map(denial.shortfalls.map((each) => [`${each.quota} ${each.resource}`, each]));
  draft.put(denials, { ...denial, shortfalls: [...byLimit.values()] });
}
