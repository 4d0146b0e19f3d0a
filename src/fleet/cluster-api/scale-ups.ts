// Admitted scale-ups of Cluster API groups. Each holds room until the informer sees its replicas, or it expires.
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
  /** The group's resourceVersion that the update was based on. A retry has the same one, and so the same key. */
  readonly base: string;
  readonly cluster: string;
  readonly countsIn: ClusterId;
  readonly shape: Shape;
  readonly until: number;
}

/** Stored under the kind "rise". */
export const scaleUps: Table<ScaleUp> = {
  kind: "rise",
  codec: fields<ScaleUp>({ shape: shapeCodec }),
  key: (scaleUp) => [...keyOf(scaleUp), scaleUp.replicas, scaleUp.base, scaleUp.countsIn, scaleUp.shape.key],
};

export const scaleUpsByEnd: Index<ScaleUp> = { table: scaleUps, keys: ({ until }) => [[until]] };

export function highestScaleUp(view: View, group: HubReference<GroupKind>): ScaleUp | undefined {
  return [...view.scan(scaleUps, keyOf(group))].at(-1);
}

/** The highest scale-up with the same cluster and shape. One for smaller machines would not hold enough room. */
export function highestLike(view: View, like: Omit<ScaleUp, "until">): ScaleUp | undefined {
  return [...view.scan(scaleUps, keyOf(like))].findLast(
    ({ countsIn, shape }) => countsIn === like.countsIn && shape.key === like.shape.key,
  );
}

/** How many machines a group has or holds room for, going by the informer and not by admitted scale-ups. */
export function seenSize(view: View, group: HubReference<GroupKind>): number {
  const present = first(view.counts(machineCounts, keyOf(group)))?.count ?? 0;
  return present + (view.get(groups, keyOf(group))?.wanted ?? 0);
}

/** `resized` lists the groups whose size may have changed. */
export function deriveScaleUps(draft: Draft, doubt: readonly HubReference<GroupKind>[], now: number): void {
  for (const { before, after } of draft.changes(groups)) {
    const added = (after?.replicas ?? 0) - (before?.replicas ?? 0);
    if (!after || added <= 0) continue;
    // An increase that we see ends just one admitted scale-up. Another to the same number may still be on its way.
    const seen = first(draft.scan(scaleUps, [...keyOf(after), after.replicas]));
    if (seen) draft.remove(scaleUps, seen);
    // No webhook admitted this increase, so the slots that the expander reserved for it are still open.
    else if (after.countsIn !== undefined)
      takeOver(draft, after.countsIn, slotsFor(draft, after.countsIn, after, added), now);
  }

  const changed = touched(draft, scaleUps);
  const holderOf = (scaleUp: ScaleUp) => ["rise", ...keyOf(scaleUp), scaleUp.shape.key].join("/");
  for (const scaleUp of changed)
    putOrRemove(draft, pendingMachines, [scaleUp.countsIn, holderOf(scaleUp)], undefined);
  // Scale-ups of one group and shape share a record. They come in order of replicas, so the highest is written last.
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

/**
 * Goes by the hub's confirmed time. While the watch is behind, the scale-up may have been stored without our seeing.
 */
export function overdueScaleUp(view: View): ScaleUp | undefined {
  const scaleUp = first(view.scan(scaleUpsByEnd, []));
  return scaleUp && scaleUp.until <= confirmedTime(view, HUB) ? scaleUp : undefined;
}

export const expireScaleUps: Command<void> = (draft) => {
  for (let scaleUp; (scaleUp = overdueScaleUp(draft));) draft.remove(scaleUps, scaleUp);
};
