// The record of a reservation and its indexes. Each node that is granted is a slot, which is open until a node
// fills it.
import { fields, listOf, quantityCodec, shapeCodec } from "../../model/codec.js";
import { HOUR } from "../../model/limits.js";
import type { Problem } from "../../model/problem.js";
import type { Quantity } from "../../model/quantity.js";
import type { Draft, Index, Key, Table, Tally } from "../../model/records.js";
import type { Selector } from "../../model/selector.js";
import type { Shape } from "../../model/shape.js";
import type { ClusterId } from "../clusters/clusters.js";
import type { QuotaRef } from "../counting/quota-ref.js";

/** A request for `count` nodes of one shape, of which the caller needs at least `minCount`. */
export interface Ask {
  readonly shape: Shape;
  readonly count: number;
  readonly minCount: number;
  readonly replaces: readonly string[];
  /** The shape as the caller gave it, once `sizeAsk` has added to `shape`. */
  readonly asked?: Shape;
  /** It names an instance type that we do not know, and gives no size. */
  readonly sizeUnknown?: boolean;
}

/** One limit that an ask's full count runs into. */
export interface Shortfall extends QuotaRef {
  readonly generation: number;
  readonly resource: string;
  readonly limit: Quantity;
  readonly headroom: Quantity;
  readonly needed: Quantity;
  /** Set if the limit has more room than `headroom`, but keeps it for these shares. */
  readonly guaranteedTo?: readonly string[];
  /** For a limit on cost. */
  readonly currency?: string;
}

export interface Allowance {
  readonly count: number;
  readonly shortfalls: readonly Shortfall[];
  /** Why it gets nothing, other than for lack of room. */
  readonly problems?: readonly Problem[];
}

export interface Slots {
  readonly ask: Ask;
  /** The answer as it was first given, which a retry gets again. */
  readonly granted: Allowance;
  /** Granted, and not yet filled, claimed or given back. */
  readonly open: number;
  /** Released or expired by the commit `serial`, and not taken to be any node's. See `giveBack`. */
  readonly givenBack?: { readonly count: number; readonly serial: number };
}

/** Present when only part of a Cluster Autoscaler scale-up was granted. See trims.ts. */
export interface Trim {
  /** Selects the nodes of every node group that the scale-up may be spread over. */
  readonly selector: Selector;
  /** Selectors for the node groups that must not grow. */
  readonly excluded: readonly Selector[];
  /** Ids of earlier reservations whose open slots the autoscaler already counts as upcoming nodes. */
  readonly upcoming: readonly string[];
  /** The autoscaler has marked the trim quotas valid. */
  readonly ready: boolean;
}

export type ReservationState = "open" | "filled" | "released" | "expired";

export interface Reservation {
  readonly cluster: ClusterId;
  readonly id: string;
  /** The serial of the commit that granted it. */
  readonly serial: number;
  readonly owner: string;
  readonly autoscaler: string;
  readonly group: string;
  readonly claimable: boolean;
  /**
   * Set if admission made the reservation for a NodeClaim, which alone can fill it. The name and uid are empty at
   * first, since the API server may assign them after the mutating webhooks.
   */
  readonly admitted?: { readonly name: string; readonly uid: string };
  /** Cluster Autoscaler's ids of the groups that its nodes may go to. */
  readonly nodeGroups?: readonly string[];
  /** Renewing the reservation removes this, which ends the trim. */
  readonly trim?: Trim;
  readonly slots: readonly Slots[];
  /** It is "open" exactly when at least one slot is open. */
  readonly state: ReservationState;
  readonly createTime: number;
  readonly expireTime: number;
  readonly endTime?: number;
}

export const askCodec = fields<Ask>({ shape: shapeCodec, asked: shapeCodec, sizeUnknown: "optional" });
export const shortfallsCodec = listOf(
  fields<Shortfall>({
    limit: quantityCodec,
    headroom: quantityCodec,
    needed: quantityCodec,
    fleet: "optional",
    guaranteedTo: "optional",
    currency: "optional",
  }),
);

export const reservations: Table<Reservation> = {
  kind: "reservation",
  codec: fields<Reservation>({
    slots: listOf(
      fields<Slots>({
        ask: askCodec,
        granted: fields<Allowance>({ shortfalls: shortfallsCodec, problems: "optional" }),
        givenBack: "optional",
      }),
    ),
    admitted: "optional",
    nodeGroups: "optional",
    trim: "optional",
    endTime: "optional",
  }),
  key: (reservation) => [reservation.cluster, reservation.id],
};

