// Works out the labels and capacity that a machine counts as, from its objects and from the slot that it filled.
import type { Problem } from "../../model/problem.js";
import type { Quantity } from "../../model/quantity.js";
import type { View } from "../../model/records.js";
import { largestOf } from "../../model/resources.js";
import { Shape } from "../../model/shape.js";
import type { ClusterId } from "../clusters/clusters.js";
import { labelsFrom, typesOf } from "./instance-types.js";
import type { Fill, Part } from "./nodes.js";

/** A machine's shape going by its Node, NodeClaim and Machine alone, without the slot that it filled. */
export interface OwnShape {
  readonly shape: Shape;
  /**
   * Where the capacity comes from: the machine's own report, or the largest of its possible instance types. If
   * "unknown", the capacity is only a lower bound.
   */
  readonly size: "reported" | "largest" | "unknown";
}

export function ownShape(view: View, cluster: ClusterId, parts: readonly Part[]): OwnShape {
  const shape = parts.map((part) => part.shape).reduce(overlay);
  const hasClaim = parts.some(({ kind }) => kind === "NodeClaim");
  if (!hasClaim && parts.some((part) => part.sized)) return { shape, size: "reported" };
  const types = typesOf(view, cluster, shape);
  const sizes = types.flatMap((type) => type?.capacity ?? []);
  if (parts.some((part) => part.sized)) {
    // A launched NodeClaim's capacity is only an estimate (kwok reports just the pods' requests). So until the Node
    // reports, the machine counts as at least the size of its instance type.
    const reported = parts
      .filter((part) => part.sized && part.kind !== "NodeClaim")
      .map((part) => part.shape);
    const { capacity } = [...reported, atLeast(shape, sizes)].reduce(overlay);
    return {
      shape: Shape.of({ labels: shape.allLabels(), undecided: shape.undecided, capacity }),
      size: "reported",
    };
  }
  // A NodeClaim gets labels such as `kubernetes.io/arch` only at launch, but quotas that select by them must count
  // it now.
  const coming = hasClaim ? labelsFrom(types) : undefined;
  return {
    shape: atLeast(overlay(shape, Shape.of({ undecided: coming })), sizes),
    size: types.length > 0 && sizes.length === types.length ? "largest" : "unknown",
  };
}

/** The shape that quotas count: the machine's own, with its slot supplying what it has not reported yet. */
export function countedShape(own: OwnShape, fill: Fill | undefined): { shape: Shape; problems: Problem[] } {
  const slot = fill?.standIn?.shape;
  const known = own.size !== "unknown" || (slot !== undefined && slot.capacity.size > 0);
  const problems = known ? [] : [SIZE_UNKNOWN];
  if (!slot) return { shape: own.shape, problems };
  // The slot's hostname is left out: it comes from a node template, and is not this machine's.
  const { labels, capacity, undecided } = slot;
  // For an admitted claim, the slot knows better which values a label can still get. With `zone NotIn [a]`, the
  // stored claim's shape says only "any zone", while the slot says "any but a". So the slot's entry wins.
  const notInSlot = [...own.shape.undecided].filter(([key]) => !labels.has(key) && !undecided.has(key));
  const top = fill.admitted
    ? Shape.of({ labels: own.shape.allLabels(), capacity: own.shape.capacity, undecided: new Map(notInSlot) })
    : own.shape;
  const shape = overlay(top, Shape.of({ labels, capacity, undecided }));
  return { shape: own.size === "reported" ? shape : atLeast(shape, [capacity]), problems };
}

const SIZE_UNKNOWN: Problem = {
  reason: "SizeUnknown",
  message: "it has reported no capacity yet, and may turn out larger than it counts for now",
};

/** Returns `top`, with the labels and resources that it lacks taken from `under`. */
export function overlay(top: Shape, under: Shape): Shape {
  const labels = new Map(top.allLabels());
  for (const [key, value] of under.allLabels()) {
    if (!labels.has(key) && !top.undecided.has(key)) labels.set(key, value);
  }
  const undecided = new Map([...under.undecided, ...top.undecided]);
  const capacity = new Map<string, Quantity>(under.capacity);
  for (const [resource, amount] of top.capacity) {
    // A device plug-in reports zero before it reports its devices.
    if (amount > 0n || !capacity.has(resource)) capacity.set(resource, amount);
  }
  return Shape.of({ labels, capacity, undecided });
}

function atLeast(shape: Shape, sizes: readonly Shape["capacity"][]): Shape {
  const capacity = largestOf([shape.capacity, ...sizes]);
  return Shape.of({ labels: shape.allLabels(), undecided: shape.undecided, capacity });
}
