// Admits or refuses a NodeClaim. An admitted one gets a reservation, which holds room until the informer sees the
// claim.
import { ADMISSION_OWNER } from "../../model/caller.js";
import { NODE_POOL } from "../../model/names.js";
import { first, type Command, type Draft, type View } from "../../model/records.js";
import { ANY_OTHER, maySelect, selects } from "../../model/selector.js";
import type { Shape } from "../../model/shape.js";
import { createReservation } from "../reservations/reserve.js";
import { requireCurrent, type ClusterId } from "../clusters/clusters.js";
import { recordDenial } from "../decision/denials.js";
import { endSurgesOfSlots } from "../decision/surge-records.js";
import { nodeWith } from "../counting/nodes.js";
import { labelsDiffer } from "../reservations/matching.js";
import {
  admittedByUid,
  closeSlots,
  openSlots,
  reservations,
  type Reservation,
} from "../reservations/reservations.js";
import { giveBack } from "../reservations/slots.js";
import { limitsOver, shareOf, type Usage } from "../counting/usage.js";
import { measureIn } from "../prices/pricing.js";
import { Launch, type Choices } from "./choices.js";
import { contradictionIn, type Claim } from "./claim.js";
import { fitClaim, withKnownTypes } from "./fitting.js";
import { withBlockedReplacement } from "./replacement.js";
import { ADMITTED, ADMISSION_TTL, mayBeLimited, refused, type Ruling } from "../decision/admission.js";

export interface ClaimRequest {
  readonly cluster: string;
  readonly claim: Claim;
  /** The user who creates the claim. */
  readonly autoscaler: string;
  /** The id to use if a new reservation is made. */
  readonly id: string;
  readonly mayNarrow: boolean;
  readonly maxSurge: number;
}

/** A requirement that the claim must have on top of its own. */
export interface Restriction {
  readonly key: string;
  readonly operator: "In" | "NotIn";
  readonly values: readonly string[];
}

export interface ClaimRuling extends Ruling {
  readonly restrictions?: readonly Restriction[];
}

/** Whether any quota may select the claim's node. Its own labels often tell, without a look at its types. */
export function mayLimitClaim(view: View, { cluster, claim }: ClaimRequest, now: number): boolean {
  const { id } = requireCurrent(view, cluster, now);
  const { labels } = claim.shape;
  const isSure = ({ selector }: Usage) =>
    selector.every(({ key }) => labels.has(key)) && selects(selector, labels);
  return (
    limitsOver(view, id).some(isSure) ||
    admissionReservationOf(view, id, claim) !== undefined ||
    mayBeLimited(view, id, new Launch(view, id, claim).slot)
  );
}

export function admitClaim(request: ClaimRequest): Command<ClaimRuling> {
  return (draft, now) => {
    const { claim, autoscaler, id, maxSurge, mayNarrow } = request;
    const cluster = requireCurrent(draft, request.cluster, now).id;
    const launch = new Launch(draft, cluster, claim);
    const admitted = { name: claim.name, uid: claim.uid };

    const earlier = admissionReservationOf(draft, cluster, claim);
    if (earlier && covers(draft, earlier, launch)) {
      // The stored claim will count as this slot's shape, even under quotas created later, so keep the shape current.
      const slots = earlier.slots.map((each) => ({ ...each, ask: { ...each.ask, shape: launch.slot } }));
      draft.put(reservations, { ...earlier, admitted, slots, expireTime: now + ADMISSION_TTL });
      return ADMITTED;
    }
    // The claim now gets a new reservation or is refused. Either way the earlier one is no longer needed.
    if (earlier) giveBack(draft, earlier, [], { state: "released", endTime: now });

    const named = earlier ? undefined : slotNamedBy(draft, cluster, claim);
    const freed = earlier?.slots[0]?.ask.shape ?? named?.shape;
    const { fit, ask, shortfalls, problems } = fitClaim(
      draft,
      cluster,
      launch,
      { maxSurge, mayClaim: true, freed },
      mayNarrow,
    );
    const group = claim.shape.label(NODE_POOL) ?? "";
    const denial = withBlockedReplacement(draft, {
      cluster,
      autoscaler,
      group,
      asks: [ask],
      shortfalls,
      problems,
      dryRun: false,
      time: now,
      maxSurge,
    });
    if (!fit || problems.length > 0) recordDenial(draft, denial);
    if (!fit) return refused(draft, denial);

    if (named) passSlotOn(draft, named, now);
    createReservation(
      draft,
      cluster,
      { id, autoscaler, group, claimable: false, ttl: ADMISSION_TTL, admitted },
      [fit.answer],
      ADMISSION_OWNER,
      now,
    );
    return {
      hold: id,
      restrictions: restrictionsFor(launch.choices, fit.choices),
      warnings: problems.map(({ message }) => message),
      denial: problems.length > 0 ? denial : undefined,
    };
  };
}

