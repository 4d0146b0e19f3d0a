// A scheduler's CEL condition on `cluster`.
import { LIMITS } from "../../model/limits.js";
import type { Problem } from "../../model/problem.js";
import type { View } from "../../model/records.js";
import { Refusal } from "../../model/refusal.js";
import { formatResources, type Resources } from "../../model/resources.js";
import { inventoryOf } from "../../model/scope.js";
import { bind, type Bindings } from "../../cel/bindings.js";
import { Budget } from "../../cel/budget.js";
import { compile, type Failure, type Program } from "../../cel/program.js";
import { isRead } from "../../quota/clusters/clusters.js";
import { capacityOf } from "../../quota/counting/totals.js";
import { onlySet, type Entry } from "../inventory/entries.js";

/** For one request. Each cluster has a budget of its own, and all together have a larger one. */
export class Expression {
  #spent = 0;

  private constructor(
    private readonly program: Program,
    /** Adding up a cluster's capacity is costly, so it is done only if the expression mentions "capacity". */
    private readonly needsCapacity: boolean,
  ) {}

  static compile(source: string): Expression | Failure {
    const program = compile(source, ["cluster"]);
    return "complaint" in program ? program : new Expression(program, source.includes("capacity"));
  }

  /** With none of its steps spent, for a query that starts again. */
  afresh(): Expression {
    return new Expression(this.program, this.needsCapacity);
  }

  unmetBy(view: View, entry: Entry): Problem | undefined {
    const budget = new Budget();
    const bindings =
      this.needsCapacity && isRead(entry.sync)
        ? bindingsOf(entry, capacityOf(view, [entry.cluster]))
        : plainBindingsOf(entry);
    const outcome = this.program.run(bindings, budget);
    this.#spent += budget.spent;
    if (this.#spent > LIMITS.eligibilitySteps) {
      const message = `expression: it takes over ${LIMITS.eligibilitySteps} steps for all clusters together, which is the limit; simplify it, or ask for fewer clusters`;
      throw new Refusal("LIMIT_EXCEEDED", message);
    }
    if (outcome === true) return undefined;
    if (outcome === false) return { reason: "ExpressionFalse", message: "the expression is false" };
    return { reason: "ExpressionFailed", message: `the expression failed: ${outcome.complaint}` };
  }
}

/** Converting an entry for CEL costs more than most expressions do. Entries are immutable, so it is cached. */
const bound = new WeakMap<Entry, Bindings>();

function plainBindingsOf(entry: Entry): Bindings {
  const bindings = bound.get(entry) ?? bindingsOf(entry, new Map());
  bound.set(entry, bindings);
  return bindings;
}

function bindingsOf(entry: Entry, capacity: Resources): Bindings {
  const { name, identity, displayName, manager, labels, properties } = entry;
  const cluster = {
    ...{ name, identity, displayName, manager, labels, properties },
    inventory: inventoryOf(name),
    clusterSet: onlySet(entry.sets),
    kubernetesVersion: entry.version,
    health: entry.health.toUpperCase(),
    capacity: new Map(Object.entries(formatResources(capacity))),
  };
  return bind({ cluster });
}
