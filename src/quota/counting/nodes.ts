// The record of one machine, made of its Node, NodeClaim and Machine objects (its "parts"), and the ways to find
// it.
import { fields, labelsCodec, listOf, resourcesCodec, shapeCodec } from "../../model/codec.js";
import { equal } from "../../model/equal.js";
import { INSTANCE_TYPE, NODE_POOL, type Labels } from "../../model/names.js";
import type { Problem } from "../../model/problem.js";
import { first, type Index, type Table, type Tally, type View } from "../../model/records.js";
import { Shape } from "../../model/shape.js";
import type { ClusterId } from "../clusters/clusters.js";
import type { ObservedPart, PartKind, Reference } from "../observed.js";
import type { Published } from "./devices.js";
import { machineIdOf } from "./providers.js";

export interface Part extends Omit<ObservedPart, "createTime"> {
  /** A Node has this for as long as labels and devices may still arrive. */
  readonly startingUntil?: number;
  /** A Node whose claim or Machine went while it was starting. Its machine is gone, so it will never report in full. */
  readonly abandoned?: boolean;
  /** For a Node. It outlasts the slices themselves. */
  readonly published?: Published;
}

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
  /**
   * Present while it could be for some slot, which is until the last of those reservations expires. Meanwhile its fill
   * may change, and these shapes are evidence of what it has not reported yet.
   */
  readonly slots?: { readonly shapes: readonly Shape[]; readonly until: number };
  /** The first value of each label that its Node has changed or lost since. Its slot was reserved for these. */
  readonly formerLabels?: Labels;
  /** Only in the table `departed`. */
  readonly goneTime?: number;
  /** The labels and capacity that quotas count. */
  readonly shape: Shape;
  readonly problems: readonly Problem[];
}

/** In format 1, a node had at most one slot as evidence, and kept it in its fill. */
interface Format1Fill extends Fill {
  readonly standIn?: { readonly shape: Shape; readonly until: number };
}

const storedNode = fields<
  Omit<Node, "shape" | "fill"> & { readonly shape?: Shape; readonly fill?: Format1Fill }
>({
  parts: listOf(
    fields<Part>({
      shape: shapeCodec,
      siblings: listOf(shapeCodec),
      lineage: "optional",
      inGroup: "optional",
      unregistered: "optional",
      disrupted: "optional",
      startingUntil: "optional",
      abandoned: "optional",
      published: fields<Published>({ capacity: resourcesCodec }),
    }),
  ),
  fill: fields<Format1Fill>({
    admitted: "optional",
    standIn: fields<NonNullable<Format1Fill["standIn"]>>({ shape: shapeCodec }),
  }),
  slots: fields<NonNullable<Node["slots"]>>({ shapes: listOf(shapeCodec) }),
  formerLabels: labelsCodec,
  shape: shapeCodec,
  goneTime: "optional",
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
      const stored = storedNode.decode(json);
      const node = { ...stored, shape: stored.shape ?? stored.parts[0]?.shape ?? Shape.of({}) };
      if (!stored.fill?.standIn) return node;
      const { standIn, ...fill } = stored.fill;
      return { ...node, fill, slots: { shapes: [standIn.shape.withoutHostname()], until: standIn.until } };
    },
  },
  key: (node) => [node.cluster, node.id],
};

/** The names and the provider id through which another object may turn out to be the same machine. */
export function linksOf(part: Part): [kind: string, name: string][] {
  const references = [part, ...part.refersTo].map(({ kind, name }): [string, string] => [kind, name]);
  return part.providerId === "" ? references : [...references, providerLink(part.providerId)];
}

export function providerLink(providerId: string): [kind: string, name: string] {
  return ["providerID", machineIdOf(providerId)];
}

export const nodesByLink: Index<Node> = {
  table: nodes,
  keys: (node) => node.parts.flatMap(linksOf).map((link) => [node.cluster, ...link]),
};

/** Machines for which learnt types are still evidence, by instance type, or under "" while that is undecided. */
export const unsettledNodes: Index<Node> = {
  table: nodes,
  keys({ cluster, parts: [part], shape }) {
    const isSettled = part?.kind === "Node" && part.sized && part.startingUntil === undefined;
    return isSettled ? [] : [[cluster, shape.label(INSTANCE_TYPE) ?? ""]];
  },
};

/** Machines that have a claim or a Machine, and no Node yet. */
export const awaitedNodes: Tally<Node, { readonly shape: Shape; readonly hasProviderId: boolean }> = {
  table: nodes,
  counts({ cluster, parts, shape }) {
    if (parts[0]?.kind === "Node") return [];
    const hasProviderId = partField(parts, "providerId") !== "";
    return [{ key: [cluster, shape.key, Number(hasProviderId)], item: { shape, hasProviderId }, count: 1 }];
  },
};

/** Machines that Karpenter has marked for disruption, by NodePool. */
export const disruptedNodes: Index<Node> = {
  table: nodes,
  keys: ({ cluster, parts, shape }) =>
    parts.some((part) => part.disrupted) ? [[cluster, shape.label(NODE_POOL) ?? ""]] : [],
};

export const nodesBySlotsEnd: Index<Node> = {
  table: nodes,
  keys: ({ cluster, slots }) => (slots ? [[cluster, slots.until]] : []),
};

export const nodesByStartEnd: Index<Node> = {
  table: nodes,
  keys: ({ cluster, parts }) =>
    parts.flatMap(({ startingUntil }) => (startingUntil ? [[cluster, startingUntil]] : [])),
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
