import { assignments } from "../../fleet/assignments/records.js";
import type { State } from "../../ledger/state.js";
import { pause } from "../../runtime/waiting.js";
import { Lane, type Surroundings } from "./work-queue.js";

/** So that a large fleet does not call the hub all in one instant. */
const STARTS_IN_A_ROUND = 20;

/** Keeps every assignment right until the signal aborts. Each cluster has a lane, so a slow one holds up no other. */
export async function keepAssigning(surroundings: Surroundings): Promise<void> {
  const { ledger, timings, signal } = surroundings;
  const lanes = new Map<string, Lane>();
  const busy = new Map<Lane, Promise<unknown>>();
  let clusters = new Set<string>();
  let seen: State | undefined;

  while (await pause(timings.firstRetry, signal)) {
    const { state } = ledger;
    if (!seen || state.differsFrom(seen, assignments))
      clusters = new Set(Array.from(state.scan(assignments, []), ({ cluster }) => cluster));
    seen = state;
    for (const name of clusters) if (!lanes.has(name)) lanes.set(name, new Lane(name, surroundings));

    let starts = 0;
    for (const [name, lane] of [...lanes]) {
      if (busy.has(lane)) continue;
      const due = lane.due();
      // One that has had its turn goes to the back.
      if (due.length > 0 || !clusters.has(name)) lanes.delete(name);
      if (!clusters.has(name)) lane.stop();
      if (due.length === 0) continue;
      lanes.set(name, lane);
      busy.set(
        lane,
        lane.work(due).finally(() => busy.delete(lane)),
      );
      if (++starts === STARTS_IN_A_ROUND) break;
    }
  }
  for (const lane of lanes.values()) lane.stop();
  await Promise.all(busy.values());
}
