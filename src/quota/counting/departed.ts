// Remembers machines whose objects have all gone. They count no more, but a deleted Node may register again.
import { first, type Draft, type Index, type Table } from "../../model/records.js";
import type { ClusterId } from "../clusters/clusters.js";
import { isReturnOf } from "./identity.js";
import { linksOf, nodes, partField, type Node, type Part } from "./nodes.js";

export const departed: Table<Node> = {
  kind: "departed",
  codec: nodes.codec,
  key: ({ cluster, id, arrival }) => [cluster, id, arrival],
};

export const departedByLink: Index<Node> = {
  table: departed,
  keys: ({ cluster, parts }) => parts.flatMap(linksOf).map((link) => [cluster, ...link]),
};

export const departedByTime: Index<Node> = {
  table: departed,
  keys: ({ cluster, goneTime = 0 }) => [[cluster, goneTime]],
};

export const departedBySlotsEnd: Index<Node> = {
  table: departed,
  keys: ({ cluster, slots }) => (slots ? [[cluster, slots.until]] : []),
};

/** Machines that were launched, and whose claim or Machine went before any Node had been joined to it. */
export const departedWithoutNode: Index<Node> = {
  table: departed,
  keys: (node) => (mayLeaveNode(node) ? [[node.cluster, node.goneTime ?? 0]] : []),
};

function mayLeaveNode({ parts }: Node): boolean {
  return parts.every(({ kind }) => kind !== "Node") && partField(parts, "providerId") !== "";
}

export function depart(draft: Draft, node: Node, now: number): void {
  // Karpenter and Cluster API delete their objects once the machine is gone, so only a lone Node can return.
  const mayReturn = node.parts.some(({ kind }) => kind === "Node");
  const slots = node.fill?.admitted ? undefined : node.slots;
  if (mayReturn || mayLeaveNode(node) || slots) draft.put(departed, { ...node, slots, goneTime: now });
}

/** Removes and returns the record of the machine that these objects bring back, if they do. */
export function takeDeparted(draft: Draft, cluster: ClusterId, parts: readonly Part[]): Node | undefined {
  // Clouds reuse names and even provider ids. A node that names another reservation is another machine.
  const named = partField(parts, "reservation");
  const isSame = (gone: Node) =>
    (named === "" || named === partField(gone.parts, "reservation")) &&
    gone.parts.some((had) => had.kind === "Node" && parts.some((part) => isReturnOf(had, part)));

  for (const link of parts.flatMap(linksOf)) {
    const gone = first(draft.scan(departedByLink, [cluster, ...link]), isSame);
    if (!gone) continue;
    draft.remove(departed, gone);
    return gone;
  }
  return undefined;
}
