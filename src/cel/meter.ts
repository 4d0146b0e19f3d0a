// Adds the cost limit that the CEL library lacks: each call, and each turn of a loop, is charged before it runs.
import { celEnv, celError, celFunc, celMethod, CelScalar, isCelError, isCelMap, plan } from "@bufbuild/cel";
import type { CelFunc, CelResult, CelValue } from "@bufbuild/cel";
import type { Bindings } from "./bindings.js";
import { Budget } from "./budget.js";
import { FUNCTIONS } from "./functions.js";
import { requireDuration } from "./numbers.js";
import { requirePortable } from "./portable.js";
import { payForCall, priceOfNode, priceOfScan } from "./prices.js";
import type { Expr } from "./source.js";
import { bodyOf, call, double, partsOf } from "./tree.js";

const { DOUBLE, DYN } = CelScalar;

/** The budget of the current run. It is global because the library passes functions no context. Runs never overlap. */
let budget = new Budget();

/** Functions that `meter` inserts. Each charges the budget and returns its last argument. Users cannot call them. */
const TOLLS = [
  celFunc("@pay", [DOUBLE, DYN], DYN, (steps, value) => pay(steps, value)),
  celFunc("@range", [DYN], DYN, (range) => pay(priceOfScan(range), range)),
  // The library finds a key that is not a string by trying them all.
  celFunc("@indexed", [DYN], DYN, (value) => pay(isCelMap(value) ? value.size / 4 : 0, value)),
];

const environment = celEnv({ funcs: [...FUNCTIONS.map(metered), ...TOLLS] });

/** Modifies `expr` in place. If a run exhausts the budget, its result must be ignored. */
export function planMetered(expr: Expr): (bindings: Bindings, budget: Budget) => CelResult {
  const steps = meter(expr);
  const evaluate = plan(environment, expr);
  return (bindings, given) => {
    budget = given;
    // A loop may create an Error at each turn, and capturing the stack trace is nearly all of the cost of that.
    const { stackTraceLimit } = Error;
    Error.stackTraceLimit = 0;
    try {
      budget.spend(steps);
      return evaluate(bindings);
    } catch (error) {
      return celError(error);
    } finally {
      Error.stackTraceLimit = stackTraceLimit;
    }
  };
}

/** Inserts the charges into `expr`. Returns the cost of one run, not counting what its calls and loops are charged. */
function meter(expr: Expr): number {
  const node = expr.exprKind;
  const steps = priceOfNode(expr) + meterAll(partsOf(expr));

  if (node.case === "comprehensionExpr") {
    const loop = node.value;
    // Charge in the loop's condition, where an error ends the loop. In its step, `||` or `&&` could swallow the error.
    loop.loopCondition = call("@pay", double(meterAll(bodyOf(expr))), loop.loopCondition);
    loop.iterRange = call("@range", loop.iterRange);
  } else if (node.case === "callExpr" && node.value.function === "_[_]") {
    const [indexed, ...key] = node.value.args;
    node.value.args = [call("@indexed", indexed), ...key];
  }
  return steps;
}

function meterAll(parts: readonly Expr[]): number {
  return parts.reduce((steps, part) => steps + meter(part), 0);
}

function metered(func: CelFunc): CelFunc {
  function apply(this: CelValue | undefined, ...args: CelValue[]): CelValue {
    const operands = this === undefined ? args : [this, ...args];
    payForCall(budget, func.name, operands);
    requirePortable(func.name, operands);
    requireDuration(func.name, operands);
    const result = func.call(0, this, args);
    if (isCelError(result)) throw result;
    // The wrapper has the same signature, so the overload always applies.
    return result as CelValue;
  }
  return func.target
    ? celMethod(func.name, func.target, func.arguments, func.result, apply)
    : celFunc(func.name, func.arguments, func.result, apply);
}

function pay(steps: number, value: CelValue): CelValue {
  budget.spend(steps);
  return value;
}
