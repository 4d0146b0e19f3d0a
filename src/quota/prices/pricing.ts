// What a machine costs by the hour. While anything about it is undecided, it costs the most that it may.
import { HOURLY_COST, INSTANCE_TYPE, REGION, ZONE } from "../../model/names.js";
import { divideUp, isMeasuredInBytes, larger, ONE, sum, type Quantity } from "../../model/quantity.js";
import type { View } from "../../model/records.js";
import { amountOf, NODES, type Resources } from "../../model/resources.js";
import { ANY_OTHER, maySelect, plainChoices, surelySelects } from "../../model/selector.js";
import type { Shape } from "../../model/shape.js";
import { SPOT_LABELS } from "../counting/providers.js";
import { priceLists, type CapacityType, type ListedPrice, type PriceList, type Rate } from "./price-list.js";

export interface Price {
  /** The most of what is known. Zero if nothing is. */
  readonly amount: Quantity;
  /** False if the machine may turn out to be one that has no price. */
  readonly known: boolean;
}

/** What the listed prices say of a type in some markets. */
interface Listed extends Price {
  /** No entry covers one of those markets, so a rate may apply. */
  readonly hasGap: boolean;
}

const UNKNOWN: Price = { amount: 0n, known: false };
const UNLISTED: Listed = { ...UNKNOWN, hasGap: true };
export const NO_PRICES: PriceList = { currency: "", prices: [], rates: [] };
const GIB = 2n ** 30n;

/** How much of a limit on a resource one node takes. Unlike `Shape.cost`, it knows what the node costs. */
export type Measure = (shape: Shape, resource: string) => Quantity;

export function measureIn(view: View): Measure {
  let pricing: Pricing | undefined;
  return (shape, resource) =>
    resource === HOURLY_COST ? (pricing ??= pricingIn(view)).of(shape).amount : shape.cost(resource);
}

const pricings = new WeakMap<PriceList, Pricing>();

export function pricingIn(view: View): Pricing {
  const list = view.get(priceLists, []) ?? NO_PRICES;
  const pricing = pricings.get(list) ?? new Pricing(list);
  pricings.set(list, pricing);
  return pricing;
}

/**
 * The values that a label may take. If it is `open`, it could be anything, and the dearest of those that have a price
 * stands for all. Otherwise each needs a price.
 */
interface Outcomes<V> {
  readonly values: readonly V[];
  readonly open: boolean;
}

export class Pricing {
  /** The labels that a price may depend on. */
  readonly keys: readonly string[];
  /** Those of them that mark spot, or that a rate selects by. */
  readonly selectorKeys: readonly string[];
  readonly #byType = new Map<string, ListedPrice[]>();
  readonly #regions: readonly string[];
  /** By a shape's labels, which all shapes with one key share. */
  readonly #ofShape = new WeakMap<object, Price>();
  /** By the market and then the type. There are only a few markets, and a claim asks for hundreds of types. */
  readonly #listed = new Map<string, Map<string, Listed>>();

  constructor(readonly list: PriceList) {
    for (const price of list.prices) {
      const ofType = this.#byType.get(price.instanceType) ?? [];
      this.#byType.set(price.instanceType, ofType);
      ofType.push(price);
    }
    this.#regions = [...new Set(list.prices.flatMap(({ region }) => region ?? []))];
    const terms = [...SPOT_LABELS, ...list.rates.flatMap(({ selector }) => selector)];
    this.selectorKeys = [...new Set(terms.map(({ key }) => key))];
    this.keys = [...new Set([INSTANCE_TYPE, REGION, ZONE, ...this.selectorKeys])];
  }

  get isEmpty(): boolean {
    return this.list === NO_PRICES;
  }

  of(shape: Shape): Price {
    let price = this.#ofShape.get(shape.labels);
    if (!price) this.#ofShape.set(shape.labels, (price = this.#workOut(shape)));
    return price;
  }

  /** Prices machines that are like `shape` in all but their type. Rates need the type's `capacity`. */
  byType(shape: Shape): (type: string, capacity: Resources | undefined) => Price {
    const listedPriceOf = this.#listedIn(shape);
    const rates = this.#ratesFor(shape);
    if (!rates.some(Boolean)) return listedPriceOf;
    const needsSize = rates.some((rate) => rate && !priceBy(rate, new Map()).known);
    return (type, capacity) => {
      const listed = listedPriceOf(type);
      // Another market's price cannot stand for a rate that may be dearer.
      if (listed.hasGap && needsSize && !capacity?.size) return { ...listed, known: false };
      if (!listed.hasGap || !capacity) return listed;
      const rated = rates.map((rate) => (rate ? priceBy(rate, capacity) : UNKNOWN));
      return { amount: dearest([listed, ...rated]).amount, known: listed.known || dearest(rated).known };
    };
  }

  /** By its label, or else the listed region that its zone is in. */
  regionOf(shape: Shape): string | undefined {
    return shape.label(REGION) ?? this.#regionOfZone(shape.label(ZONE) ?? "");
  }

