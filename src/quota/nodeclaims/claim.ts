// A NodeClaim at admission, and which label values its requirements allow.
import { CAPACITY_TYPE, INSTANCE_TYPE, ZONE } from "../../model/names.js";
import { ABSENT, type Requirement } from "../../model/selector.js";
import type { Shape } from "../../model/shape.js";

export interface ClaimRequirement extends Requirement<string> {
  /** The fewest values that the launch must be left to choose from; 0 if it does not say. */
  readonly minValues: number;
}

export interface Claim {
  /** The name and uid may be empty in a mutating webhook, since the API server can assign them later. */
  readonly name: string;
  readonly uid: string;
  /** The reservations that its annotation and its label name. */
  readonly annotated: string;
  readonly labelled: string;
  /** By its labels and requirements alone. The capacity is what its pods request. */
  readonly shape: Shape;
  readonly requirements: readonly ClaimRequirement[];
}

/** Whether the claim lets a label have this value, or be ABSENT. An operator that we do not know rules nothing out. */
export function allows({ requirements }: Claim, key: string, value: string): boolean {
  return requirements.every((requirement) => requirement.key !== key || meets(value, requirement));
}

/** Which of instance type, zone and capacity type has no possible value, as with label zone=a and `zone In [b]`. */
export function contradictionIn(claim: Claim): string | undefined {
  return [INSTANCE_TYPE, ZONE, CAPACITY_TYPE].find((key) => {
    const label = claim.shape.label(key);
    const listed = claim.requirements.find((each) => each.key === key && each.operator === "In");
    return (label === undefined ? listed?.values : [label])?.every((value) => !allows(claim, key, value));
  });
}

function meets(value: string, { operator, values }: ClaimRequirement): boolean {
  const above = Number(value) - Number(values[0]);
  switch (operator) {
    case "In":
      return values.includes(value);
    case "NotIn":
      return !values.includes(value);
    case "Exists":
      return value !== ABSENT;
    case "DoesNotExist":
      return value === ABSENT;
    case "Gt":
      return above > 0;
    case "Gte":
      return above >= 0;
    case "Lt":
      return above < 0;
    case "Lte":
      return above <= 0;
    default:
      return true;
  }
}
