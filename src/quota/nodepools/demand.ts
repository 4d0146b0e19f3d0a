// Turns a pod that Karpenter could not place into a denial. A NodePool at its limits creates no claim for us to refuse.
import { larger, smaller } from "../../model/quantity.js";
import type { Resources } from "../../model/resources.js";
import { Shape } from "../../model/shape.js";
import type { Option } from "../nodeclaims/choices.js";
import type { ClusterId } from "../clusters/clusters.js";
import { shortfallOn } from "../decision/decision.js";
import type { Denial } from "../decision/denials.js";
import { amountIn, type NodePool, type PoolRoom, type ResourceRoom } from "./room.js";

/** A pod for which Karpenter found no machine in a pool. */
export interface Demand {
  readonly pool: string;
  /** Empty if Karpenter did not say. */
  readonly requests: Resources;
  readonly time: number;
}

/** Undefined if the quotas are not the cause: they leave room for a type that fits the pod, or no type fits it. */
export function denialOf(
  cluster: ClusterId,
  { name, template }: NodePool,
  { types, resources, purse }: PoolRoom,
  { requests, time }: Demand,
): Denial | undefined {
  const fitting = types.filter((type) =>
    resources.every(
      ({ resource }) => (amountIn(type, resource) ?? Infinity) >= (requests.get(resource) ?? 0n),
    ),
  );
  const exceeds = (type: Option, { resource, room }: ResourceRoom) => (amountIn(type, resource) ?? 0n) > room;
  if (fitting.length === 0 || !fitting.every((type) => resources.some((each) => exceeds(type, each))))
    return undefined;

  const shortfalls = resources.flatMap((each) => {
    const sizes = fitting
      .filter((type) => exceeds(type, each))
      .map((type) => amountIn(type, each.resource) ?? 0n);
    if (sizes.length === 0) return [];
    return each.lines.map((line) => shortfallOn(line, larger(line.left, 0n), sizes.reduce(smaller)));
  });
  const prices = fitting
    .flatMap((type) => purse?.priceOf(type) ?? [])
    .filter((price) => price > (purse?.left ?? 0n));
  for (const line of prices.length > 0 ? (purse?.lines ?? []) : [])
    shortfalls.push(shortfallOn(line, larger(line.left, 0n), prices.reduce(smaller)));
  const { labels, undecided } = template.shape;
  const ask = {
    shape: Shape.of({ labels, undecided, capacity: requests }),
    count: 1,
    minCount: 1,
    replaces: [],
  };
  return { cluster, autoscaler: "karpenter", group: name, asks: [ask], shortfalls, dryRun: false, time };
}
