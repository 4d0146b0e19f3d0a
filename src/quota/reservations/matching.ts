// How a machine, or an ask for one, compares with a slot. Hostnames are left aside throughout.
import { INSTANCE_TYPE } from "../../model/names.js";
import { divideUp, ONE } from "../../model/quantity.js";
import { ABSENT } from "../../model/selector.js";
import type { Shape } from "../../model/shape.js";
import { isAccelerator } from "../counting/providers.js";
import type { Size } from "../counting/sizing.js";

/** A node has a few percent less memory than its type's nominal size, and a template's estimate may be as far off. */
const MEMORY_TOLERANCE_PERCENT = 20n;

/** What a machine's own objects show. */
export interface Shown extends Size {
  /** Its shape before any label was changed, if one was. */
  readonly former?: Shape;
}

/** A node that somebody has relabelled is still the machine of the slot that it came for. */
export function labelsRuleOut({ shape, former }: Shown, slot: Shape): boolean {
  return labelsDiffer(shape, slot) && (!former || labelsDiffer(former, slot));
}

/** Whether nothing that is known of a machine rules the slot out. A label or size that is missing does not. */
export function couldBeFor(shown: Shown, slot: Shape): boolean {
  const { shape, certainty } = shown;
  if (labelsRuleOut(shown, slot)) return false;
  if (certainty !== "exact" || slot.capacity.size === 0) return true;
  const isLarger = (resource: string) =>
    isAccelerator(resource) && shape.cost(resource) > slot.cost(resource);
  // A slot has at least its type's CPUs, and the type may turn out to come in smaller sizes too.
  const mayBeSmaller = !hasOneSize(slot) || slot.labels.has(INSTANCE_TYPE);
  return (
    (mayBeSmaller ? cores(slot) === 0n || cores(shape) <= cores(slot) : cores(shape) === cores(slot)) &&
    !hasFarMoreMemory(shape, slot) &&
    ![...shape.capacity.keys()].some(isLarger)
  );
}

/**
 * Whether a machine that could be for a slot has also shown enough to fill it. `selected` has the label keys that
 * quotas select by, or that a limited cost depends on.
 */
export function looksLike({ shape, certainty }: Size, slot: Shape, selected: ReadonlySet<string>): boolean {
  const shows = (key: string) => !selected.has(key) || shape.labels.has(key);
  const mayLack = (choices: readonly string[]) => choices.length === 0 || choices.includes(ABSENT);
  const hasItsSize =
    certainty !== "unknown" && cores(shape) === cores(slot) && !hasFarMoreMemory(slot, shape);
  return (
    (!hasOneSize(slot) || hasItsSize) &&
    !labelsDiffer(shape, slot) &&
    [...slot.labels.keys()].every(shows) &&
    [...slot.undecided].every(([key, choices]) => mayLack(choices) || shows(key) || shape.undecided.has(key))
  );
}

/** A slot that leaves the instance type open has the size of the largest. */
function hasOneSize(slot: Shape): boolean {
  return cores(slot) > 0n && !slot.undecided.has(INSTANCE_TYPE);
}

function cores(shape: Shape): bigint {
  return divideUp(shape.cost("cpu"), ONE);
}

function hasFarMoreMemory(a: Shape, b: Shape): boolean {
  return (
    b.cost("memory") > 0n && a.cost("memory") * (100n - MEMORY_TOLERANCE_PERCENT) > b.cost("memory") * 100n
  );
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
