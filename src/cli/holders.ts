// Who holds a quota's room.
import {
  NodePhase,
  ReservationState,
  type Node,
  type NodeShape,
  type Quorate,
  type Quota,
  type Reservation,
} from "../../clients/typescript/index.js";
import { INSTANCE_TYPE } from "../model/names.js";
import { maySelect, parseSelector } from "../model/selector.js";
import { Shape } from "../model/shape.js";
import { asked, asker, counted, expiry, word } from "./output/words.js";
import { all } from "./session.js";

export interface Holders {
  readonly nodes: readonly Node[];
  /** Those that are open, largest first, with only the slots that count. */
  readonly reservations: readonly Reservation[];
}

/** Reads a cluster's nodes and reservations once, for any number of its quotas. */
export async function loadHolders(client: Quorate): Promise<(quota: Quota) => Holders> {
  const [nodes, reservations] = await Promise.all([
    all(client.listNodes({ pageSize: 5000 })),
    all(client.listReservations({ pageSize: 5000 })),
  ]);
  const shapes = new Map(
    [
      ...nodes.map(({ shape }) => shape),
      ...reservations.flatMap(({ slots }) => slots.map(({ node }) => node)),
    ].map((shape) => [shape, shapeOf(shape)]),
  );

  return (quota) => {
    const { matchLabels = {}, matchExpressions = [] } = quota.enforced?.spec?.selector ?? {};
    const { selector } = parseSelector(
      { matchLabels: new Map(Object.entries(matchLabels)), matchExpressions },
      "",
    );
    const counts = (wire: NodeShape | undefined) => maySelect(selector, shapes.get(wire) ?? shapeOf(wire));
    return {
      nodes: nodes.filter(({ shape }) => counts(shape)),
      reservations: reservations
        .filter(({ state }) => state === ReservationState.OPEN)
        .map((each) => ({ ...each, slots: each.slots.filter(({ open, node }) => open > 0 && counts(node)) }))
        .filter(({ slots }) => slots.length > 0)
        .sort((a, b) => openSlots(b) - openSlots(a)),
    };
  };
}

function shapeOf(wire: NodeShape | undefined): Shape {
  const undecided = new Map(wire?.undecidedLabels.map(({ key, values }) => [key, values]));
  return Shape.of({ labels: new Map(Object.entries(wire?.labels ?? {})), undecided });
}

function openSlots({ slots }: Reservation): number {
  return slots.reduce((sum, { open }) => sum + open, 0);
}

/** A line for each group of nodes and each reservation, up to `most` of either. */
export function holderLines({ nodes, reservations }: Holders, most: number): string[] {
  const groups = new Map<string, number>();
  for (const node of nodes) groups.set(groupOf(node), (groups.get(groupOf(node)) ?? 0) + 1);
  const ofNodes = [...groups]
    .sort(([, a], [, b]) => b - a)
    .map(([group, count]) => `${counted(count, "node")}${group}`);
  const ofReservations = reservations.map((each) => {
    const slots = each.slots.map(({ open, node }) => asked({ count: open, node })).join(", ");
    return `${slots} reserved by ${asker(each)} as "${each.id}", expiring ${expiry(each.expireTime)}`;
  });
  return [...atMost(most, ofNodes, "more group"), ...atMost(most, ofReservations, "more reservation")];
}

function groupOf({ shape, phase }: Node): string {
  const [type, pool] = [shape?.labels[INSTANCE_TYPE], shape?.labels["karpenter.sh/nodepool"]];
  const state = phase === NodePhase.REGISTERED ? "" : `, ${word(NodePhase, phase).toLowerCase()}`;
  return `${type ? ` of type ${type}` : ""}${pool ? ` in pool ${pool}` : ""}${state}`;
}

export function atMost(most: number, lines: readonly string[], noun: string): string[] {
  return lines.length <= most
    ? [...lines]
    : [...lines.slice(0, most), `and ${counted(lines.length - most, noun)}`];
}
