// What work costs, in steps. A price covers the slowest way in which the work can go, failure included.
import { isCelList, isCelMap, type CelList, type CelValue } from "@bufbuild/cel";
import { isReflectMessage } from "@bufbuild/protobuf/reflect";
import type { Budget } from "./budget.js";
import { priceOfMatch } from "./patterns.js";
import type { Expr } from "./source.js";

const PRICE_OF_MESSAGE = 20;

/** The price of evaluating one node of the syntax tree, without its children. */
export function priceOfNode({ exprKind: node }: Expr): number {
  if (node.case === "constExpr") return 1;
  // `&&` and `||` carry on after an operand fails and create further errors, which is slow.
  return node.case === "callExpr" && ["_&&_", "_||_"].includes(node.value.function) ? 12 : 5;
}

/** The price of one pass over a value, without descending into its items. */
export function priceOfScan(value: CelValue): number {
  return isCelList(value) || isCelMap(value) ? value.size : priceOfScalar(value);
}

function priceOfScalar(value: CelValue): number {
  if (typeof value === "string" || value instanceof Uint8Array) return value.length / 4;
  return isReflectMessage(value) ? PRICE_OF_MESSAGE : 0;
}

/** Pays for all that a call may do and make. A method's target is the first operand. */
export function payForCall(budget: Budget, name: string, operands: readonly CelValue[]): void {
  for (const operand of operands) budget.spend(priceOfScalar(operand));
  SURCHARGES.get(name)?.(budget, ...(operands as never[]));
}

/** The operands' types have been checked against the overload by the time that one of these runs. */
type Surcharge = (budget: Budget, ...operands: never[]) => void;

const SURCHARGES = new Map(
  Object.entries<Surcharge>({
    "_==_": payForEquality,
    "_!=_": payForEquality,
    "@in"(budget, item: CelValue, collection: CelValue) {
      if (isCelList(collection)) payForWalk(budget, collection);
      else if (typeof item !== "string") budget.spend(priceOfScan(collection));
    },
    "_+_"(budget, left: CelValue, right: CelValue) {
      if (isCelList(left) && isCelList(right)) budget.spend(10 + (left.size + right.size) / 8);
    },
    contains: payForSearch,
    indexOf: payForSearch,
    lastIndexOf: payForSearch,
    split(budget, text: string, separator: string) {
      payForSearch(budget, text, separator);
      budget.spend(text.length);
    },
    replace(budget, text: string, old: string, replacement: string) {
      payForSearch(budget, text, old);
      budget.spend((text.length / (old.length || 1) + 1) * (1 + replacement.length / 4));
    },
    join(budget, list: CelList, separator: string = "") {
      payForWalk(budget, list);
      budget.spend(list.size * priceOfScalar(separator));
    },
    format(budget, template: string, values: CelList) {
      payForWalk(budget, values);
      // Each fixed-point clause sets up a number formatter.
      budget.spend(1000 * (template.match(/%[.f]/g)?.length ?? 0));
    },
    matches(budget, text: string, pattern: string) {
      budget.spend(priceOfMatch(text, pattern));
    },
    int: payForParsing,
    uint: payForParsing,
    duration: payForParsing,
    quantity: payForParsing,
    isQuantity: payForParsing,
  }),
);

function payForEquality(budget: Budget, left: CelValue, right: CelValue): void {
  // A comparison goes no further than either side does.
  if (typeof left === "object" && typeof right === "object") payForWalk(budget, left);
}

function payForSearch(budget: Budget, text: string, sought: string): void {
  budget.spend((text.length * sought.length) / 64);
}

function payForParsing(budget: Budget, written: CelValue): void {
  budget.spend(40 + (typeof written === "string" ? written.length * 4 : 0));
}

/** Charges item by item. A list like `[x, x]`, nested again and again, is cheap to build but huge to walk. */
function payForWalk(budget: Budget, value: CelValue): void {
  budget.spend(2 + priceOfScalar(value));
  if (isCelList(value)) {
    for (const item of value) payForWalk(budget, item);
  } else if (isCelMap(value)) {
    for (const [key, item] of value) {
      // The library finds a key that is not a string by trying them all.
      budget.spend(2 + (typeof key === "string" ? priceOfScalar(key) : value.size));
      payForWalk(budget, item);
    }
  }
}