export const openByExpiry: Index<Reservation> = {
  table: reservations,
  keys: ({ cluster, state, expireTime }) => (state === "open" ? [[cluster, expireTime]] : []),
};

/** When an ended reservation is forgotten. A filled one can be renewed, or open again, until its expire time. */
export function forgetTimeOf({ state, admitted, expireTime, endTime = Infinity }: Reservation): number {
  return Math.max(endTime + HOUR, state === "filled" && !admitted ? expireTime : 0);
}

export const endedByTime: Index<Reservation> = {
  table: reservations,
  keys: (each) => (each.endTime === undefined ? [] : [[each.cluster, forgetTimeOf(each)]]),
};

export const givenBackBySerial: Index<Reservation> = {
  table: reservations,
  keys: ({ cluster, slots }) =>
    slots.flatMap(({ givenBack }) => (givenBack?.count ? [[cluster, givenBack.serial]] : [])),
};

export const admittedByUid: Index<Reservation> = {
  table: reservations,
  keys: ({ cluster, state, admitted }) =>
    state === "open" && admitted?.uid ? [[cluster, admitted.uid]] : [],
};

export const openByNodeGroup: Index<Reservation> = {
  table: reservations,
  keys: ({ cluster, state, serial, trim, nodeGroups = [] }) =>
    state === "open" && !trim ? nodeGroups.map((group) => [cluster, group, serial]) : [],
};

export const openReservations: Tally<Reservation, null> = {
  table: reservations,
  counts: ({ cluster, state }) => (state === "open" ? [{ key: [cluster], item: null, count: 1 }] : []),
};

/** The open slots of one shape and kind, across all of a cluster's reservations. They are interchangeable. */
export interface SlotSet {
  readonly key: Key;
  readonly shape: Shape;
}

export const CLAIMABLE = "claimable";
export const ORDINARY = "ordinary";
export const ADMITTED = "admitted";
/**
 * Slots that wait for their trim quotas. The autoscaler has not been told to scale up yet, so no new node matches
 * them.
 */
const TRIMMING = "trimming";

export function slotSetOf(
  { cluster, claimable, admitted, trim }: Reservation,
  { ask: { shape } }: Slots,
): SlotSet {
  // A decision assumes that all claimable slots in a set count against the same quotas. A quota may select by
  // hostname, which `Shape.key` leaves out, so it is added here.
  const key = claimable
    ? [cluster, CLAIMABLE, shape.key, shape.hostname ?? ""]
    : [cluster, admitted ? ADMITTED : trim ? TRIMMING : ORDINARY, shape.key];
  return { key, shape };
}

export const slotSets: Tally<Reservation, SlotSet> = {
  table: reservations,
  counts: (reservation) =>
    openSlots(reservation).map((slots) => {
      const set = slotSetOf(reservation, slots);
      return { key: set.key, item: set, count: slots.open };
    }),
};

function slotSetIndex(order: "serial" | "expireTime"): Index<Reservation> {
  return {
    table: reservations,
    keys: (reservation) =>
      openSlots(reservation).map((slots) => [...slotSetOf(reservation, slots).key, reservation[order]]),
  };
}

export const slotSetsByAge = slotSetIndex("serial");
export const slotSetsByExpiry = slotSetIndex("expireTime");

export function openSlots(reservation: Reservation): Slots[] {
  return reservation.slots.filter((slots) => slots.open > 0);
}

/** Sets how many slots of each ask are open. A reservation with none left ends as `ending`. */
export function setOpen(
  draft: Draft,
  reservation: Reservation,
  open: (slots: Slots, ask: number) => number,
  ending: { readonly state: Exclude<ReservationState, "open">; readonly endTime: number } | undefined,
): Reservation {
  const slots = reservation.slots.map((each, ask) => ({ ...each, open: open(each, ask) }));
  const status = slots.some((each) => each.open > 0)
    ? { state: "open" as const, endTime: undefined }
    : ending;
  const changed = { ...reservation, slots, ...status };
  draft.put(reservations, changed);
  return changed;
}

/** Closes slots that a node has filled or another reservation has taken over. */
export function closeSlots(
  draft: Draft,
  reservation: Reservation,
  count: (ask: number) => number,
  now: number,
): Reservation {
  return setOpen(draft, reservation, ({ open }, ask) => open - count(ask), { state: "filled", endTime: now });
}
