// An expander cannot lower Cluster Autoscaler's count, but the autoscaler trims it to the CapacityQuotas that it
// reads. So a reservation for part of a scale-up has short-lived quotas published, which allow just that part.
import { MINUTE } from "../../model/limits.js";
import type { Labels } from "../../model/names.js";
import type { Command, Index, View } from "../../model/records.js";
import { maySelect, type Selector } from "../../model/selector.js";
import type { ClusterId } from "../clusters/clusters.js";
import { pendingMachines } from "../counting/pending-machines.js";
import { nodes, type Node } from "../counting/nodes.js";
import { openSlots, reservations, type Reservation } from "./reservations.js";

export const TRIM_LABEL = "quorate.dev/trim";
const TRIM_PREFIX = "quorate-trim-";

/**
 * Anyone who may reserve can ask for a trim, and a trim can stop node groups from growing. So it gets a shorter
 * limit than other reservations.
 */
export const LONGEST_TRIM = 5 * MINUTE;

/**
 * The label alone is not enough: anyone who can edit a quota could add it to escape enforcement. A name cannot be
 * edited.
 */
export function isTrimQuota({ name, labels }: { readonly name: string; readonly labels: Labels }): boolean {
  return name.startsWith(TRIM_PREFIX) && labels.has(TRIM_LABEL);
}

export const trimming: Index<Reservation> = {
  table: reservations,
  keys: ({ cluster, state, trim }) => (trim && state === "open" ? [[cluster]] : []),
};

export interface TrimQuota {
  readonly name: string;
  readonly reservation: string;
  readonly selector: Selector;
  /** The autoscaler does not count `nvidia.com/gpu`, so the limit is always on `nodes`. */
  readonly nodes: number;
}

export function trimQuotasOf(view: View, reservation: Reservation): TrimQuota[] {
  const { cluster, id, serial, createTime, trim } = reservation;
  if (!trim) return [];
  const upcoming = trim.upcoming.flatMap((each) => view.get(reservations, [cluster, each]) ?? []);
  const inSlots = [reservation, ...upcoming].flatMap(openSlots);
  const allowed =
    countedByAutoscaler(view, cluster, trim.selector) + inSlots.reduce((n, { open }) => n + open, 0);

  // The reservation's id may have capitals and underscores, which an object's name may not. Serials start again in
  // a new ledger, so the time is included to keep names unique.
  const stem = `${TRIM_PREFIX}${createTime.toString(36)}-${serial}`;
  return [
    { name: stem, reservation: id, selector: trim.selector, nodes: allowed },
    ...trim.excluded.map((selector, index) => ({
      name: `${stem}-${index}`,
      reservation: id,
      selector,
      nodes: 0,
    })),
  ];
}

/**
 * How many nodes Cluster Autoscaler counts under a selector: every Node, and the machines that its Cluster API
 * groups still wait for, but no NodeClaims.
 */
function countedByAutoscaler(view: View, cluster: ClusterId, selector: Selector): number {
  const isCounted = ({ parts }: Node) => {
    const part = parts.find(
      ({ kind, terminating }) => kind === "Node" || (kind === "Machine" && !terminating),
    );
    return part !== undefined && maySelect(selector, part.shape);
  };
  const wanted = view.list(pendingMachines, [cluster]).filter(({ shape }) => maySelect(selector, shape));
  return view.list(nodes, [cluster]).filter(isCounted).length + wanted.reduce((n, { count }) => n + count, 0);
}

/** Records that the autoscaler has marked all of the reservation's trim quotas valid. */
export function markTrimReady({ cluster, id, serial }: Reservation): Command<void> {
  return (draft) => {
    const reservation = draft.get(reservations, [cluster, id]);
    if (reservation?.serial === serial && reservation.trim)
      draft.put(reservations, { ...reservation, trim: { ...reservation.trim, ready: true } });
  };
}
