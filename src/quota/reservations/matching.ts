// How a node, or an ask for one, compares with a slot. Hostnames are left aside throughout.
import { INSTANCE_TYPE } from "../../model/names.js";
import { divideUp, ONE } from "../../model/quantity.js";
import type { Shape } from "../../model/shape.js";
import type { OwnShape } from "../counting/node-shape.js";

/** Whether a node is likely the one that a slot was made for. `selected` has the keys that quotas select by. */
export function matches(node: OwnShape, slot: Shape, selected: ReadonlySet<string>): boolean {
  const shown = (key: string) => !selected.has(key) || node.shape.labels.has(key);
  return (
    !labelsDiffer(node.shape, slot) &&
    hasCpusOf(node, slot) &&
    [...slot.labels.keys()].every(shown) &&
    [...slot.undecided].every(
      ([key, choices]) => choices.length === 0 || shown(key) || node.shape.undecided.has(key),
    )
  );
}

/** Whether what a node has reported rules a slot out. Unlike in `matches`, a label or size that is missing does not. */
export function contradicts(node: OwnShape, slot: Shape): boolean {
  return labelsDiffer(node.shape, slot) || (node.size === "reported" && !hasCpusOf(node, slot));
}

/** Compares whole cores. Any node passes if the slot gives no CPUs or leaves the instance type open. */
export function hasCpusOf(node: OwnShape, slot: Shape): boolean {
  if (cores(slot) === 0n || slot.undecided.has(INSTANCE_TYPE)) return true;
  return node.size !== "unknown" && cores(node.shape) === cores(slot);
}

function cores(shape: Shape): bigint {
  return divideUp(shape.cost("cpu"), ONE);
}

/** Whether an ask for nodes of this shape may take over a claimable slot. */
export function mayClaim(asked: Shape, slot: Shape): boolean {
  return (
    !labelsDiffer(asked, slot) &&
    [...slot.labels.keys()].every((key) => asked.labels.has(key) || asked.undecided.has(key)) &&
    [...slot.capacity].every(([resource, amount]) => amount === 0n || asked.cost(resource) > 0n)
  );
}

/** Whether the shapes disagree on a label that both have: zone a against zone b or c, but not against zone a or b. */
export function labelsDiffer(a: Shape, b: Shape): boolean {
  return [...b.labels.keys(), ...b.undecided.keys()].some((key) => {
    const [ours, theirs] = [valuesOf(a, key), valuesOf(b, key)];
    return ours.length > 0 && theirs.length > 0 && !intersect(ours, theirs);
  });
}

export function labelsInCommon(a: Shape, b: Shape): number {
  return [...b.labels].filter(([key, value]) => a.labels.get(key) === value).length;
}

/** The values that a shape allows for a label. Empty if it lacks the label or allows any value. */
function valuesOf(shape: Shape, key: string): readonly string[] {
  const value = shape.labels.get(key);
  return value === undefined ? (shape.undecided.get(key) ?? []) : [value];
}

/** Both lists are sorted. */
function intersect(a: readonly string[], b: readonly string[]): boolean {
  let at = 0;
  return a.some((value) => {
    while ((b[at] ?? value) < value) at++;
    return b[at] === value;
  });
}
