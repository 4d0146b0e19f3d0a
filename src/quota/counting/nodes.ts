import { fields, listOf, shapeCodec } from "../../model/codec.js";
import { equal } from "../../model/equal.js";
import { NODE_POOL } from "../../model/names.js";
import type { Problem } from "../../model/problem.js";
import { first, type Index, type Table, type Tally, type View } from "../../model/records.js";
import { Shape } from "../../model/shape.js";
import type { ClusterId } from "../clusters/clusters.js";
import type { ObservedPart, PartKind, Reference } from "../observed.js";

export type Part = ObservedPart;
export type PartReference = Reference<PartKind>;

/** Names the slots of one ask. An id can be used again in time, and the serial tells the two apart. */
export interface SlotReference {
  readonly reservation: string;
  readonly serial: number;
  readonly ask: number;
}

export interface Fill extends SlotReference {
  /** The node named the reservation. Otherwise it only resembled the slot. */
  readonly named: boolean;
  /** The slot was made for this claim at admission, and stands in for it until it is launched. */
  readonly admitted?: boolean;
  /** The slot's shape stands in for what the node has yet to report, until this time. */
  readonly standIn?: { readonly shape: Shape; readonly until: number };
}

/** One machine. Its shape and problems are worked out from its parts. */
export interface Node {
  readonly cluster: ClusterId;
  readonly id: string;
  /** The serial of the commit that first saw any part of it. */
  readonly arrival: number;
  /** The one that knows best comes first. Never empty. */
  readonly parts: readonly Part[];
  readonly fill?: Fill;
  /** What it counts as. */
  readonly shape: Shape;
  readonly problems: readonly Problem[];
}

const storedNode = fields<Omit<Node, "shape"> & { readonly shape?: Shape }>({
  parts: listOf(fields<Part>({ shape: shapeCodec })),
  fill: fields<Fill>({ standIn: fields<NonNullable<Fill["standIn"]>>({ shape: shapeCodec }) }),
  shape: shapeCodec,
});

export const nodes: Table<Node> = {
  kind: "node",
  // A shape is most of a record, and a node's is nearly always its first part's.
  codec: {
    encode: (node) =>
      storedNode.encode(equal(node.shape, node.parts[0]?.shape) ? { ...node, shape: undefined } : node),
    decode(json) {
      const node = storedNode.decode(json);
      return { ...node, shape: node.shape ?? node.parts[0]?.shape ?? Shape.of({}) };
    },
  },
  key: (node) => [node.cluster, node.id],
};

/** Everything by which a part could turn out to be the same machine as another. */
export function linksOf(part: ObservedPart): [kind: string, name: string][] {
  const references = [part, ...part.refersTo].map(({ kind, name }): [string, string] => [kind, name]);
  return part.providerId === "" ? references : [...references, ["providerID", part.providerId]];
}

export const nodesByLink: Index<Node> = {
  table: nodes,
  keys: (node) => node.parts.flatMap(linksOf).map((link) => [node.cluster, ...link]),
};

/** Those that count at the size of their type, since no Node or Machine has said more. */
export const unsizedNodes: Index<Node> = {
  table: nodes,
  keys: (node) =>
    node.parts.some((part) => part.sized && part.kind !== "NodeClaim") ? [] : [[node.cluster]],
};

/** Those that Karpenter is about to replace, by their pool. */
export const disruptedNodes: Index<Node> = {
  table: nodes,
  keys: ({ cluster, parts, shape }) =>
    parts.some((part) => part.disrupted) ? [[cluster, shape.label(NODE_POOL) ?? ""]] : [],
};

export const nodesByStandInEnd: Index<Node> = {
  table: nodes,
  keys: ({ cluster, fill }) => (fill?.standIn ? [[cluster, fill.standIn.until]] : []),
};

export const nodesByStandInSerial: Index<Node> = {
  table: nodes,
  keys: ({ cluster, fill }) => (fill?.standIn ? [[cluster, fill.serial]] : []),
};

export const nodeShapes: Tally<Node, Shape> = {
  table: nodes,
  counts: ({ cluster, shape }) => [{ key: [cluster, shape.key], item: shape, count: 1 }],
};

export function sameReference(a: PartReference, b: PartReference): boolean {
  return a.kind === b.kind && a.name === b.name;
}

export function nodeWith(view: View, cluster: ClusterId, reference: PartReference): Node | undefined {
  const linked = view.scan(nodesByLink, [cluster, reference.kind, reference.name]);
  return first(linked, (node) => node.parts.some((part) => sameReference(part, reference)));
}

/** By the name of its Node or its claim, or by its id. */
export function nodeCalled(view: View, cluster: ClusterId, name: string): Node | undefined {
  return (
    nodeWith(view, cluster, { kind: "Node", name }) ??
    nodeWith(view, cluster, { kind: "NodeClaim", name }) ??
    view.get(nodes, [cluster, name])
  );
}

export function phaseOf({ parts }: Node): "provisioning" | "registered" | "terminating" {
  if (parts.some((part) => part.terminating)) return "terminating";
  return parts.some((part) => part.kind === "Node") ? "registered" : "provisioning";
}

/** Without a Machine's namespace, which a reader who knows the cluster by another name may not learn. */
export function shownName([part]: readonly Part[]): string {
  return part?.name.slice(part.name.indexOf("/") + 1) ?? "";
}

/** The first that any of its parts gives, or empty. */
export function partField(parts: readonly Part[], field: "providerId" | "reservation"): string {
  return parts.find((part) => part[field] !== "")?.[field] ?? "";
}
