// Reads and builds nodes of a CEL syntax tree.
import type { Expr } from "./source.js";

/** The parts that run once when `expr` does. A loop's condition and step run at each turn, and are left out. */
export function partsOf({ exprKind: node }: Expr): Expr[] {
  switch (node.case) {
    case "selectExpr":
      return present(node.value.operand);
    case "callExpr":
      return present(node.value.target, ...node.value.args);
    case "listExpr":
      return node.value.elements;
    case "structExpr":
      return node.value.entries.flatMap(({ keyKind: key, value }) =>
        present(key.case === "mapKey" ? key.value : undefined, value),
      );
    case "comprehensionExpr":
      return present(node.value.iterRange, node.value.accuInit, node.value.result);
    default:
      return [];
  }
}

/** The parts that run at each turn of a loop. */
export function bodyOf({ exprKind: node }: Expr): Expr[] {
  return node.case === "comprehensionExpr" ? present(node.value.loopCondition, node.value.loopStep) : [];
}

export function call(name: string, ...args: (Expr | undefined)[]): Expr {
  const value = { $typeName: "cel.expr.Expr.Call", function: name, args: present(...args) } as const;
  return expr({ case: "callExpr", value });
}

export function double(value: number): Expr {
  const constantKind = { case: "doubleValue", value } as const;
  return expr({ case: "constExpr", value: { $typeName: "cel.expr.Constant", constantKind } });
}

function expr(exprKind: Expr["exprKind"]): Expr {
  return { $typeName: "cel.expr.Expr", id: 0n, exprKind };
}

function present(...parts: (Expr | undefined)[]): Expr[] {
  return parts.filter((part) => part !== undefined);
}
