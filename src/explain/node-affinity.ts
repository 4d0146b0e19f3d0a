// How the nodes that a pod's affinity allows relate to those that quotas select.
import { SUCCESSORS } from "../model/names.js";
import { ANY_OTHER, type Requirement, type Selector } from "../model/selector.js";

/** A node must meet all of these. Unlike a quota's selector, it may have the operators Gt and Lt. */
export type Term = readonly Requirement<string>[];

/** The search for a way past many selectors is exponential at worst. */
const MOST_STEPS = 10_000;

const OPPOSITES = { In: "NotIn", NotIn: "In", Exists: "DoesNotExist", DoesNotExist: "Exists" };

/** Whether some node could meet one of the terms and the selector. */
export function overlaps(terms: readonly Term[], selector: Selector): boolean {
  return terms.some((term) => isSatisfiable([...term, ...selector]));
}

/** Whether every node that meets one of the terms is selected by one of the selectors. False if that is too hard to tell. */
export function areCovered(terms: readonly Term[], selectors: readonly Selector[]): boolean {
  let steps = 0;
  // A node escapes a selector by failing any one of its requirements.
  const escapes = (term: Term, [selector, ...rest]: readonly Selector[]): boolean => {
    if (++steps > MOST_STEPS) return true;
    if (!isSatisfiable(term)) return false;
    if (!selector) return true;
    return selector.some((each) => escapes([...term, { ...each, operator: OPPOSITES[each.operator] }], rest));
  };
  const shortestFirst = selectors.toSorted((a, b) => a.length - b.length);
  return !terms.some((term) => escapes(term, shortestFirst));
}

function isSatisfiable(term: Term): boolean {
  // A deprecated label has the same value as its successor.
  const keyOf = ({ key }: Requirement<string>) => SUCCESSORS.get(key) ?? key;
  return [...new Set(term.map(keyOf))].every((key) => {
    const onKey = term.filter((each) => keyOf(each) === key);
    return candidatesFor(onKey).some((value) => onKey.every((each) => meets(value, each)));
  });
}

/** If any value meets all these requirements, one of these does. Undefined is a node without the label. */
function candidatesFor(onKey: Term): (string | undefined)[] {
  const named = onKey.flatMap(({ values }) => values);
  const neighbours = named.filter(isInteger).flatMap((value) => [BigInt(value) - 1n, BigInt(value) + 1n]);
  return [undefined, ANY_OTHER, ...named, ...neighbours.map(String)];
}

function meets(value: string | undefined, { operator, values }: Requirement<string>): boolean {
  if (value === undefined) return operator === "NotIn" || operator === "DoesNotExist";
  const [bound = ""] = values;
  switch (operator) {
    case "In":
      return values.includes(value);
    case "NotIn":
      return !values.includes(value);
    case "Gt":
      return isInteger(value) && isInteger(bound) && BigInt(value) > BigInt(bound);
    case "Lt":
      return isInteger(value) && isInteger(bound) && BigInt(value) < BigInt(bound);
    default:
      return operator === "Exists";
  }
}

function isInteger(text: string): boolean {
  return /^-?\d+$/.test(text);
}
