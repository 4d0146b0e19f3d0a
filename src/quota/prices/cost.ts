// What nodes cost, for people to see. It reads tallies of shapes, and never the nodes themselves.
import { REGION, ZONE } from "../../model/names.js";
import { sum, type Quantity } from "../../model/quantity.js";
import type { Counted, View } from "../../model/records.js";
import { plainChoices } from "../../model/selector.js";
import { Shape } from "../../model/shape.js";
import type { ClusterId } from "../clusters/clusters.js";
import { sizeAsk } from "../counting/evidence.js";
import { nodeShapes } from "../counting/nodes.js";
import type { Ask } from "../reservations/reservations.js";
import { pricingIn } from "./pricing.js";

export interface Cost {
  readonly hourly: Quantity;
  readonly currency: string;
  /** The nodes that have no known price. */
  readonly unpricedCount: number;
}

/** Like the others here, it is undefined if there is no price list. */
export function costOf(view: View, nodes: Iterable<Counted<Shape>>): Cost | undefined {
  const pricing = pricingIn(view);
  if (pricing.isEmpty) return undefined;
  const priced = Array.from(nodes, ({ item, count }) => ({ ...pricing.of(item), count }));
  return {
    hourly: sum(priced.map(({ amount, count }) => amount * BigInt(count))),
    currency: pricing.list.currency,
    unpricedCount: priced.reduce((total, { known, count }) => total + (known ? 0 : count), 0),
  };
}

export function costOfCluster(view: View, cluster: ClusterId): Cost | undefined {
  return costOf(view, view.counts(nodeShapes, [cluster]));
}

export function costOfAsk(view: View, cluster: ClusterId, ask: Ask): Cost | undefined {
  if (pricingIn(view).isEmpty) return undefined;
  return costOf(view, [
    { item: placedIn(view, cluster, sizeAsk(view, cluster, ask).shape), count: ask.count },
  ]);
}

/** A scheduler asks every cluster for the same nodes, so it seldom says where they would be. */
function placedIn(view: View, cluster: ClusterId, shape: Shape): Shape {
  const { labels, undecided, capacity } = shape;
  const isNamed = (key: string) => labels.has(key) || plainChoices(undecided.get(key) ?? []).length > 0;
  if (isNamed(REGION) || isNamed(ZONE)) return shape;
  const pricing = pricingIn(view);
  const regions = [...view.counts(nodeShapes, [cluster])].flatMap(({ item }) => pricing.regionOf(item) ?? []);
  if (regions.length === 0) return shape;
  return Shape.of({ labels, capacity, undecided: new Map([...undecided, [REGION, regions]]) });
}
