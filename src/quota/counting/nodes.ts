// The record of one machine, made of its Node, NodeClaim and Machine objects (its "parts"), and the ways to find
// it.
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

/**
 * Refers to the slots of one ask. A reservation's id can be reused once it is forgotten, so the serial is needed
 * too.
 */
export interface SlotReference {
  readonly reservation: string;
  readonly serial: number;
  readonly ask: number;
}

/** The slot that a node has filled. */
export interface Fill extends SlotReference {
  /** True if the node named the reservation, and false if we chose the slot because the node matched it. */
  readonly named: boolean;
  /** The admission webhook reserved the slot for this very NodeClaim. */
  readonly admitted?: boolean;
  /** Until this time, the slot's shape supplies the labels and capacity that the node has not reported yet. */
  readonly standIn?: { readonly shape: Shape; readonly until: number };
}

/** One machine. Its shape and problems are worked out from its parts. */
export interface Node {
  readonly cluster: ClusterId;
  readonly id: string;
  /** The serial of the commit that first saw any part of it. */
  readonly arrival: number;
  /** In the order Node, NodeClaim, Machine, which puts the most reliable first. Never empty. */
  readonly parts: readonly Part[];
  readonly fill?: Fill;
  /** The labels and capacity that quotas count. */
  readonly shape: Shape;
  readonly problems: readonly Problem[];
}

const storedNode = fields<Omit<Node, "shape"> & { readonly shape?: Shape }>({
  parts: listOf(fields<Part>({ shape: shapeCodec, inGroup: "optional", disrupted: "optional" })),
  fill: fields<Fill>({
    admitted: "optional",
    standIn: fields<NonNullable<Fill["standIn"]>>({ shape: shapeCodec }),
  }),
  shape: shapeCodec,
});

export const nodes: Table<Node> = {
  kind: "node",
  // Shapes make up most of a record. A node's shape nearly always equals its first part's, and is then not stored
  // twice.
  codec: {
    names: storedNode.names,
    encode: (node) =>
      storedNode.encode(equal(node.shape, node.parts[0]?.shape) ? { ...node, shape: undefined } : node),
    decode(json) {
      const node = storedNode.decode(json);
      return { ...node, shape: node.shape ?? node.parts[0]?.shape ?? Shape.of({}) };
    },
  },
  key: (node) => [node.cluster, node.id],
};

/** The names and the provider id through which another object may turn out to be the same machine. */
export function linksOf(part: ObservedPart): [kind: string, name: string][] {
  const references = [part, ...part.refersTo].map(({ kind, name }): [string, string] => [kind, name]);
  return part.providerId === "" ? references : [...references, ["providerID", part.providerId]];
}

export const nodesByLink: Index<Node> = {
  table: nodes,
  keys: (node) => node.parts.flatMap(linksOf).map((link) => [node.cluster, ...link]),
};

/** Machines for which no Node or Machine has reported a capacity. They are recounted when an instance type changes. */
export const unsizedNodes: Index<Node> = {
  table: nodes,
  keys: (node) =>
    node.parts.some((part) => part.sized && part.kind !== "NodeClaim") ? [] : [[node.cluster]],
};

/** Machines that Karpenter has marked for disruption, by NodePool. */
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

/** Finds a machine by the name of its Node or NodeClaim, or by its id. */
export function findNode(view: View, cluster: ClusterId, name: string): Node | undefined {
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

/**
 * The name to show for a machine. A Machine's namespace is left out, since a caller who may read the cluster under
 * another name may have no access to that namespace.
 */
export function shownName([part]: readonly Part[]): string {
  return part?.name.slice(part.name.indexOf("/") + 1) ?? "";
}

/** The first value of this field that is not empty among the parts, or else "". */
export function partField(parts: readonly Part[], field: "providerId" | "reservation"): string {
  return parts.find((part) => part[field] !== "")?.[field] ?? "";
}
