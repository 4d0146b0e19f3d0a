// The problems of a FleetQuota whose clusters cannot all be seen.
import type { Problem } from "../../model/problem.js";
import type { View } from "../../model/records.js";
import { quote } from "../../model/text.js";
import { getCluster } from "../../quota/clusters/clusters.js";
import { coveragesNotCurrent, type FleetUsage, type Standing } from "../../quota/counting/usage.js";

const MOST_NAMED = 5;

const UNSEEN: readonly { reason: string; standings: readonly Standing[]; effect: string }[] = [
  { reason: "MembersStale", standings: ["stale"], effect: "STALE clusters count as they were last seen" },
  {
    reason: "MembersUnread",
    standings: ["loading", "unwatched"],
    effect: "clusters that have not been read count as nothing",
  },
];

/** Names only the clusters that the reader `sees`. */
export function problemsOfCoverage(
  view: View,
  usage: FleetUsage,
  sees: (name: string) => boolean,
): Problem[] {
  const unseen = UNSEEN.flatMap(({ reason, standings, effect }) => {
    const coverages = standings.flatMap((standing) =>
      view.list(coveragesNotCurrent, [usage.quota, standing]),
    );
    if (coverages.length === 0) return [];
    const visible = coverages.flatMap(({ cluster }) => getCluster(view, cluster).names.find(sees) ?? []);
    const named = visible.sort().slice(0, MOST_NAMED).map(quote);
    const others = coverages.length - named.length;
    const rest =
      others === 0 ? [] : [named.length === 0 ? `${others} that you may not see` : `${others} more`];
    return [{ reason, message: `${effect}: ${[...named, ...rest].join(", ")}` }];
  });
  return [...(usage.blocked ? [usage.blocked] : []), ...unseen];
}
