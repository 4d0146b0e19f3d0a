// What one cluster's nodes add up to, in all and by the labels of `--report-label`.
import { HOURLY_COST } from "../model/names.js";
import { ONE, toNumber, type Quantity } from "../model/quantity.js";
import type { Counted } from "../model/records.js";
import { amountOf, NODES } from "../model/resources.js";
import type { Shape } from "../model/shape.js";
import { isDevice } from "../quota/counting/devices.js";
import type { Pricing } from "../quota/prices/pricing.js";
import type { Level } from "./gauge.js";

/** The key of the row for all of a cluster's nodes. */
export const ALL_NODES = "";

/** Counted like a resource: the nodes that have no price. */
export const UNPRICED = "unpriced nodes";

/** Every node reports a dozen resources, and nobody is charged for most. */
const isReported = (resource: string) => ["cpu", "memory"].includes(resource) || isDevice(resource);

export class NodeTotals {
  /** By `Shape.key`, to add up again when prices change. */
  readonly #shapes = new Map<string, Counted<Shape>>();
  readonly #totals = new Map<string, Map<string, Quantity>>();

  constructor(
    private readonly labels: readonly string[],
    private readonly pricing: Pricing,
  ) {}

  get keys(): string[] {
    return [...new Set([ALL_NODES, ...this.#totals.keys()])];
  }

  /** `count` is negative for nodes that go. Gives the keys of the rows that it changes. */
  add({ item: shape, count }: Counted<Shape>): string[] {
    const left = (this.#shapes.get(shape.key)?.count ?? 0) + count;
    if (left === 0) this.#shapes.delete(shape.key);
    else this.#shapes.set(shape.key, { item: shape, count: left });

    const amounts = this.#amountsOf(shape);
    const keys = [ALL_NODES, ...this.labels.map((label) => `${label}=${shape.label(label) ?? ""}`)];
    for (const key of keys) {
      const totals = this.#totals.get(key) ?? new Map<string, Quantity>();
      for (const [resource, amount] of amounts)
        totals.set(resource, amountOf(totals, resource) + amount * BigInt(count));
      if (amountOf(totals, NODES) === 0n) this.#totals.delete(key);
      else this.#totals.set(key, totals);
    }
    return keys;
  }

  repriced(pricing: Pricing): NodeTotals {
    const totals = new NodeTotals(this.labels, pricing);
    for (const each of this.#shapes.values()) totals.add(each);
    return totals;
  }

  levelsOf(key: string): Level[] {
    // A cluster with no nodes has a true zero, which must not pass for a gap.
    const totals = this.#totals.get(key) ?? new Map(key === ALL_NODES ? [[NODES, 0n]] : []);
    return Array.from(totals, ([resource, amount]) => ({
      resource,
      amount: toNumber(amount),
      currency: resource === HOURLY_COST ? this.pricing.list.currency : undefined,
    }));
  }

  #amountsOf(shape: Shape): [string, Quantity][] {
    const sizes = [...shape.capacity].filter(
      ([resource, amount]) => isReported(resource) && resource !== HOURLY_COST && amount > 0n,
    );
    const price = this.pricing.isEmpty ? undefined : this.pricing.of(shape);
    return [[NODES, ONE], ...sizes, price?.known ? [HOURLY_COST, price.amount] : [UNPRICED, ONE]];
  }
}
