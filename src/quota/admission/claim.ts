// A NodeClaim that asks to be stored.
import type { Requirement } from "../../model/selector.js";
import type { Shape } from "../../model/shape.js";

export interface ClaimRequirement extends Requirement<string> {
  /** The fewest values that the launch must be left to choose from; 0 if it does not say. */
  readonly minValues: number;
}

export interface Claim {
  /** Both are empty before the mutating webhooks are through. */
  readonly name: string;
  readonly uid: string;
  /** The reservations that its annotation and its label name. */
  readonly annotated: string;
  readonly labelled: string;
  /** By its labels and requirements alone. The capacity is what its pods request. */
  readonly shape: Shape;
  readonly requirements: readonly ClaimRequirement[];
}

/** Whether the claim lets a label have this value. An operator that we do not know rules nothing out. */
export function allows({ requirements }: Claim, key: string, value: string): boolean {
  return requirements.every((requirement) => requirement.key !== key || meets(value, requirement));
}

function meets(value: string, { operator, values }: ClaimRequirement): boolean {
  const above = Number(value) - Number(values[0]);
  const outcomes: Record<string, boolean> = {
    In: values.includes(value),
    NotIn: !values.includes(value),
    DoesNotExist: false,
    Gt: above > 0,
    Gte: above >= 0,
    Lt: above < 0,
    Lte: above <= 0,
  };
  return outcomes[operator] !== false;
}
