// Does what falls due with time in a cluster: marks it stale, expires reservations, and deletes old records.
import { HOUR } from "../../model/limits.js";
import { first, type Command, type View } from "../../model/records.js";
import { earlierMachines, needlessMachine } from "../backup/earlier-machines.js";
import { clusters, confirmedTime, syncOf, type ClusterId } from "../clusters/clusters.js";
import { denials, denialsByTime } from "../decision/denials.js";
import { nextStepOfLeaving } from "../clusters/leaving.js";
import { departed, departedBySlotsEnd, departedByTime } from "../counting/departed.js";
import { putNode } from "../counting/machines.js";
import { nodesBySlotsEnd, nodesByStartEnd } from "../counting/nodes.js";
import { endedByTime, forgetTimeOf, openByExpiry, reservations } from "./reservations.js";
import { matchAgain } from "./filling.js";
import { giveBack } from "./slots.js";

const KEEP_DEPARTED = 24 * HOUR;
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
  if ((cluster.firstStartUntil ?? Infinity) <= now)
    return (draft) => draft.put(clusters, { ...cluster, firstStartUntil: undefined });

  // A reservation expires only once we have seen the cluster up to its expiry time. If the watch is behind, its
  // node may already exist, and freeing the room by the clock would grant it twice.
  const confirmed = confirmedTime(view, id);
  const open = first(view.scan(openByExpiry, [id]));
  if (open && open.expireTime <= confirmed)
    return (draft) => giveBack(draft, open, [], { state: "expired", endTime: now });

  const matched = [nodesBySlotsEnd, departedBySlotsEnd]
    .map((index) => first(view.scan(index, [id])))
    .find((node) => node?.slots && node.slots.until <= confirmed);
  if (matched?.fill?.admitted) return (draft) => putNode(draft, { ...matched, slots: undefined });
  if (matched) return (draft) => matchAgain(draft, id, [], now);

  const starting = first(view.scan(nodesByStartEnd, [id]));
  if (starting?.parts.some(({ startingUntil = Infinity }) => startingUntil <= confirmed)) {
    const parts = starting.parts.map((part) => ({ ...part, startingUntil: undefined }));
    return (draft) => putNode(draft, { ...starting, parts });
  }

  const ended = first(view.scan(endedByTime, [id]));
  if (ended && forgetTimeOf(ended) <= now) return (draft) => draft.remove(reservations, ended);
  const remembered = first(view.scan(departedByTime, [id]));
  if (remembered && (remembered.goneTime ?? 0) + KEEP_DEPARTED <= now)
    return (draft) => draft.remove(departed, remembered);
  const denial = first(view.scan(denialsByTime, [id]));
  if (denial && denial.time + KEEP_DENIALS <= now) return (draft) => draft.remove(denials, denial);
  const needless = needlessMachine(view, id, now);
  if (needless) return (draft) => draft.remove(earlierMachines, needless);
  return undefined;
}
