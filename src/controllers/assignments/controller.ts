import { assignments } from "../../fleet/assignments/records.js";
import type { State } from "../../ledger/state.js";
import { pause } from "../../runtime/waiting.js";
import { WorkQueue, type Context } from "./work-queue.js";

/** So that a large fleet does not call the hub all in one instant. */
const STARTS_IN_A_ROUND = 20;

/** Reconciles assignments until the signal aborts. With a work queue per cluster, a slow one delays no other. */
export async function keepAssigning(context: Context): Promise<void> {
  const { ledger, timings, signal } = context;
  const queues = new Map<string, WorkQueue>();
  const busy = new Map<WorkQueue, Promise<unknown>>();
  let clusters = new Set<string>();
  let seen: State | undefined;

  while (await pause(timings.firstRetry, signal)) {
    const { state } = ledger;
    if (!seen || state.differsFrom(seen, assignments))
      clusters = new Set(Array.from(state.scan(assignments, []), ({ cluster }) => cluster));
    seen = state;
    for (const name of clusters) if (!queues.has(name)) queues.set(name, new WorkQueue(name, context));

    let starts = 0;
    for (const [name, queue] of [...queues]) {
      if (busy.has(queue)) continue;
      const due = queue.due();
      // One that has had its turn goes to the back.
      if (due.length > 0 || !clusters.has(name)) queues.delete(name);
      if (!clusters.has(name)) queue.stop();
      if (due.length === 0) continue;
      queues.set(name, queue);
      busy.set(
        queue,
        queue.work(due).finally(() => busy.delete(queue)),
      );
      if (++starts === STARTS_IN_A_ROUND) break;
    }
  }
  for (const queue of queues.values()) queue.stop();
  await Promise.all(busy.values());
}
