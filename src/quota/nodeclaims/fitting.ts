// Whether a claim fits, with which of its choices, or why not. Nothing here writes.
import { HOURLY_COST, INSTANCE_TYPE, NODE_POOL } from "../../model/names.js";
import type { Problem } from "../../model/problem.js";
import { larger, smaller } from "../../model/quantity.js";
import type { View } from "../../model/records.js";
import { amountOf } from "../../model/resources.js";
import { ANY_OTHER, maySelect } from "../../model/selector.js";
import type { Shape } from "../../model/shape.js";
import { quote } from "../../model/text.js";
import type { ClusterId } from "../clusters/clusters.js";
import { decide, type Answer, type Terms } from "../decision/decision.js";
import { disruptedNodes } from "../counting/nodes.js";
import type { Ask, Shortfall } from "../reservations/reservations.js";
import { limitsOf, limitsOver } from "../counting/usage.js";
import { needsSize } from "../decision/problems.js";
import { measureIn, pricingIn } from "../prices/pricing.js";
import { Budget } from "./budget.js";
import { filtered, type Choices, type Launch, type Option } from "./choices.js";
import { contradictionIn } from "./claim.js";
import { narrow, unmetDemand, type Fit, type Limits } from "./narrowing.js";

const MOST_NAMED = 5;

export interface Fitting {
  readonly fit?: Fit;
  /** The ask for the claim before any narrowing. */
  readonly ask: Ask;
  readonly shortfalls: readonly Shortfall[];
  readonly problems: readonly Problem[];
}

export function fitClaim(
  view: View,
  cluster: ClusterId,
  launch: Launch,
  terms: Terms,
  mayNarrow: boolean,
): Fitting {
  const pool = launch.claim.shape.label(NODE_POOL) ?? "";
  const replaced = terms.maxSurge > 0 ? [...view.scan(disruptedNodes, [cluster, pool])] : [];
  const askFor = (shape: Shape): Ask => ({
    shape,
    count: 1,
    minCount: 1,
    replaces: replaced.map(({ id }) => id),
  });
  const budget = new Budget(pricingIn(view), launch);
  const limits: Limits = {
    budget,
    decide: (slot) => decide(view, cluster, [askFor(slot)], { ...terms, sized: true })[0] as Answer,
    usageOf: (quota) => limitsOf(view, cluster, quota),
    surgeRoom: (resource) =>
      replaced
        .map(({ shape }) => measureIn(view)(shape, resource))
        .sort((a, b) => Number(b - a))
        .slice(0, terms.maxSurge)
        .reduce((a, b) => a + b, 0n),
  };

  const ask = askFor(launch.slot);
  const contradicted = contradictionIn(launch.claim);
  if (contradicted !== undefined) {
    const message = `the claim's label and requirements leave no value for ${contradicted}, so it cannot be sized`;
    return { ask, shortfalls: [], problems: [{ reason: "RequirementsContradict", message }] };
  }
  const { choices, problems } = withKnownTypes(view, cluster, launch);
  if (problems.length > 0 && (!mayNarrow || choices.get(INSTANCE_TYPE)?.length === 0))
    return { ask, shortfalls: [], problems };
  if (!mayNarrow) {
    const answer = limits.decide(ask.shape);
    return {
      fit: answer.count > 0 ? { choices, answer } : undefined,
      ask,
      shortfalls: answer.shortfalls,
      problems: answer.problems ?? problems,
    };
  }

  // If the claim already lists fewer values than a `minValues` asks for, Karpenter has relaxed that one, so skip it.
  const demands = launch.claim.requirements.filter(
    (each) => each.minValues > 0 && !unmetDemand(launch.choices, [each]),
  );
  const fit = narrow(launch, choices, limits, demands);
  if (fit) return { fit, ask, shortfalls: [], problems };

  const tooFew = demands.length > 0 ? narrow(launch, choices, limits, []) : undefined;
  const unmet = tooFew && unmetDemand(tooFew.choices, demands);
  const { shortfalls, problems: blocked } = limits.decide(launch.slotFor(choices));
  if (blocked) return { ask, shortfalls: [], problems: blocked };
  if (!unmet) return { ask, shortfalls: forTheSmallest(shortfalls, choices, launch, budget), problems };
  const message = `minValues asks for ${unmet.minValues} values of ${unmet.key}, and the quotas leave ${unmet.left}`;
  return { ask, shortfalls, problems: [{ reason: "MinValuesUnmet", message }, ...problems] };
}

/** Drops the instance types that the limits cannot be checked for, and says which. */
export function withKnownTypes(
  view: View,
  cluster: ClusterId,
  launch: Launch,
): { choices: Choices; problems: Problem[] } {
  const sized = withKnownSizes(view, cluster, launch);
  const priced = new Budget(pricingIn(view), launch).withKnownPrices(
    sized.choices,
    limitsOver(view, cluster),
  );
  return { choices: priced.choices, problems: [...sized.problems, ...priced.problems] };
}

/** Drops the instance types of unknown size that a limit on cpu, memory or the like may apply to, and says which. */
function withKnownSizes(
  view: View,
  cluster: ClusterId,
  launch: Launch,
): { choices: Choices; problems: Problem[] } {
  const sizing = limitsOver(view, cluster)
    .filter(({ selector, limits }) => [...limits.keys()].some(needsSize) && maySelect(selector, launch.slot))
    .map(({ selector }) => launch.conditionsOf(selector).filter(({ decider }) => decider === INSTANCE_TYPE));
  const isSized = (type: Option) =>
    sizing.some((conditions) => conditions.every(({ mayBeMet }) => mayBeMet(type)));
  const unknown = new Set(
    launch.choices.get(INSTANCE_TYPE)?.filter((option) => !option.type && isSized(option)),
  );
  if (unknown.size === 0) return { choices: launch.choices, problems: [] };

  const names = Array.from(unknown, ({ value }) =>
    value === ANY_OTHER ? "any type that is not listed" : quote(value),
  );
  const more = names.length > MOST_NAMED ? ` and ${names.length - MOST_NAMED} more` : "";
  const message = `the size of ${names.slice(0, MOST_NAMED).join(", ")}${more} is not known; add it to the service's file of instance types`;
  return {
    choices: filtered(launch.choices, INSTANCE_TYPE, (type) => !unknown.has(type)),
    problems: [{ reason: "InstanceTypeUnknown", message }],
  };
}

/** Restates shortfalls for the smallest instance type, since "even 2 CPUs do not fit" explains a refusal best. */
function forTheSmallest(
  shortfalls: readonly Shortfall[],
  choices: Choices,
  { claim }: Launch,
  budget: Budget,
): readonly Shortfall[] {
  const options = choices.get(INSTANCE_TYPE) ?? [];
  const broken = shortfalls
    .map((shortfall) => {
      const { resource, needed } = shortfall;
      const amountIn =
        resource === HOURLY_COST
          ? budget.cheapestIn(choices)
          : ({ type }: Option) => type && amountOf(type.capacity, resource);
      const least = options.flatMap((option) => amountIn(option) ?? []).reduce(smaller, needed);
      return { ...shortfall, needed: larger(least, claim.shape.cost(resource)) };
    })
    .filter(({ needed, headroom }) => needed > headroom);
  return broken.length > 0 ? broken : shortfalls;
}
