import { fields, listOf, quantityCodec, shapeCodec } from "../../model/codec.js";
import type { Quantity } from "../../model/quantity.js";
import type { Draft, Index, Key, Table, Tally } from "../../model/records.js";
import type { Selector } from "../../model/selector.js";
import type { Shape } from "../../model/shape.js";
import type { ClusterId } from "../clusters/clusters.js";
import type { QuotaRef } from "../counting/quota-ref.js";

/** A wish for some nodes of one shape. */
export interface Ask {
  readonly shape: Shape;
  readonly count: number;
  readonly minCount: number;
  readonly replaces: readonly string[];
}

/** One limit that an ask's full count runs into. */
export interface Shortfall extends QuotaRef {
  readonly generation: number;
  readonly resource: string;
  readonly limit: Quantity;
  readonly headroom: Quantity;
  readonly needed: Quantity;
}

export interface Allowance {
  readonly count: number;
  readonly shortfalls: readonly Shortfall[];
}

export interface Slots {
  readonly ask: Ask;
  /** The answer as it was first given, which a retry gets again. */
  readonly granted: Allowance;
  /** Granted, and not yet filled, claimed or given back. */
  readonly open: number;
}

/** Asks for the quotas that keep Cluster Autoscaler to what a reservation holds. */
export interface Trim {
  /** The nodes of every group that the scale-up may be spread over. */
  readonly selector: Selector;
  /** Those of the groups that must not grow. */
  readonly excluded: readonly Selector[];
  /** Earlier reservations, whose open slots the autoscaler counts as nodes. */
  readonly upcoming: readonly string[];
  /** The autoscaler has marked the quotas valid. */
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
  /** It was made at admission, and only this NodeClaim fills it. Both are empty until the claim has them. */
  readonly admitted?: { readonly name: string; readonly uid: string };
  /** Cluster Autoscaler's ids of the groups that its nodes may go to. */
  readonly nodeGroups?: readonly string[];
  /** Until it is renewed. */
  readonly trim?: Trim;
  readonly slots: readonly Slots[];
  /** It is "open" just when a slot is. */
  readonly state: ReservationState;
  readonly createTime: number;
  readonly expireTime: number;
  readonly endTime?: number;
}

export const askCodec = fields<Ask>({ shape: shapeCodec });
export const shortfallsCodec = listOf(
  fields<Shortfall>({ limit: quantityCodec, headroom: quantityCodec, needed: quantityCodec }),
);

export const reservations: Table<Reservation> = {
  kind: "reservation",
  codec: fields<Reservation>({
    slots: listOf(
      fields<Slots>({ ask: askCodec, granted: fields<Allowance>({ shortfalls: shortfallsCodec }) }),
    ),
  }),
  key: (reservation) => [reservation.cluster, reservation.id],
};

export const openByExpiry: Index<Reservation> = {
  table: reservations,
  keys: ({ cluster, state, expireTime }) => (state === "open" ? [[cluster, expireTime]] : []),
};

export const endedByTime: Index<Reservation> = {
  table: reservations,
  keys: ({ cluster, endTime }) => (endTime === undefined ? [] : [[cluster, endTime]]),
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

/** Open slots that can stand in for each other. */
export interface Pool {
  readonly key: Key;
  readonly shape: Shape;
}

export const CLAIMABLE = "claimable";
export const HELD = "held";
export const ADMITTED = "admitted";
/** The autoscaler has not been told to go ahead with these yet, so no node that comes can be for them. */
const UNTOLD = "untold";

export function poolOf({ cluster, claimable, admitted, trim }: Reservation, { ask: { shape } }: Slots): Pool {
  // A decision frees claimable slots by the pool, so all in one must count against the same quotas.
  const key = claimable
    ? [cluster, CLAIMABLE, shape.key, shape.hostname ?? ""]
    : [cluster, admitted ? ADMITTED : trim ? UNTOLD : HELD, shape.key];
  return { key, shape };
}

export const slotPools: Tally<Reservation, Pool> = {
  table: reservations,
  counts: (reservation) =>
    openSlots(reservation).map((slots) => {
      const pool = poolOf(reservation, slots);
      return { key: pool.key, item: pool, count: slots.open };
    }),
};

function poolIndex(order: "serial" | "expireTime"): Index<Reservation> {
  return {
    table: reservations,
    keys: (reservation) =>
      openSlots(reservation).map((slots) => [...poolOf(reservation, slots).key, reservation[order]]),
  };
}

export const poolsByAge = poolIndex("serial");
export const poolsByExpiry = poolIndex("expireTime");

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
