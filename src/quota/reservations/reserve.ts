// The calls of autoscalers: check, reserve, renew and release.
import type { Caller } from "../../model/caller.js";
import { equal } from "../../model/equal.js";
import { LIMITS } from "../../model/limits.js";
import { first, type Command, type Draft, type View } from "../../model/records.js";
import { invalid, Refusal } from "../../model/refusal.js";
import { quote } from "../../model/text.js";
import { mapping, type Work } from "../../model/work.js";
import { clusterNamed, requireCurrent, type ClusterId } from "../clusters/clusters.js";
import { abridged, decide, type Answer } from "../decision/decision.js";
import { recordDenial, type Denial } from "../decision/denials.js";
import { endSurgesOfSlots, surges } from "../decision/surge-records.js";
import {
  closeSlots,
  openReservations,
  reservations,
  type Allowance,
  type Ask,
  type Reservation,
} from "./reservations.js";
import { giveBack } from "./slots.js";
import type { Takeover } from "../decision/takeover.js";

export interface Request extends Pick<Reservation, "nodeGroups" | "trim"> {
  readonly cluster: string;
  readonly id: string;
  readonly autoscaler: string;
  readonly group: string;
  readonly asks: readonly Ask[];
  readonly ttl: number;
  readonly claimable: boolean;
  readonly dryRun: boolean;
  /** The caller acts on a denial even though it reserves nothing, so the denial is not recorded as a dry run. */
  readonly enforced?: boolean;
}

export interface Grant {
  readonly granted: boolean;
  readonly allowances: readonly Allowance[];
  readonly reservation?: Reservation;
  /** If it got less than it asked for. */
  readonly denial?: Denial;
}

/** Judges each ask on its own. */
export function* checkCapacity(
  view: View,
  { cluster, asks }: Pick<Request, "cluster" | "asks">,
  maxSurge: number,
  now: number,
): Work<Allowance[]> {
  const { id } = requireCurrent(view, cluster, now);
  const answers = yield* mapping(asks, (ask) => decide(view, id, [ask], { maxSurge, mayClaim: true }));
  return abridged(answers.flat());
}

export function reserve(request: Request, caller: Caller, maxSurge: number): Command<Grant> {
  return (draft, now) => {
    const cluster = requireCurrent(draft, request.cluster, now).id;
    const earlier = draft.get(reservations, [cluster, request.id]);
    if (earlier) return repeat(earlier, request, caller);

    const { autoscaler, group, asks, dryRun } = request;
    const answers = abridged(decide(draft, cluster, asks, { maxSurge, mayClaim: !request.claimable }));
    let denial: Denial | undefined;
    if (answers.some(({ ask, count }) => count < ask.count)) {
      const problems = answers.flatMap((answer) => answer.problems ?? []);
      denial = {
        cluster,
        autoscaler,
        group,
        asks: answers.map(({ ask }) => ask),
        shortfalls: answers.flatMap((answer) => answer.shortfalls),
        problems: problems.length > 0 ? problems.slice(0, 1) : undefined,
        dryRun: dryRun && !request.enforced,
        time: now,
      };
      recordDenial(draft, denial);
    }
    const granted = answers.some(({ count }) => count > 0);
    const reservation =
      granted && !dryRun
        ? createReservation(draft, cluster, request, answers, caller.identity, now)
        : undefined;
    return { granted, allowances: answers, reservation, denial };
  };
}

/** Answers a retry of Reserve with the first answer, or with nothing if the reservation was released or has expired. */
function repeat(reservation: Reservation, request: Request, caller: Caller): Grant {
  const { owner, autoscaler, claimable, slots, state } = reservation;
  const same =
    owner === caller.identity &&
    autoscaler === request.autoscaler &&
    claimable === request.claimable &&
    equal(
      slots.map(({ ask }) => asGiven(ask)),
      request.asks,
    );
  if (!same) {
    const message = `reservation ${quote(request.id)} exists, from another caller or with other asks; choose another id`;
    throw new Refusal("RESERVATION_ID_TAKEN", message);
  }
  const granted = state === "open" || state === "filled";
  const allowances = slots.map((each) => (granted ? each.granted : { count: 0, shortfalls: [] }));
  return { granted, allowances, reservation };
}

function asGiven({ shape, asked = shape, count, minCount, replaces }: Ask): Ask {
  return { shape: asked, count, minCount, replaces };
}

