// Narrows a NodeClaim to what a cost limit can pay for.
import { CAPACITY_TYPE, HOURLY_COST, INSTANCE_TYPE } from "../../model/names.js";
import type { Problem } from "../../model/problem.js";
import { smaller, type Quantity } from "../../model/quantity.js";
import { ANY_OTHER, maySelect } from "../../model/selector.js";
import type { Usage } from "../counting/usage.js";
import type { Price, Pricing } from "../prices/pricing.js";
import { priceUnknown } from "../prices/problems.js";
import { filtered, type Choices, type Launch, type Option } from "./choices.js";

export class Budget {
  constructor(
    private readonly pricing: Pricing,
    private readonly launch: Launch,
  ) {}

  /** Drops the types without a price that a cost limit may apply to, and says which. */
  withKnownPrices(choices: Choices, limits: readonly Usage[]): { choices: Choices; problems: Problem[] } {
    const { launch } = this;
    const costing = limits
      .filter((usage) => usage.limits.has(HOURLY_COST) && maySelect(usage.selector, launch.slot))
      .map(({ selector }) =>
        launch.conditionsOf(selector).filter(({ decider }) => decider === INSTANCE_TYPE),
      );
    if (costing.length === 0) return { choices, problems: [] };

    const isCosted = (type: Option) =>
      costing.some((conditions) => conditions.every(({ mayBeMet }) => mayBeMet(type)));
    const unknownIn = (some: Choices) => {
      const priceOf = this.#pricesIn(some);
      return typesIn(some).filter((type) => !priceOf(type).known && isCosted(type));
    };
    const unknown = unknownIn(choices);
    if (unknown.length === 0) return { choices, problems: [] };

    const without = (some: Choices, dropped = new Set(unknownIn(some))) =>
      filtered(some, INSTANCE_TYPE, (type) => !dropped.has(type));
    // If no type has a price for every capacity type, one capacity type alone may still have some.
    const ways = [choices, ...byCapacityType(choices)].map((some) => without(some));
    const names = unknown.flatMap(({ value }) => (value === ANY_OTHER ? [] : value));
    return {
      choices: ways.find((some) => typesIn(some).length > 0) ?? without(choices),
      problems: [priceUnknown(this.pricing, names)],
    };
  }

  /** Narrower choices that may cost no more than `most`: only the cheaper types, or only one capacity type. */
  waysWithin(choices: Choices, most: Quantity): Choices[] {
    return [choices, ...byCapacityType(choices)].map((some) => {
      const priceOf = this.#pricesIn(some);
      const within = filtered(some, INSTANCE_TYPE, (type) => priceOf(type).amount <= most);
      if (some !== choices || typesIn(within).length < typesIn(some).length) return within;
      // By the rates, a slot with one type's CPUs and another's memory costs more than either. Keep the cheaper half.
      const ranked = typesIn(some).toSorted((a, b) => Number(priceOf(a).amount - priceOf(b).amount));
      const cheaper = new Set(ranked.slice(0, ranked.length >> 1));
      return filtered(some, INSTANCE_TYPE, (type) => cheaper.has(type));
    });
  }

  /** The least that admission can narrow each type's price to. Undefined for a type that has none. */
  cheapestIn(choices: Choices): (type: Option) => Quantity | undefined {
    const markets = [choices, ...byCapacityType(choices)].map((some) => this.#pricesIn(some));
    return (type) => {
      const known = markets.map((priceOf) => priceOf(type)).filter((price) => price.known);
      return known.length > 0 ? known.map(({ amount }) => amount).reduce(smaller) : undefined;
    };
  }

  #pricesIn(choices: Choices): (type: Option) => Price {
    const priceOf = this.pricing.byType(this.launch.marketOf(choices));
    return ({ value, type }) => priceOf(value, type?.capacity);
  }
}

function typesIn(choices: Choices): readonly Option[] {
  return choices.get(INSTANCE_TYPE) ?? [];
}

/** The choices with each one of their capacity types. Empty unless the claim lists several. */
function byCapacityType(choices: Choices): Choices[] {
  const options = choices.get(CAPACITY_TYPE) ?? [];
  if (options.length < 2 || options.some(({ value }) => value === ANY_OTHER)) return [];
  return options.map((only) => filtered(choices, CAPACITY_TYPE, (option) => option === only));
}
