// Who holds a quota's room.
import {
  NodePhase,
  ReservationState,
  type Generation,
  type MachineGroup,
  type Node,
  type NodeShape,
  type Quorate,
  type Quota,
  type Reservation,
} from "../../../clients/typescript/index.js";
import { INSTANCE_TYPE, SET_AT_LAUNCH } from "../../model/names.js";
import { maySelect, parseSelector, type Selector } from "../../model/selector.js";
import { Shape } from "../../model/shape.js";
import { asked, asker, atMost, counted, expiry, word } from "../output/words.js";
import { all } from "../session.js";

export interface Holders {
  readonly nodes: readonly Node[];
  /** Those that are open, largest first, with only the slots that count. */
  readonly reservations: readonly Reservation[];
  /** Those that want more machines than they have, largest first. */
  readonly groups: readonly MachineGroup[];
}

/** Reads a cluster's nodes, reservations and machine groups once, for any number of its quotas. */
export async function loadHolders(client: Quorate): Promise<(quota: Quota) => Holders> {
  const [nodes, reservations, groups] = await Promise.all([
    all(client.listNodes({ pageSize: 5000 })),
    all(client.listReservations({ pageSize: 5000 })),
    loadGroups(client),
  ]);
  const shapes = new Map(
    [
      ...nodes.map(({ shape }) => shape),
      ...reservations.flatMap(({ slots }) => slots.map(({ node }) => node)),
    ].map((shape) => [shape, shapeOf(shape)]),
  );

  return (quota) => {
    const selector = selectorIn(quota.enforced);
    const counts = (wire: NodeShape | undefined) => maySelect(selector, shapes.get(wire) ?? shapeOf(wire));
    return {
      nodes: nodes.filter(({ shape }) => counts(shape)),
      reservations: reservations
        .filter(({ state }) => state === ReservationState.OPEN)
        .map((each) => ({ ...each, slots: each.slots.filter(({ open, node }) => open > 0 && counts(node)) }))
        .filter(({ slots }) => slots.length > 0)
        .sort((a, b) => openSlots(b) - openSlots(a)),
      groups: groups
        .filter(({ reserved, node }) => reserved > 0 && counts(node))
        .sort((a, b) => b.reserved - a.reserved),
    };
  };
}

export function selectorIn(generation: Generation | undefined): Selector {
  const { matchLabels = {}, matchExpressions = [] } = generation?.spec?.selector ?? {};
  return parseSelector({ matchLabels: new Map(Object.entries(matchLabels)), matchExpressions }, "").selector;
}

/** A group is listed under one of its cluster's names, and holds room under all of them. */
async function loadGroups(client: Quorate): Promise<MachineGroup[]> {
  const { cluster, machineGroups } = await client.getCluster({});
  if (!cluster?.identity) return machineGroups;
  const aliases = (await all(client.listClusters())).filter(
    ({ name, identity }) => identity === cluster.identity && name !== cluster.name,
  );
  const others = await Promise.all(aliases.map(({ name }) => client.getCluster({ cluster: name })));
  return [...machineGroups, ...others.flatMap((each) => each.machineGroups)];
}

function shapeOf(wire: NodeShape | undefined): Shape {
  // Nothing is known of such a group's machines, so they count wherever a launch may put them.
  if (!wire) return Shape.of({ undecided: new Map(SET_AT_LAUNCH.map((key) => [key, []])) });
  const undecided = new Map(wire.undecidedLabels.map(({ key, values }) => [key, values]));
  return Shape.of({ labels: new Map(Object.entries(wire.labels)), undecided });
}

function openSlots({ slots }: Reservation): number {
  return slots.reduce((sum, { open }) => sum + open, 0);
}

/** A line for each sort of node, each reservation and each machine group, up to `most` of any. */
export function holderLines({ nodes, reservations, groups }: Holders, most: number): string[] {
  const sorts = new Map<string, number>();
  for (const node of nodes) sorts.set(sortOf(node), (sorts.get(sortOf(node)) ?? 0) + 1);
  const ofNodes = [...sorts]
    .sort(([, a], [, b]) => b - a)
    .map(([sort, count]) => `${counted(count, "node")}${sort}`);
  const ofReservations = reservations.map((each) => {
    const slots = each.slots.map(({ open, node }) => asked({ count: open, node })).join(", ");
    return `${slots} reserved by ${asker(each)} as "${each.id}", expiring ${expiry(each.expireTime)}`;
  });
  const ofGroups = groups.map(
    ({ kind, namespace, name, replicas, reserved, node }) =>
      `${asked({ count: reserved, node })} held by ${kind} ${namespace}/${name}, which wants ${replicas} and has ${replicas - reserved}`,
  );
  return [
    ...atMost(most, ofNodes, "more group"),
    ...atMost(most, ofReservations, "more reservation"),
    ...atMost(most, ofGroups, "more machine group"),
  ];
}

function sortOf({ shape, phase }: Node): string {
  const [type, pool] = [shape?.labels[INSTANCE_TYPE], shape?.labels["karpenter.sh/nodepool"]];
  const state = phase === NodePhase.REGISTERED ? "" : `, ${word(NodePhase, phase).toLowerCase()}`;
  return `${type ? ` of type ${type}` : ""}${pool ? ` in pool ${pool}` : ""}${state}`;
}