export function createReservation(
  draft: Draft,
  cluster: ClusterId,
  {
    id,
    autoscaler,
    group,
    claimable,
    ttl,
    admitted,
    nodeGroups,
    trim,
  }: Omit<Request, "cluster" | "asks" | "dryRun"> & Pick<Reservation, "admitted">,
  answers: readonly Answer[],
  owner: string,
  now: number,
): Reservation {
  if ((first(draft.counts(openReservations, [cluster]))?.count ?? 0) >= LIMITS.openReservations) {
    const message = `the cluster has ${LIMITS.openReservations} open reservations, which is the limit; release some`;
    throw new Refusal("TOO_MANY", message);
  }
  const { serial } = draft;
  const reservation: Reservation = {
    cluster,
    id,
    serial,
    owner,
    autoscaler,
    group,
    claimable,
    admitted,
    nodeGroups,
    trim,
    slots: answers.map(({ ask, count, shortfalls, problems }) => ({
      ask,
      granted: { count, shortfalls, problems },
      open: count,
    })),
    state: "open",
    createTime: now,
    expireTime: now + ttl,
  };
  draft.put(reservations, reservation);

  answers.forEach((answer, ask) => {
    for (const record of answer.surges)
      draft.put(surges, { ...record, cluster, reservation: id, serial, ask });
  });
  takeOver(
    draft,
    cluster,
    answers.flatMap((answer) => answer.takeovers),
    now,
  );
  return reservation;
}

/** Closes the claimable slots that were taken over, with one write to each of their reservations. */
export function takeOver(
  draft: Draft,
  cluster: ClusterId,
  takeovers: readonly Takeover[],
  now: number,
): void {
  const closed = new Map<string, number[]>();
  for (const { reservation, ask, count } of takeovers) {
    const counts = closed.get(reservation) ?? [];
    counts[ask] = (counts[ask] ?? 0) + count;
    closed.set(reservation, counts);
  }
  for (const [id, counts] of closed) {
    const claimed = getReservation(draft, cluster, id);
    endSurgesOfSlots(
      draft,
      claimed,
      closeSlots(draft, claimed, (ask) => counts[ask] ?? 0, now),
    );
  }
}

/** Extends a reservation. A short `ttl` never makes it expire sooner; to give room back, release it. */
export function renew(cluster: string, id: string, ttl: number, caller: Caller): Command<Reservation> {
  return (draft, now) => {
    const reservation = ownReservation(draft, cluster, id, caller);
    // A filled one is renewed too, since it is evidence for its nodes while they start.
    if (reservation.state === "released" || reservation.state === "expired") {
      const message = `reservation ${quote(id)} is ${reservation.state.toUpperCase()}; reserve again with a new id`;
      throw new Refusal("RESERVATION_ENDED", message);
    }
    const renewed = {
      ...reservation,
      trim: undefined,
      expireTime: Math.max(reservation.expireTime, now + ttl),
    };
    draft.put(reservations, renewed);
    return renewed;
  };
}

/** `keepOpen` gives, for each ask, the most slots to leave open. If it is empty, all slots are given back. */
export function release(
  cluster: string,
  id: string,
  keepOpen: readonly number[],
  caller: Caller,
): Command<Reservation> {
  return (draft, now) => {
    const reservation = ownReservation(draft, cluster, id, caller);
    const asks = reservation.slots.length;
    if (keepOpen.length > 0 && keepOpen.length !== asks) {
      throw invalid(
        "keep_open",
        `has ${keepOpen.length} numbers; give one for each of the ${asks} asks, or none`,
      );
    }
    if (reservation.state !== "open") return reservation;
    // The caller may still wait for a slot that we took to be filled. Only one that is not released can open again.
    const state = keepOpen.some((count) => count > 0) ? "filled" : "released";
    return giveBack(draft, reservation, keepOpen, { state, endTime: now });
  };
}

export function getReservation(view: View, cluster: ClusterId, id: string): Reservation {
  const reservation = view.get(reservations, [cluster, id]);
  if (reservation) return reservation;
  const message = `there is no reservation ${quote(id)}; one is forgotten an hour after it ends`;
  throw new Refusal("RESERVATION_NOT_FOUND", message);
}

function ownReservation(view: View, cluster: string, id: string, caller: Caller): Reservation {
  const reservation = getReservation(view, clusterNamed(view, cluster).id, id);
  if (reservation.owner === caller.identity || caller.administrator) return reservation;
  throw new Refusal("NOT_OWNER", `reservation ${quote(id)} belongs to ${quote(reservation.owner)}`);
}
