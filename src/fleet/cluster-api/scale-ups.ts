// Rises in a group's replicas that have been admitted, and hold room until they are seen or are too old.
import { fields, shapeCodec } from "../../model/codec.js";
import {
  first,
  putOrRemove,
  touched,
  type Command,
  type Draft,
  type Index,
  type Table,
  type View,
} from "../../model/records.js";
import type { Shape } from "../../model/shape.js";
import { takeOver } from "../../quota/reservations/reserve.js";
import { confirmedTime, HUB, type ClusterId } from "../../quota/clusters/clusters.js";
import { pendingMachines } from "../../quota/counting/pending-machines.js";
import { slotsFor } from "./expander-slots.js";
import { groups } from "./groups.js";
import { keyOf } from "../hub-objects.js";
import { machineCounts } from "./machines.js";
import type { GroupKind, HubReference } from "../observed.js";

export interface ScaleUp extends HubReference<GroupKind> {
  readonly replicas: number;
  /** The resource version that it was made on, which a retry has in common with it. */
  readonly base: string;
  readonly cluster: string;
  readonly countsIn: ClusterId;
  readonly shape: Shape;
  readonly until: number;
}

export const scaleUps: Table<ScaleUp> = {
  kind: "rise",
  codec: fields<ScaleUp>({ shape: shapeCodec }),
  key: (scaleUp) => [...keyOf(scaleUp), scaleUp.replicas, scaleUp.base, scaleUp.countsIn, scaleUp.shape.key],
};

export const scaleUpsByEnd: Index<ScaleUp> = { table: scaleUps, keys: ({ until }) => [[until]] };

export function highestScaleUp(view: View, group: HubReference<GroupKind>): ScaleUp | undefined {
  return [...view.scan(scaleUps, keyOf(group))].at(-1);
}

/** Rises stand in for each other only if they are for the same machines, since any one of them may be stored. */
export function highestLike(view: View, like: Omit<ScaleUp, "until">): ScaleUp | undefined {
  return [...view.scan(scaleUps, keyOf(like))].findLast(
    ({ countsIn, shape }) => countsIn === like.countsIn && shape.key === like.shape.key,
  );
}

/** How many machines a group has or holds room for, by what has been seen of it. */
export function seenSize(view: View, group: HubReference<GroupKind>): number {
  const present = first(view.counts(machineCounts, keyOf(group)))?.count ?? 0;
  return present + (view.get(groups, keyOf(group))?.wanted ?? 0);
}

/** `doubt` has the groups whose size may have changed. */
export function deriveScaleUps(draft: Draft, doubt: readonly HubReference<GroupKind>[], now: number): void {
  for (const { before, after } of draft.changes(groups)) {
    const added = (after?.replicas ?? 0) - (before?.replicas ?? 0);
    if (!after || added <= 0) continue;
    // Each rise that is seen ends one that was admitted. Another to the same number may be yet to come.
    const seen = first(draft.scan(scaleUps, [...keyOf(after), after.replicas]));
    if (seen) draft.remove(scaleUps, seen);
    // No webhook saw it, so the expander's slots for it are still open.
    else if (after.countsIn !== undefined)
      takeOver(draft, after.countsIn, slotsFor(draft, after.countsIn, after, added), now);
  }

  const changed = touched(draft, scaleUps);
  const holderOf = (scaleUp: ScaleUp) => ["rise", ...keyOf(scaleUp), scaleUp.shape.key].join("/");
  for (const scaleUp of changed)
    putOrRemove(draft, pendingMachines, [scaleUp.countsIn, holderOf(scaleUp)], undefined);
  // In rising order, so of those that share a hold, the highest has the last word.
  for (const scaleUp of [...doubt, ...changed].flatMap((group) => [...draft.scan(scaleUps, keyOf(group))])) {
    const hold = {
      cluster: scaleUp.countsIn,
      holder: holderOf(scaleUp),
      shape: scaleUp.shape,
      count: scaleUp.replicas - seenSize(draft, scaleUp),
    };
    putOrRemove(draft, pendingMachines, pendingMachines.key(hold), hold.count > 0 ? hold : undefined);
  }
}

/** By the hub's confirmed time, since until then the rise may have been stored unseen. */
export function overdueScaleUp(view: View): ScaleUp | undefined {
  const scaleUp = first(view.scan(scaleUpsByEnd, []));
  return scaleUp && scaleUp.until <= confirmedTime(view, HUB) ? scaleUp : undefined;
}

export const expireScaleUps: Command<void> = (draft) => {
  for (let scaleUp; (scaleUp = overdueScaleUp(draft));) draft.remove(scaleUps, scaleUp);
};
