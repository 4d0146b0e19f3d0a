// Joins Nodes, claims and Machines into machines, so that each counts once from its claim until it is gone.
import { equal } from "../../model/equal.js";
import { MINUTE } from "../../model/limits.js";
import { merge } from "../../model/merge.js";
import type { Labels } from "../../model/names.js";
import { putOrRemove, type Draft, type View } from "../../model/records.js";
import type { ClusterId } from "../clusters/clusters.js";
import { endSurgesOfNode, moveSurges } from "../decision/surge-records.js";
import type { ObservedPart, SliceOfGpus } from "../observed.js";
import { reopenSlot } from "../reservations/slots.js";
import { depart, takeDeparted } from "./departed.js";
import { isDevice } from "./devices.js";
import { problemsOfSize, sizeOfMachine } from "./evidence.js";
import { groupByMachine, sameMachine } from "./identity.js";
import {
  linksOf,
  nodes,
  nodesByLink,
  nodeWith,
  sameReference,
  shownName,
  type Node,
  type Part,
  type PartReference,
} from "./nodes.js";
import { isVirtual } from "./providers.js";
import { publishedBy, slices, slicesByNode } from "./slices.js";

/** How long after its creation a Node may still be getting labels and devices. A GPU driver can take ten minutes. */
export const STARTING = 20 * MINUTE;

/** Stores a Node, NodeClaim or Machine, joined with the other objects that describe the same machine. */
export function observePart(draft: Draft, cluster: ClusterId, observed: ObservedPart, now: number): void {
  let known = nodeWith(draft, cluster, observed)?.parts.find((had) => sameReference(had, observed));
  const recreated =
    known !== undefined && known.uid !== "" && observed.uid !== "" && known.uid !== observed.uid;
  if (recreated || isVirtual(observed.shape)) {
    forgetPart(draft, cluster, observed, now);
    known = undefined;
  }
  let part = partOf(observed, known, now);
  if (part.kind === "Node" && !known) part = withSlices(draft, cluster, part);
  if (!isVirtual(part.shape) && !equal(known, part)) joinPart(draft, cluster, part, now);
}

function partOf({ createTime, ...part }: ObservedPart, known: Part | undefined, now: number): Part {
  if (part.kind !== "Node") return part;
  if (!known) {
    const until = Math.min(createTime ?? now, now) + STARTING;
    return merge(part, { startingUntil: until > now ? until : undefined });
  }
  // The kubelet sets a device to zero while its plug-in is down, as in an upgrade of the driver. It is still there.
  const down = [...known.shape.capacity].filter(
    ([resource, amount]) => isDevice(resource) && amount > 0n && part.shape.capacity.get(resource) === 0n,
  );
  const shape =
    down.length > 0 ? part.shape.withCapacity(new Map([...part.shape.capacity, ...down])) : part.shape;
  return {
    ...part,
    shape,
    startingUntil: known.startingUntil,
    abandoned: known.abandoned,
    inGroup: known.inGroup,
    published: known.published,
  };
}

/** Stores a ResourceSlice, or with no `content` forgets it, and counts its Node's GPUs again. */
export function observeSlice(
  draft: Draft,
  cluster: ClusterId,
  name: string,
  content: SliceOfGpus | undefined,
  now: number,
): void {
  const nodeName = (content ?? draft.get(slices, [cluster, name]))?.node;
  if (nodeName === undefined) return;
  putOrRemove(draft, slices, [cluster, name], content && { ...content, cluster, name });
  const reference = { kind: "Node", name: nodeName } as const;
  const known = nodeWith(draft, cluster, reference)?.parts.find((had) => sameReference(had, reference));
  const part = known && withSlices(draft, cluster, known, content !== undefined);
  if (part && !equal(known, part)) joinPart(draft, cluster, part, now);
}

function withSlices(view: View, cluster: ClusterId, node: Part, mayLower?: boolean): Part {
  return merge(node, {
    published: publishedBy(view.list(slicesByNode, [cluster, node.name]), node, mayLower),
  });
}

/** Joins and sizes a stored machine again, by today's rules. */
export function rejoin(draft: Draft, { cluster, parts }: Node, now: number): void {
  for (const part of parts) joinPart(draft, cluster, part, now);
}

