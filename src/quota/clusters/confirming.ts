// Confirms any number of clusters by writing one record, so that an idle fleet adds next to nothing to the history.
import type { Draft } from "../../model/records.js";
import { confirmations, confirmedTime, SHARED, type ClusterId } from "./clusters.js";

/**
 * Moves the shared confirmation on, as far as the cluster that is furthest behind has been seen. Gives the clusters
 * that share it from now on: those in `seen` that are behind neither it nor `notBefore`. Every other cluster stops
 * sharing it and keeps the time that it had, so nothing is ever confirmed that the caller has not vouched for.
 */
export function confirmTogether(
  draft: Draft,
  seen: ReadonlyMap<ClusterId, number>,
  notBefore: number,
): Set<ClusterId> {
  const earliest = Math.max(notBefore, confirmedTime(draft, SHARED));
  const sharing = new Set<ClusterId>();
  let time = Infinity;
  for (const [id, own] of seen) {
    if (own < earliest) continue;
    sharing.add(id);
    time = Math.min(time, own);
  }
  if (sharing.size === 0) return sharing;

  for (const { cluster, shared } of draft.list(confirmations, [])) {
    if (sharing.has(cluster) === (shared ?? false)) continue;
    draft.put(confirmations, {
      cluster,
      time: confirmedTime(draft, cluster),
      shared: shared ? undefined : true,
    });
  }
  draft.put(confirmations, { cluster: SHARED, time });
  return sharing;
}
