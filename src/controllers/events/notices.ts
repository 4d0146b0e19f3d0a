// What has happened between two states that is worth an Event.
import { roomFreedBy } from "../../fleet/quotas/leaving.js";
import type { State } from "../../ledger/state.js";
import { MINUTE } from "../../model/limits.js";
import type { View } from "../../model/records.js";
import { clusters } from "../../quota/clusters/clusters.js";
import { coverages, coveragesByQuota, fleetUsages } from "../../quota/counting/usage.js";
import { denials, denialsByTime, isReplacementBlocked, type Denial } from "../../quota/decision/denials.js";
import { messageFor, messageForLeaving, reasonFor } from "./message.js";
import { fleetQuotaSubject, subjectsOf, type Subject } from "./subjects.js";

/** A denial can gain a problem some seconds after its time, so the search for changes starts this far back. */
const LOOK_BACK = MINUTE;

export interface Notice {
  readonly subject: Subject;
  readonly reason: string;
  readonly time: number;
  /** Called only when the Event is written, since most notices just add to a count. */
  readonly message: (view: View) => string;
}

export function* noticesSince(seen: State, state: State): Iterable<Notice> {
  for (const denial of denialsSince(seen, state)) {
    const [reason, { time }] = [reasonFor(denial), denial];
    for (const subject of subjectsOf(state, denial))
      yield { subject, reason, time, message: (view) => messageFor(view, denial, subject) };
  }
  yield* leavingSince(seen, state);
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

function* leavingSince(seen: State, state: State): Iterable<Notice> {
  if (!state.differsFrom(seen, fleetUsages)) return;
  for (const { quota, currency } of state.scan(fleetUsages, [])) {
    const gone = seen
      .list(coveragesByQuota, [quota])
      .filter((each) => !state.get(coverages, coverages.key(each)) && roomFreedBy([each]).size > 0);
    if (gone.length === 0) continue;
    const message = () => messageForLeaving(gone.length, roomFreedBy(gone), currency);
    yield { subject: fleetQuotaSubject(quota), reason: "ClusterLeft", time: state.time, message };
  }
}
