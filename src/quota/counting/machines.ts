// Joins Nodes, claims and Machines into machines, so that each counts once from its claim until it is gone.
import { equal } from "../../model/equal.js";
import type { Draft } from "../../model/records.js";
import { compareText } from "../../model/text.js";
import type { ClusterId } from "../clusters/clusters.js";
import { fillSlot, reopenSlot } from "../reservations/filling.js";
import { learnType } from "./instance-types.js";
import { endSurgesOfNode, moveSurges } from "../decision/surge-records.js";
import { countedShape, ownShape } from "./node-shape.js";
import {
  linksOf,
  nodes,
  nodesByLink,
  nodeWith,
  sameReference,
  shownName,
  unsizedNodes,
  type Node,
  type Part,
  type PartReference,
} from "./nodes.js";
import type { PartKind } from "../observed.js";

/** Stores a Node, NodeClaim or Machine, joined with the other objects that describe the same machine. */
export function observePart(draft: Draft, cluster: ClusterId, part: Part, now: number): void {
  let known = nodeWith(draft, cluster, part)?.parts.find((had) => sameReference(had, part));
  const recreated = known !== undefined && known.uid !== "" && part.uid !== "" && known.uid !== part.uid;
  // A virtual node stands for no machine, and the capacity that it reports is made up.
  const virtual = part.shape.label("type") === "virtual-kubelet";
  if (recreated || virtual) {
    forgetPart(draft, cluster, part, now);
    known = undefined;
  }
  if (virtual || equal(known, part)) return;

  const linked = new Set(linksOf(part).flatMap((link) => [...draft.scan(nodesByLink, [cluster, ...link])]));
  const touched = [...linked].filter((node) =>
    node.parts.some((had) => sameReference(had, part) || sameMachine(had, part)),
  );
  regroup(draft, cluster, touched, [...partsExcept(part, touched), part], now);
  if (part.sized && part.kind !== "Machine" && learnType(draft, cluster, part.shape)) {
    for (const node of draft.scan(unsizedNodes, [cluster])) putNode(draft, node, now);
  }
}

export function forgetPart(draft: Draft, cluster: ClusterId, gone: PartReference, now: number): void {
  const node = nodeWith(draft, cluster, gone);
  if (node) regroup(draft, cluster, [node], partsExcept(gone, [node]), now);
}

/** Stores a node, after filling its slot and working out again what it counts as. */
export function putNode(draft: Draft, node: Omit<Node, "shape" | "problems">, now: number): void {
  const own = ownShape(draft, node.cluster, node.parts);
  const fill = fillSlot(draft, node, own, now);
  const { shape, problems } = countedShape(own, fill);
  draft.put(nodes, {
    ...node,
    fill,
    shape,
    problems: [...node.parts.flatMap((part) => part.problems), ...problems],
  });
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
    const arrival = Math.min(draft.serial, ...old.filter(shares).map((node) => node.arrival));
    putNode(draft, { cluster, id, arrival, parts: group, fill: survivor?.fill }, now);
  }
  for (const gone of unplaced) {
    endSurgesOfNode(draft, gone);
    draft.remove(nodes, gone);
  }
}

/** When two records turn out to be one machine, the one with a NodeClaim or Machine survives, or else the older one. */
function survivorFirst(a: Node, b: Node): number {
  const claimed = (node: Node) => Number(node.parts.some((part) => part.kind !== "Node"));
  return claimed(b) - claimed(a) || a.arrival - b.arrival;
}

/** A Node knows the machine better than its claim or Machine does. */
const RANK: Record<PartKind, number> = { Node: 0, NodeClaim: 1, Machine: 2 };

function groupByMachine(parts: readonly Part[]): Part[][] {
  let groups: Part[][] = [];
  for (const part of parts) {
    const joined = groups.filter((group) => group.some((other) => sameMachine(part, other)));
    groups = [...groups.filter((group) => !joined.includes(group)), [...joined.flat(), part]];
  }
  return groups.map((group) =>
    group.sort((a, b) => RANK[a.kind] - RANK[b.kind] || compareText(a.name, b.name)),
  );
}

function sameMachine(a: Part, b: Part): boolean {
  // Two Nodes with the same provider id more often come from a copied manifest than from one machine. Counting both
  // is the safe mistake.
  if (a.kind === b.kind) return false;
  // A cloud may give a new machine the name of an old one, so provider ids decide whenever both objects have one.
  if (a.providerId !== "" && b.providerId !== "") return a.providerId === b.providerId;
  return a.refersTo.some((to) => sameReference(to, b)) || b.refersTo.some((to) => sameReference(to, a));
}

function newId(draft: Draft, cluster: ClusterId, parts: readonly Part[]): string {
  let id = `${parts[0]?.kind ?? ""}/${shownName(parts)}`;
  // A machine keeps its id after the object that it was named for is deleted, so a new object of that name needs
  // another.
  while (draft.get(nodes, [cluster, id])) id += "+";
  return id;
}
