// Admits or refuses an increase in the replicas of a Cluster API group.
import type { Command, View } from "../../model/records.js";
import { quote } from "../../model/text.js";
import {
  ADMITTED,
  ADMISSION_TTL,
  mayBeLimited,
  refused,
  type Ruling,
} from "../../quota/decision/admission.js";
import { takeOver } from "../../quota/reservations/reserve.js";
import { requireCurrent } from "../../quota/clusters/clusters.js";
import { decide, type Answer } from "../../quota/decision/decision.js";
import { recordDenial } from "../../quota/decision/denials.js";
import { slotsFor } from "./expander-slots.js";
import { groupOf, groups, type Group } from "./groups.js";
import { keyOf } from "../hub-objects.js";
import type { GroupKind, HubReference, ObservedGroup } from "../observed.js";
import { isPaused, nodesWithoutMachine } from "./moving.js";
import { highestScaleUp, planScaleUp, scaleUps } from "./scale-ups.js";

export interface Scaling {
  readonly group: HubReference<GroupKind>;
  /** The group as it would be stored. Undefined for an update through /scale, which carries only the replicas. */
  readonly object?: ObservedGroup;
  readonly replicas: number;
  /** The replicas that the API server has stored, which the informer may not have seen yet. */
  readonly from: number;
  /** The resource version that the change is made on; empty for a new group. */
  readonly base: string;
  /** The user who makes the change. */
  readonly autoscaler: string;
}

export type Scaled = Pick<Group, "cluster" | "shape"> & { readonly parent?: string };

/** Undefined for a group that is so new that nothing has been seen of it. */
export function scaledBy(view: View, { group, object }: Scaling): Scaled | undefined {
  return object ? groupOf(view, object) : (view.get(groups, keyOf(group)) ?? highestScaleUp(view, group));
}

export function mayLimitScaleUp(view: View, { cluster, shape }: Scaled, now: number): boolean {
  return mayBeLimited(view, requireCurrent(view, cluster, now).id, shape);
}

/**
 * `scaled` is what the webhook's replica knew of the group. It is used only if the ledger no longer knows the group.
 */
export function admitScaleUp(scaling: Scaling, scaled: Scaled): Command<Ruling> {
  return (draft, now) => {
    const { group, replicas, base, autoscaler } = scaling;
    const { cluster, shape } = scaledBy(draft, scaling) ?? scaled;
    const { id } = requireCurrent(draft, cluster, now);
    const isMovingIn = base === "" && isPaused(draft, cluster);
    const running = isMovingIn ? nodesWithoutMachine(draft, { ...group, countsIn: id }) : 0;
    if (running >= replicas && isMovingIn) return ADMITTED;

    const asked = { ...group, replicas, base, cluster, countsIn: id, shape, until: now + ADMISSION_TTL };
    const planned = planScaleUp(draft, asked, Math.max(scaling.from, running));
    const count = planned.count - running;
    // The room may be held already, for replicas that the group has lost unseen. It must still be within the limit,
    // since a stranger may have taken it meanwhile. So one of those machines is asked for again.
    const isHeld = count <= 0;
    const ask = { shape, count: Math.max(count, 1), minCount: Math.max(count, 1), replaces: [] };
    const takenOver = isHeld ? [] : slotsFor(draft, id, group, count);
    const terms = { maxSurge: 0, mayClaim: !isHeld, takenOver, freed: isHeld ? shape : undefined };
    const answer = decide(draft, id, [ask], terms)[0] as Answer;
    if (answer.count === 0) {
      const denial = {
        cluster: id,
        autoscaler,
        group: group.name,
        asks: [ask],
        shortfalls: answer.shortfalls,
        problems: answer.problems,
        dryRun: false,
        time: now,
      };
      recordDenial(draft, denial);
      return refused(draft, denial);
    }
    takeOver(draft, id, [...takenOver, ...answer.takeovers], now);
    // Record it even if it needs no more room. An earlier scale-down may not have been seen yet, and would free the
    // room.
    draft.put(scaleUps, planned.scaleUp);
    if (shape.capacity.size > 0) return ADMITTED;
    return {
      warnings: [
        `the size of the machines of ${quote(group.name)} is not known, so only limits on nodes were checked`,
      ],
    };
  };
}