  /** A zone's name starts with its region's, on AWS, Azure and Google Cloud. */
  #regionOfZone(zone: string): string | undefined {
    return this.#regions.filter((region) => isIn(zone, region)).sort((a, b) => b.length - a.length)[0];
  }

  #workOut(shape: Shape): Price {
    const priceOf = this.byType(shape);
    const types = shape.undecided.get(INSTANCE_TYPE) ?? [shape.label(INSTANCE_TYPE) ?? ""];
    if (types.length > 0 && !types.includes(ANY_OTHER))
      return dearest(types.map((type) => priceOf(type, shape.capacity)));
    // It may be of a listed type, or of another, which only a rate can price.
    const rated = priceOf("", shape.capacity);
    const listed = Array.from(this.#byType.keys(), (type) => priceOf(type, undefined));
    return { ...rated, amount: dearest([rated, ...listed]).amount };
  }

  /** The rates that may be the first to match, and then undefined if none is sure to. */
  #ratesFor(shape: Shape): (Rate | undefined)[] {
    const possible = this.list.rates.filter(({ selector }) => maySelect(selector, shape));
    const sure = possible.findIndex(({ selector }) => surelySelects(selector, shape));
    return sure < 0 ? [...possible, undefined] : possible.slice(0, sure + 1);
  }

  #listedIn(shape: Shape): (type: string) => Listed {
    const [capacityTypes, regions] = [capacityTypesOf(shape), this.#regionsOf(shape)];
    const market = JSON.stringify([capacityTypes, regions]);
    const known = this.#listed.get(market) ?? new Map<string, Listed>();
    this.#listed.set(market, known);
    return (type) => {
      const earlier = known.get(type);
      if (earlier) return earlier;
      const entries = this.#byType.get(type);
      if (!entries) return UNLISTED;
      const price = over(capacityTypes, (capacityType) =>
        over(regions, (region) => bestMatch(entries, capacityType, region)),
      );
      known.set(type, price);
      return price;
    };
  }

  /** Undefined stands for every region that the list does not name. */
  #regionsOf(shape: Shape): Outcomes<string | undefined> {
    const listed = (region: string) => (this.#regions.includes(region) ? region : undefined);
    const given = valuesOf(shape, REGION);
    if (given.length > 0) return { values: [...new Set(given.map(listed))].sort(), open: false };

    // A claim names zones and no region.
    const byZone = valuesOf(shape, ZONE).map((zone) => this.#regionOfZone(zone));
    if (byZone.length > 0 && !byZone.includes(undefined))
      return { values: [...new Set(byZone)].sort(), open: false };
    if (shape.undecided.has(REGION) || (byZone.length === 0 && shape.undecided.has(ZONE)))
      return { values: [...this.#regions, undefined], open: true };
    return { values: [...new Set([...byZone, undefined])].sort(), open: false };
  }
}

/** The zone eastus2-1 is not in eastus, nor europe-west10-a in europe-west1. */
function isIn(zone: string, region: string): boolean {
  return zone.startsWith(region) && !/\d/.test(zone.charAt(region.length));
}

/** Empty if the label is absent, or may have any value. */
function valuesOf(shape: Shape, key: string): readonly string[] {
  const value = shape.label(key);
  return value === undefined ? plainChoices(shape.undecided.get(key) ?? []) : [value];
}

/** A node that has none of the labels for spot is on demand. */
function capacityTypesOf(shape: Shape): Outcomes<CapacityType> {
  if (SPOT_LABELS.some((label) => surelySelects([label], shape))) return { values: ["spot"], open: false };
  const possible = SPOT_LABELS.filter((label) => maySelect([label], shape));
  if (possible.length === 0) return { values: ["on-demand"], open: false };
  return {
    values: ["on-demand", "spot"],
    open: possible.every(({ key }) => valuesOf(shape, key).length === 0),
  };
}

function over<V>({ values, open }: Outcomes<V>, priceOf: (value: V) => Listed): Listed {
  const prices = values.map(priceOf);
  return {
    ...dearest(prices),
    hasGap: prices.some(({ hasGap }) => hasGap),
    ...(open && { known: prices.some(({ known }) => known) }),
  };
}

function dearest(prices: readonly Price[]): Price {
  return {
    amount: prices.reduce((most, { amount }) => larger(most, amount), 0n),
    known: prices.every(({ known }) => known),
  };
}

/** The matching entry that names most of the capacity type and the region. The dearer wins a tie. */
function bestMatch(
  entries: readonly ListedPrice[],
  capacityType: CapacityType,
  region: string | undefined,
): Listed {
  const named = (entry: ListedPrice) =>
    Number(entry.capacityType !== undefined) + Number(entry.region !== undefined);
  const [best] = entries
    .filter(
      (entry) => (entry.capacityType ?? capacityType) === capacityType && (entry.region ?? region) === region,
    )
    .sort((a, b) => named(b) - named(a) || Number(b.hourly - a.hourly));
  return best ? { amount: best.hourly, known: true, hasGap: false } : UNLISTED;
}

/** Each resource's part is rounded up to a billionth. A machine of unknown size has a price only by a rate on `nodes`. */
function priceBy({ hourly }: Rate, capacity: Resources): Price {
  const parts = Array.from(hourly, ([resource, rate]) => {
    const amount = resource === NODES ? ONE : amountOf(capacity, resource);
    return divideUp(amount * rate, isMeasuredInBytes(resource) ? ONE * GIB : ONE);
  });
  return {
    amount: sum(parts),
    known: capacity.size > 0 || [...hourly.keys()].every((resource) => resource === NODES),
  };
}
