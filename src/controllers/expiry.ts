import { expireScaleUps, overdueScaleUp } from "../fleet/cluster-api/scale-ups.js";
import type { Term } from "../ledger/lease.js";
import type { Writer } from "../ledger/ledger.js";
import { SECOND } from "../model/limits.js";
import type { Log } from "../runtime/logging.js";
import { messageOf } from "../model/refusal.js";
import { pause } from "../runtime/waiting.js";
import { pastBypasses, removePastBypasses } from "../quota/bypass/bypasses.js";
import {
  clusters,
  confirmedTime,
  HUB,
  syncOf,
  type Cluster,
  type ClusterId,
} from "../quota/clusters/clusters.js";
import { expire, isExpiryDue } from "../quota/reservations/expiry.js";

/** Commits all that has fallen due, in the clusters that pass `mayBeDue`. */
export async function runExpiry(
  ledger: Writer,
  mayBeDue: (cluster: Cluster) => boolean = () => true,
): Promise<void> {
  if (pastBypasses(ledger.state, ledger.now()).length > 0) await ledger.submit(removePastBypasses, "timer");
  if (overdueScaleUp(ledger.state)) await ledger.submit(expireScaleUps, "timer");
  for (const { id } of ledger.state.list(clusters, []).filter(mayBeDue)) {
    while (isExpiryDue(ledger.state, id, ledger.now())) await ledger.submit(expire(id), "timer");
  }
}

/**
 * What frees room in a current member falls due only when it is confirmed, and deleting old records can wait for
 * that too. So a large fleet is not searched every second.
 */
export async function keepExpiring(term: Term, log: Log): Promise<void> {
  let searched = new Map<ClusterId, number>();
  while (await pause(SECOND, term.signal)) {
    const [{ state }, now, before] = [term, term.now(), searched];
    searched = new Map();
    const mayBeDue = (cluster: Cluster) => {
      const time = confirmedTime(state, cluster.id);
      searched.set(cluster.id, time);
      return (
        cluster.id === HUB ||
        before.get(cluster.id) !== time ||
        syncOf(state, cluster, now).state !== "current"
      );
    };
    await runExpiry(term, mayBeDue).catch((error: unknown) => {
      searched.clear();
      log.warn({ cause: messageOf(error) }, "expiry failed");
    });
  }
}
