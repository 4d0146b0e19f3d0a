// Decides which Nodes, NodeClaims and Machines describe the same machine.
import { compareText } from "../../model/text.js";
import type { PartKind } from "../observed.js";
import { sameReference, type Part } from "./nodes.js";
import { machineIdOf } from "./providers.js";

/** A Node knows the machine better than its claim or Machine does. */
const RANK: Record<PartKind, number> = { Node: 0, NodeClaim: 1, Machine: 2 };

export function groupByMachine(parts: readonly Part[]): Part[][] {
  let groups: Part[][] = [];
  for (const part of parts) {
    const joined = groups.filter((group) => group.some((other) => sameMachine(part, other)));
    groups = [...groups.filter((group) => !joined.includes(group)), [...joined.flat(), part]];
  }
  return groups.map((group) =>
    group.sort((a, b) => RANK[a.kind] - RANK[b.kind] || compareText(a.name, b.name)),
  );
}

export function sameMachine(a: Part, b: Part): boolean {
  // Two Nodes with the same provider id more often come from a copied manifest than from one machine, and counting
  // both is the safe mistake. But a Machine does exist twice while it is being moved to another namespace.
  if (a.kind === b.kind && namespaceOf(a) === namespaceOf(b)) return false;
  // A claim names the Machine that was made for it. That is surer than a provider id, which either may have late.
  if (a.kind !== "Node" && b.kind !== "Node" && (refers(a, b) || refers(b, a))) return true;
  // A cloud may give a new machine the name of an old one, so provider ids decide whenever both objects have one.
  return sameProviderId(a, b) ?? (refers(a, b) || refers(b, a));
}

/** Whether `part` is the object `earlier` again, or another object of the machine that `earlier` described. */
export function isReturnOf(earlier: Part, part: Part): boolean {
  return sameProviderId(earlier, part) ?? (sameReference(earlier, part) || sameMachine(earlier, part));
}

/** Undefined unless both have one. */
function sameProviderId(a: Part, b: Part): boolean | undefined {
  if (a.providerId === "" || b.providerId === "") return undefined;
  return machineIdOf(a.providerId) === machineIdOf(b.providerId);
}

function refers(from: Part, to: Part): boolean {
  return from.refersTo.some((reference) => sameReference(reference, to));
}

/** Empty for a Node or a NodeClaim. */
export function namespaceOf({ kind, name }: Part): string {
  return kind === "Machine" ? name.slice(0, name.indexOf("/")) : "";
}
