// Admitted scale-ups of Cluster API groups. Each holds room until its replicas and Machines are seen, or it expires.
import { fields, shapeCodec } from "../../model/codec.js";
import { equal } from "../../model/equal.js";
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
import { machineCounts, machines } from "./machines.js";
import type { GroupKind, HubReference } from "../observed.js";

export interface ScaleUp extends HubReference<GroupKind> {
  readonly replicas: number;
  /** The group's resourceVersion that the update was based on. A retry has the same one, and so the same key. */
  readonly base: string;
  readonly cluster: string;
  readonly countsIn: ClusterId;
  readonly shape: Shape;
  readonly until: number;
  /** The informer has seen the group with these replicas. */
  readonly stored?: boolean;
  /**
   * How many of the Machines that it adds have yet to be seen. Groups and Machines are watched apart, so while one
   * watch lags, the group's replicas less its Machines can be too few.
   */
  readonly unseen?: number;
  /**
   * The replicas before it. While it has this, another scale-up to as many replicas is a retry and adds no Machines.
   * The API server retries on a conflict, and may first try on an outdated copy of the group. It ends when one of
   * its Machines is seen, or the group is scaled down.
   */
  readonly from?: number;
}

/** Stored under the kind "rise". */
export const scaleUps: Table<ScaleUp> = {
  kind: "rise",
  codec: fields<ScaleUp>({ shape: shapeCodec, stored: "optional", unseen: "optional", from: "optional" }),
  key: (scaleUp) => [...keyOf(scaleUp), scaleUp.replicas, scaleUp.base, scaleUp.countsIn, scaleUp.shape.key],
};

export const scaleUpsByEnd: Index<ScaleUp> = { table: scaleUps, keys: ({ until }) => [[until]] };

export function highestScaleUp(view: View, group: HubReference<GroupKind>): ScaleUp | undefined {
  return [...view.scan(scaleUps, keyOf(group))].at(-1);
}

/** The group's scale-ups with the same cluster and shape. One for smaller machines would not hold enough room. */
function alike(view: View, like: ScaleUp): ScaleUp[] {
  return view
    .list(scaleUps, keyOf(like))
    .filter(({ countsIn, shape }) => countsIn === like.countsIn && shape.key === like.shape.key);
}

/** How many machines these scale-ups of one group may bring, beyond those that the group has or holds room for. */
function beyondGroup(view: View, some: readonly ScaleUp[]): number {
  const [group] = some;
  if (!group) return 0;
  const present = first(view.counts(machineCounts, keyOf(group)))?.count ?? 0;
  // Once anything has been seen of a scale-up, `unseen` alone says what is still to come. Format 1 had no `unseen`.
  const untouched = some.filter(
    ({ stored, from, unseen }) => !stored && (from !== undefined || unseen === undefined),
  );
  const replicas = untouched.reduce((most, each) => Math.max(most, each.replicas), 0);
  return Math.max(
    0,
    Math.max(replicas - present, unseenOf(some)) - (view.get(groups, keyOf(group))?.wanted ?? 0),
  );
}

/** The record to store for a scale-up from `from` replicas, and how many more machines it needs room for. */
export function planScaleUp(view: View, asked: ScaleUp, from: number): { scaleUp: ScaleUp; count: number } {
  const earlier = alike(view, asked);
  const others = earlier.filter((each) => !equal(scaleUps.key(each), scaleUps.key(asked)));
  const covered = others.reduce(
    (most, each) => (each.from === undefined ? most : Math.max(most, each.replicas)),
    from,
  );
  const unseen = Math.max(0, asked.replicas - covered);
  const scaleUp = { ...asked, from, unseen };
  return { scaleUp, count: beyondGroup(view, [...others, scaleUp]) - beyondGroup(view, earlier) };
}

/**
 * An increase after this is no retry of one before it, though it may look just like it. The watches could tell us that
 * too late.
 */
export function noteScaleDown(group: HubReference<GroupKind>): Command<void> {
  return (draft) => {
    for (const earlier of draft.list(scaleUps, keyOf(group)))
      draft.put(scaleUps, { ...earlier, from: undefined });
  };
}

function unseenOf(some: readonly ScaleUp[]): number {
  return some.reduce((total, { unseen = 0 }) => total + unseen, 0);
}

/** `resized` lists the groups whose size may have changed. */
export function deriveScaleUps(draft: Draft, resized: readonly HubReference<GroupKind>[], now: number): void {
  const update = (scaleUp: ScaleUp) =>
    scaleUp.stored && !scaleUp.unseen ? draft.remove(scaleUps, scaleUp) : draft.put(scaleUps, scaleUp);

  for (const { before, after } of draft.changes(machines)) {
    const added = after?.groups.filter((group) => !before?.groups.some((had) => equal(had, group))) ?? [];
    for (const group of added) {
      const waiting = first(draft.scan(scaleUps, keyOf(group)), ({ unseen = 0 }) => unseen > 0);
      if (waiting) update({ ...waiting, from: undefined, unseen: (waiting.unseen ?? 0) - 1 });
    }
  }

  for (const { before, after } of draft.changes(groups)) {
    const added = (after?.replicas ?? 0) - (before?.replicas ?? 0);
    for (const earlier of after && added < 0 ? draft.list(scaleUps, keyOf(after)) : [])
      if (earlier.stored) update({ ...earlier, from: undefined });
    if (!after || added <= 0) continue;
    // An increase that we see is just one admitted scale-up's. Another to the same number may still be on its way.
    const seen = first(draft.scan(scaleUps, [...keyOf(after), after.replicas]), ({ stored }) => !stored);
    if (seen) update({ ...seen, stored: true });
    // No webhook admitted this increase, so the slots that the expander reserved for it are still open.
    else if (after.countsIn !== undefined)
      takeOver(draft, after.countsIn, slotsFor(draft, after.countsIn, after, added), now);
  }

  const changed = touched(draft, scaleUps);
  for (const scaleUp of changed)
    putOrRemove(draft, pendingMachines, [scaleUp.countsIn, holderOf(scaleUp)], undefined);
  for (const group of [...resized, ...changed]) holdRoom(draft, group);
}

/** Scale-ups of one group and shape share a record of pending machines. */
function holderOf(scaleUp: ScaleUp): string {
  return ["rise", ...keyOf(scaleUp), scaleUp.shape.key].join("/");
}

function holdRoom(draft: Draft, group: HubReference<GroupKind>): void {
  for (const scaleUp of draft.list(scaleUps, keyOf(group))) {
    const count = beyondGroup(draft, alike(draft, scaleUp));
    const hold = { cluster: scaleUp.countsIn, holder: holderOf(scaleUp), shape: scaleUp.shape, count };
    putOrRemove(draft, pendingMachines, pendingMachines.key(hold), count > 0 ? hold : undefined);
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
