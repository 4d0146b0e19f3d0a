import type { Term } from "../../ledger/lease.js";
import { SECOND } from "../../model/limits.js";
import { logAbout, type Log } from "../../runtime/logging.js";
import { pause } from "../../runtime/waiting.js";
import { clusters, type ClusterId } from "../../quota/clusters/clusters.js";
import type { Connections } from "../../sources/connections.js";
import { noticesSince } from "./notices.js";
import { WorkQueue } from "./work-queue.js";

/** Turns notices into Kubernetes Events. Each cluster has a work queue, so a slow one delays no other. */
export async function keepRecordingEvents(
  term: Pick<Term, "state" | "now" | "signal">,
  connections: Pick<Connections, "of">,
  log: Log,
  lookEvery = SECOND,
): Promise<void> {
  const queues = new Map<ClusterId, WorkQueue>();
  const rounds = new Map<WorkQueue, Promise<unknown>>();
  const queueOf = (id: ClusterId) => {
    const cluster = term.state.get(clusters, [id])?.names[0] ?? id;
    const queue = queues.get(id) ?? new WorkQueue(term, logAbout(log, { cluster }));
    queues.set(id, queue);
    return queue;
  };

  let seen = term.state;
  while (await pause(lookEvery, term.signal)) {
    const { state } = term;
    for (const notice of noticesSince(seen, state)) queueOf(notice.subject.cluster).add(notice);
    seen = state;

    for (const [id, queue] of queues) {
      if (!state.get(clusters, [id])) queues.delete(id);
      else if (!rounds.has(queue))
        rounds.set(
          queue,
          queue.round(connections.of(id)).finally(() => rounds.delete(queue)),
        );
    }
  }
  await Promise.all(rounds.values());
}
