// Requirements on a cluster's properties: a label selector's, and comparisons of quantities.
import type { Labels } from "../../model/names.js";
import type { Problem } from "../../model/problem.js";
import { parseQuantity, type Quantity } from "../../model/quantity.js";
import { selects, type Requirement } from "../../model/selector.js";
import { quote } from "../../model/text.js";

export const COMPARISONS = {
  Gt: { words: "more than", compare: (a: Quantity, b: Quantity) => a > b },
  Ge: { words: "at least", compare: (a: Quantity, b: Quantity) => a >= b },
  Lt: { words: "less than", compare: (a: Quantity, b: Quantity) => a < b },
  Le: { words: "at most", compare: (a: Quantity, b: Quantity) => a <= b },
};

export interface Comparison extends Requirement<keyof typeof COMPARISONS> {
  readonly bound: Quantity;
}

export type PropertyRequirement = Requirement | Comparison;

/** Parsed properties, cached because parsing is most of what a comparison costs. */
const amounts = new WeakMap<Labels, Map<string, Quantity>>();

/** Undefined if it is missing, or is not a quantity. */
export function amountOfProperty(properties: Labels, name: string): Quantity | undefined {
  const known = amounts.get(properties) ?? new Map<string, Quantity>();
  const parsed = known.get(name);
  if (parsed !== undefined) return parsed;
  const text = properties.get(name);
  const amount = text === undefined ? undefined : parseQuantity(text.trim());
  if (typeof amount !== "bigint") return undefined;
  amounts.set(properties, known.set(name, amount));
  return amount;
}

/** Unlike a missing label, a missing property fails NotIn: the cluster may have the value and just not report it. */
export function unmetBy(properties: Labels, requirement: PropertyRequirement): Problem | undefined {
  const { key, operator, values } = requirement;
  const value = properties.get(key);
  const problem = (reason: string, complaint: string) => ({
    reason,
    message: `property ${quote(key)} ${complaint}`,
  });
  if (value === undefined)
    return operator === "DoesNotExist" ? undefined : problem("PropertyMissing", "is missing");

  if ("bound" in requirement) {
    const amount = amountOfProperty(properties, key);
    if (amount === undefined)
      return problem("PropertyUnreadable", `is ${quote(value)}, which is not a number`);
    const { words, compare } = COMPARISONS[requirement.operator];
    return compare(amount, requirement.bound)
      ? undefined
      : problem("PropertyMismatch", `is ${value}, and must be ${words} ${values.join("")}`);
  }
  return selects([requirement], properties)
    ? undefined
    : problem("PropertyMismatch", `is ${quote(value)}, and must ${demandOf(requirement)}`);
}

export function demandOf({ operator, values }: Requirement): string {
  const list = values.slice(0, 10).map(quote).join(" or ") + (values.length > 10 ? " or …" : "");
  return { In: `be ${list}`, NotIn: `not be ${list}`, Exists: "be there", DoesNotExist: "not be there" }[
    operator
  ];
}
