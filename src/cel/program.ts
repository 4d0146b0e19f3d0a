// Compiles a CEL expression into a condition that runs within a budget. This is the entry to the folder.
import { celType, isCelError } from "@bufbuild/cel";
import { messageOf } from "../model/refusal.js";
import { printable, shorten } from "../model/text.js";
import type { Bindings } from "./bindings.js";
import { OVER_BUDGET, type Budget } from "./budget.js";
import { check } from "./check.js";
import { planMetered } from "./meter.js";
import { parseSource } from "./source.js";

export interface Failure {
  /** Printable, and of bounded length. */
  readonly complaint: string;
}

/** A CEL condition. The same bindings and the same budget give the same outcome everywhere. */
export interface Program {
  /** Never throws. Runs that are given one budget share it. */
  run(bindings: Bindings, budget: Budget): boolean | Failure;
}

/** Never throws. It is not metered: the caller bounds the source's length, and keeps the program. */
export function compile(source: string, variables: readonly string[]): Program | Failure {
  try {
    const expr = parseSource(source);
    check(expr, variables);
    const evaluate = planMetered(expr);
    return {
      run(bindings, budget) {
        const result = evaluate(bindings, budget);
        // Check the budget first, because `costly || true` swallows the error and gives true.
        if (budget.exhausted) return failure(OVER_BUDGET);
        if (typeof result === "boolean") return result;
        return failure(
          isCelError(result) ? result : `the result is of type ${celType(result).name}, not bool`,
        );
      },
    };
  } catch (error) {
    return failure(error);
  }
}

function failure(cause: unknown): Failure {
  return { complaint: printable(shorten(messageOf(cause), 400)) };
}
