// Does what falls due with time in a cluster: marks it stale, expires reservations, and deletes old records.
import { HOUR } from "../../model/limits.js";
import { first, type Command, type View } from "../../model/records.js";
import { clusters, confirmedTime, syncOf, type ClusterId } from "../clusters/clusters.js";
import { denials, denialsByTime } from "../decision/denials.js";
import { nextStepOfLeaving } from "../clusters/leaving.js";
import { endSurgesOfSlots } from "../decision/surge-records.js";
import { putNode } from "../counting/machines.js";
import { nodesByStandInEnd } from "../counting/nodes.js";
import { endedByTime, openByExpiry, reservations, setOpen } from "./reservations.js";

const KEEP_ENDED = HOUR;
const KEEP_DENIALS = 24 * HOUR;
const STEPS_IN_A_COMMIT = 200;

export function isExpiryDue(view: View, id: ClusterId, now: number): boolean {
  return nextStep(view, id, now) !== undefined;
}

/** Does a batch of what is due, so that no commit gets large. `isExpiryDue` says whether more is left. */
export function expire(id: ClusterId): Command<void> {
  return (draft, now) => {
    for (let steps = 0; steps < STEPS_IN_A_COMMIT; steps++) {
      const step = nextStep(draft, id, now);
      if (!step) return;
      step(draft, now);
    }
  };
}

function nextStep(view: View, id: ClusterId, now: number): Command<unknown> | undefined {
  const cluster = view.get(clusters, [id]);
  if (!cluster || cluster.sync.state === "unwatched") return undefined;
  if (cluster.names.length === 0) return nextStepOfLeaving(view, cluster);
  const sync = syncOf(view, cluster, now);
  if (sync !== cluster.sync) return (draft) => draft.put(clusters, { ...cluster, sync });

  // A reservation expires only once we have seen the cluster up to its expiry time. If the watch is behind, its
  // node may already exist, and freeing the room by the clock would grant it twice.
  const confirmed = confirmedTime(view, id);
  const open = first(view.scan(openByExpiry, [id]));
  if (open && open.expireTime <= confirmed) {
    return (draft) =>
      endSurgesOfSlots(
        draft,
        open,
        setOpen(draft, open, () => 0, { state: "expired", endTime: now }),
      );
  }
  const node = first(view.scan(nodesByStandInEnd, [id]));
  if (node?.fill?.standIn && node.fill.standIn.until <= confirmed) {
    const fill = { ...node.fill, standIn: undefined };
    return (draft) => putNode(draft, { ...node, fill }, now);
  }

  const ended = first(view.scan(endedByTime, [id]));
  if (ended?.endTime !== undefined && ended.endTime + KEEP_ENDED <= now) {
    return (draft) => draft.remove(reservations, ended);
  }
  const denial = first(view.scan(denialsByTime, [id]));
  if (denial && denial.time + KEEP_DENIALS <= now) return (draft) => draft.remove(denials, denial);
  return undefined;
}