/** The reservation made for this claim earlier in its admission. A copy has the annotation too, so uids must agree. */
function admissionReservationOf(
  view: View,
  cluster: ClusterId,
  { annotated, uid }: Claim,
): Reservation | undefined {
  const found =
    first(view.scan(admittedByUid, [cluster, uid])) ?? view.get(reservations, [cluster, annotated]);
  if (found?.state !== "open" || !found.admitted) return undefined;
  const { admitted } = found;
  if (admitted.uid === "" || admitted.uid === uid) return found;
  // When a generated name is taken, the API server validates the same object again under a new name and uid.
  const namesake = nodeWith(view, cluster, { kind: "NodeClaim", name: admitted.name });
  return namesake?.parts.every((part) => part.uid !== admitted.uid) ? found : undefined;
}

/** Whether the earlier reservation still covers the claim, which a later mutating webhook may have changed. */
function covers(view: View, { cluster, slots }: Reservation, launch: Launch): boolean {
  const { slot, claim } = launch;
  const measure = measureIn(view);
  const held = slots[0]?.ask.shape;
  if (!held || contradictionIn(claim) || withKnownTypes(view, cluster, launch).problems.length > 0)
    return false;
  return limitsOver(view, cluster).every(
    ({ selector, limits, shares }) =>
      !maySelect(selector, slot) ||
      (maySelect(selector, held) &&
        [undefined, shareOf(shares, slot)].includes(shareOf(shares, held)) &&
        [...limits.keys()].every((resource) => measure(slot, resource) <= measure(held, resource))),
  );
}

interface NamedSlot {
  readonly reservation: Reservation;
  readonly ask: number;
  readonly shape: Shape;
}

/** An autoscaler that has called Reserve for this claim must not be charged twice. */
function slotNamedBy(view: View, cluster: ClusterId, claim: Claim): NamedSlot | undefined {
  const reservation = view.get(reservations, [cluster, claim.labelled || claim.annotated]);
  if (!reservation || reservation.admitted || reservation.claimable) return undefined;
  const slots = openSlots(reservation).find(({ ask }) => !labelsDiffer(claim.shape, ask.shape));
  return slots && { reservation, ask: reservation.slots.indexOf(slots), shape: slots.ask.shape };
}

function passSlotOn(draft: Draft, { reservation, ask }: NamedSlot, now: number): void {
  endSurgesOfSlots(
    draft,
    reservation,
    closeSlots(draft, reservation, (each) => Number(each === ask), now),
  );
}

function restrictionsFor(all: Choices, kept: Choices): Restriction[] {
  return [...all].flatMap(([key, options]): Restriction[] => {
    const values = new Set(kept.get(key)?.map(({ value }) => value));
    if (values.size === options.length) return [];
    if (!values.has(ANY_OTHER)) return [{ key, operator: "In", values: [...values] }];
    return [
      {
        key,
        operator: "NotIn",
        values: options.map(({ value }) => value).filter((value) => !values.has(value)),
      },
    ];
  });
}
