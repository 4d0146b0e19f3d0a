// Learns instance types from the nodes that exist, and recounts whatever a changed type was evidence for.
import { INSTANCE_TYPE } from "../../model/names.js";
import { smaller } from "../../model/quantity.js";
import { touched, type Draft, type Tally, type View } from "../../model/records.js";
import { amountOf, largestOf } from "../../model/resources.js";
import type { Shape } from "../../model/shape.js";
import { clusters, type ClusterId } from "../clusters/clusters.js";
import {
  ADMITTED,
  reservations,
  slotSets,
  slotSetsByAge,
  type Reservation,
} from "../reservations/reservations.js";
import { isDevice } from "./devices.js";
import { noSmallerThan, shownBy, sizeAsk } from "./evidence.js";
import { CATALOGUE, instanceTypes, typeNamesOf, typeShownBy, type InstanceType } from "./instance-types.js";
import { putNode } from "./machines.js";
import { nodes, unsettledNodes, type Node } from "./nodes.js";

/** The different things that a type's nodes show of it. */
export const typeSightings: Tally<Node, Shape> = {
  table: nodes,
  counts(node) {
    const shown = shownBy(node);
    const name = shown?.label(INSTANCE_TYPE);
    return shown && name !== undefined
      ? [{ key: [node.cluster, name, shown.key], item: shown, count: 1 }]
      : [];
  },
};

export function deriveTypes(draft: Draft): void {
  // Recounting can make a node wait for a device that its type has just turned out to have. Its own report then no
  // longer speaks for the type, so learn a second time.
  for (let round = 0; round < 2; round++) {
    for (const [cluster, name] of typesSeenAnew(draft)) learn(draft, cluster, name);
    const changed = touched(draft, instanceTypes);
    if (changed.length === 0) return;

    const names = new Set(changed.map(({ name }) => name));
    const isListed = changed.some(({ cluster }) => cluster === CATALOGUE);
    const ids = isListed
      ? draft.list(clusters, []).map(({ id }) => id)
      : changed.map(({ cluster }) => cluster);
    for (const id of new Set(ids)) recount(draft, id, names, isListed);
  }
}

function typesSeenAnew(draft: Draft): Iterable<[ClusterId, string]> {
  const types = new Map<string, [ClusterId, string]>();
  for (const { before, after } of draft.changes(nodes)) {
    const [was, is] = [before && shownBy(before), after && shownBy(after)];
    const cluster = (after ?? before)?.cluster ?? "";
    for (const shown of was?.key === is?.key ? [] : [was, is]) {
      const name = shown?.label(INSTANCE_TYPE);
      if (name !== undefined) types.set(`${cluster} ${name}`, [cluster, name]);
    }
  }
  return types.values();
}

/** When a type's last node goes, its record stays as it was. */
export function learn(draft: Draft, cluster: ClusterId, name: string): void {
  const sightings = sightingsOf(draft, cluster, name);
  if (sightings.length === 0) return;
  const capacity = largestOf(sightings.map((each) => each.capacity));

  // Memory differs a little from node to node, and no rule needs its least.
  const least = [...capacity.keys()]
    .filter((resource) => resource === "cpu" || isDevice(resource))
    .map(
      (resource) =>
        [resource, sightings.map((each) => amountOf(each.capacity, resource)).reduce(smaller)] as const,
    )
    .filter(([resource, amount]) => amount < amountOf(capacity, resource));

  const all = sightings.flatMap(({ labels }) => [...labels]);
  const last = new Map(all);
  const disputed = new Set(all.filter(([key, value]) => last.get(key) !== value).map(([key]) => key));
  const labels = new Map(all.filter(([key]) => !disputed.has(key)));
  draft.put(instanceTypes, {
    cluster,
    name,
    capacity,
    labels,
    least: least.length > 0 ? new Map(least) : undefined,
  });
}

function sightingsOf(view: View, cluster: ClusterId, name: string): InstanceType[] {
  return [...view.counts(typeSightings, [cluster, name])].flatMap(({ item }) => typeShownBy(item) ?? []);
}

/** A learnt type is evidence only for unsettled machines and for slots. A listed one is evidence for every node. */
function recount(draft: Draft, cluster: ClusterId, names: ReadonlySet<string>, isListed: boolean): void {
  const isAffected = (shape: Shape) => typeNamesOf(shape).some((name) => names.has(name));
  const machines = isListed
    ? draft.list(nodes, [cluster])
    : ["", ...names].flatMap((name) => draft.list(unsettledNodes, [cluster, name]));
  for (const node of machines) if (isAffected(node.shape)) putNode(draft, node);

  const sets = [...draft.counts(slotSets, [cluster])].filter(
    ({ item }) => item.key[1] !== ADMITTED && isAffected(item.shape),
  );
  for (const reservation of new Set(sets.flatMap(({ item }) => draft.list(slotSetsByAge, item.key))))
    resizeSlots(draft, reservation);
}

export function resizeSlots(draft: Draft, reservation: Reservation): void {
  if (reservation.admitted || reservation.state !== "open") return;
  const slots = reservation.slots.map((each) => {
    const ask = sizeAsk(draft, reservation.cluster, each.ask);
    return { ...each, ask: { ...ask, shape: noSmallerThan(each.ask.shape, ask.shape) } };
  });
  draft.put(reservations, { ...reservation, slots });
}