function joinPart(draft: Draft, cluster: ClusterId, part: Part, now: number): void {
  const linked = new Set(linksOf(part).flatMap((link) => draft.list(nodesByLink, [cluster, ...link])));
  const touched = [...linked].filter((node) =>
    node.parts.some((had) => sameReference(had, part) || sameMachine(had, part)),
  );
  regroup(draft, cluster, touched, [...partsExcept(part, touched), part], now);
}

export function forgetPart(draft: Draft, cluster: ClusterId, gone: PartReference, now: number): void {
  const node = nodeWith(draft, cluster, gone);
  if (!node) return;
  const wasInGroup = node.parts.some((part) => part.inGroup);
  const rest = partsExcept(gone, [node]).map((part) => ({
    ...part,
    ...(part.startingUntil && { abandoned: true }),
    ...(wasInGroup && part.kind === "Node" && { inGroup: true }),
  }));
  regroup(draft, cluster, [node], rest, now);
}

/** Stores a machine, after working out again what it counts as. */
export function putNode(draft: Draft, node: Omit<Node, "shape" | "problems">): void {
  const size = sizeOfMachine(draft, node);
  const problems = [...node.parts.flatMap((part) => part.problems), ...problemsOfSize(size)];
  draft.put(nodes, merge(node, { shape: size.shape, problems }));
}

function partsExcept(left: PartReference, from: readonly Node[]): Part[] {
  return from.flatMap((node) => node.parts).filter((part) => !sameReference(part, left));
}

/** Replaces the `old` nodes with the machines that `parts` now make up. */
function regroup(
  draft: Draft,
  cluster: ClusterId,
  old: readonly Node[],
  parts: readonly Part[],
  now: number,
): void {
  const unplaced = new Set(old.toSorted(survivorFirst));
  for (const group of groupByMachine(parts)) {
    const shares = (node: Node) => node.parts.some((had) => group.some((part) => sameReference(part, had)));
    const [survivor, ...duplicates] = [...unplaced].filter(shares);
    const id = survivor?.id ?? newId(draft, cluster, group);
    if (survivor) unplaced.delete(survivor);
    for (const duplicate of duplicates) {
      // We had counted this as a separate machine. It is not, so the machine for the slot that it filled is still
      // to come.
      unplaced.delete(duplicate);
      reopenSlot(draft, duplicate);
      moveSurges(draft, duplicate, id);
      draft.remove(nodes, duplicate);
    }

    // A machine that comes back goes on as it was, so that it does not fill a second slot.
    const returning = takeDeparted(draft, cluster, group);
    if (returning && survivor) reopenSlot(draft, survivor);
    const { fill, slots } = returning ?? survivor ?? {};
    const earlier = [...old.filter(shares), ...(returning ? [returning] : [])];
    const arrival = Math.min(draft.serial, ...earlier.map((node) => node.arrival));
    const formerLabels = formerLabelsOf(earlier, group);
    putNode(draft, { cluster, id, arrival, parts: group, fill, slots, formerLabels });
  }
  for (const gone of unplaced) {
    endSurgesOfNode(draft, gone);
    draft.remove(nodes, gone);
    depart(draft, gone, now);
  }
}

function formerLabelsOf(earlier: readonly Node[], parts: readonly Part[]): Labels | undefined {
  const labelsOf = ([best]: readonly Part[]) => (best?.kind === "Node" ? best.shape.labels : undefined);
  const labels = labelsOf(parts);
  const former = earlier.flatMap((node) => [
    ...[...(labelsOf(node.parts) ?? [])].filter(([key, value]) => labels && labels.get(key) !== value),
    ...(node.formerLabels ?? []),
  ]);
  return former.length > 0 ? new Map(former) : undefined;
}

/** When two records turn out to be one machine, the one with a NodeClaim or Machine survives, or else the older one. */
function survivorFirst(a: Node, b: Node): number {
  const rank = (node: Node) =>
    Number(node.fill?.admitted === true) + Number(node.parts.some((part) => part.kind !== "Node"));
  return rank(b) - rank(a) || a.arrival - b.arrival;
}

function newId(view: View, cluster: ClusterId, parts: readonly Part[]): string {
  let id = `${parts[0]?.kind ?? ""}/${shownName(parts)}`;
  // A machine keeps its id after the object that it was named for is deleted, so a new object of that name needs
  // another.
  while (view.get(nodes, [cluster, id])) id += "+";
  return id;
}
