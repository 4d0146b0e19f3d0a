// Checks a parsed CEL expression for unknown variables and functions, and for too much nesting.
import { quote } from "../model/text.js";
import { FUNCTIONS } from "./functions.js";
import type { Expr } from "./source.js";
import { bodyOf, partsOf } from "./tree.js";

/** Evaluation recurses. A fixed limit fails alike on every replica, which a stack overflow would not. */
const DEEPEST = 128;

const TYPES = ["bool", "bytes", "double", "int", "list", "map", "null_type", "string", "type", "uint"];
/** What the library evaluates without looking up a function. */
const SPECIAL_FORMS = ["_&&_", "_||_", "_?_:_", "_[_]", "@not_strictly_false"];
/** The variable in which macros such as `all` keep their running result. Users cannot write this name. */
const ACCUMULATOR = "@result";

/** Throws if the expression names something that does not exist. The library would find out only when it runs. */
export function check(expr: Expr, variables: readonly string[], depth = 0): void {
  if (depth > DEEPEST) throw new Error(`operations are nested more than ${DEEPEST} deep`);
  const node = expr.exprKind;
  let parts = partsOf(expr);

  if (node.case === "identExpr") {
    const { name } = node.value;
    if (name !== ACCUMULATOR && !variables.includes(name) && !TYPES.includes(name)) {
      throw new Error(`${quote(name)} is not a variable; use ${variables.map(quote).join(" or ")}`);
    }
  } else if (node.case === "callExpr") {
    const { target, function: name, args } = node.value;
    // `strings.quote(x)` parses as a method of a variable called `strings`.
    const namespace = target?.exprKind.case === "identExpr" ? target.exprKind.value.name : undefined;
    if (namespace && exists(`${namespace}.${name}`, false, args.length)) parts = args;
    else checkCall(name, target !== undefined, args.length);
  } else if (node.case === "structExpr" && node.value.messageName !== "") {
    throw new Error(`${quote(node.value.messageName)} is not a type that can be built; write a map`);
  } else if (node.case === "comprehensionExpr") {
    for (const part of bodyOf(expr)) check(part, [...variables, node.value.iterVar], depth + 1);
  }
  for (const part of parts) check(part, variables, depth + 1);
}

function checkCall(name: string, isMethod: boolean, arity: number): void {
  if (SPECIAL_FORMS.includes(name) || exists(name, isMethod, arity)) return;
  const takes = `${arity} argument${arity === 1 ? "" : "s"}`;
  throw new Error(`there is no ${isMethod ? "method" : "function"} ${quote(name)} that takes ${takes}`);
}

function exists(name: string, isMethod: boolean, arity: number): boolean {
  return FUNCTIONS.some(
    (func) =>
      func.name === name && (func.target !== undefined) === isMethod && func.arguments.length === arity,
  );
}
