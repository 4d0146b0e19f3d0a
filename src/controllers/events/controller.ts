import type { Term } from "../../ledger/lease.js";
import type { State } from "../../ledger/state.js";
import { MINUTE, SECOND } from "../../model/limits.js";
import { logAbout, type Log } from "../../runtime/logging.js";
import { pause } from "../../runtime/waiting.js";
import { clusters, type ClusterId } from "../../quota/clusters/clusters.js";
import { denials, denialsByTime, isReplacementBlocked, type Denial } from "../../quota/decision/denials.js";
import type { Connections } from "../../sources/connections.js";
import { subjectsOf } from "./subjects.js";
import { WorkQueue } from "./work-queue.js";

/** A denial can gain a problem some seconds after its time, so the search for changes starts this far back. */
const LOOK_BACK = MINUTE;

/** Turns denials into Kubernetes Events. Each cluster has a work queue, so a slow one delays no other. */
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
    for (const denial of denialsSince(seen, state))
      for (const subject of subjectsOf(state, denial)) queueOf(subject.cluster).add(subject, denial);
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

function* denialsSince(seen: State, state: State): Iterable<Denial> {
  if (!state.differsFrom(seen, denials)) return;
  for (const { id } of state.scan(clusters, [])) {
    for (const denial of state.scan(denialsByTime, [id], [id, Math.max(0, seen.time - LOOK_BACK)])) {
      const earlier = seen.get(denials, denials.key(denial));
      const isNew =
        earlier?.time !== denial.time || (isReplacementBlocked(denial) && !isReplacementBlocked(earlier));
      if (isNew && !denial.dryRun) yield denial;
    }
  }
}
