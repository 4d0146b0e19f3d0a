// What a machine counts as, given what its parts say and the slot that it filled.
import type { Problem } from "../../model/problem.js";
import type { Quantity } from "../../model/quantity.js";
import type { View } from "../../model/records.js";
import { largestOf } from "../../model/resources.js";
import { Shape } from "../../model/shape.js";
import type { ClusterId } from "../clusters/clusters.js";
import { labelsFrom, typesOf } from "./instance-types.js";
import type { Fill, Part } from "./nodes.js";

/** What the parts alone say. */
export interface OwnShape {
  readonly shape: Shape;
  /** Reported by the machine, the largest that its types allow, or no more than a lower bound. */
  readonly size: "reported" | "largest" | "unknown";
}

export function ownShape(view: View, cluster: ClusterId, parts: readonly Part[]): OwnShape {
  const shape = parts.map((part) => part.shape).reduce(overlay);
  const hasClaim = parts.some(({ kind }) => kind === "NodeClaim");
  if (!hasClaim && parts.some((part) => part.sized)) return { shape, size: "reported" };
  const types = typesOf(view, cluster, shape);
  const sizes = types.flatMap((type) => type?.capacity ?? []);
  if (parts.some((part) => part.sized)) {
    // A launched claim's capacity is an estimate, and with kwok only its pods' requests, so its type is the floor.
    const reported = parts
      .filter((part) => part.sized && part.kind !== "NodeClaim")
      .map((part) => part.shape);
    const { capacity } = [...reported, atLeast(shape, sizes)].reduce(overlay);
    return {
      shape: Shape.of({ labels: shape.allLabels(), undecided: shape.undecided, capacity }),
      size: "reported",
    };
  }
  // A claim gets its type's labels only at launch, and must count under them before.
  const coming = hasClaim ? labelsFrom(types) : undefined;
  return {
    shape: atLeast(overlay(shape, Shape.of({ undecided: coming })), sizes),
    size: types.length > 0 && sizes.length === types.length ? "largest" : "unknown",
  };
}

export function countedShape(own: OwnShape, fill: Fill | undefined): { shape: Shape; problems: Problem[] } {
  const slot = fill?.standIn?.shape;
  const known = own.size !== "unknown" || (slot !== undefined && slot.capacity.size > 0);
  const problems = known ? [] : [SIZE_UNKNOWN];
  if (!slot) return { shape: own.shape, problems };
  // A slot's hostname is a template's, and says nothing of the machine.
  const { labels, capacity, undecided } = slot;
  // Admission has worked out more of what a claim's requirements rule out than its projection shows.
  const unspoken = [...own.shape.undecided].filter(([key]) => !labels.has(key) && !undecided.has(key));
  const top = fill.admitted
    ? Shape.of({ labels: own.shape.allLabels(), capacity: own.shape.capacity, undecided: new Map(unspoken) })
    : own.shape;
  const shape = overlay(top, Shape.of({ labels, capacity, undecided }));
  return { shape: own.size === "reported" ? shape : atLeast(shape, [capacity]), problems };
}

const SIZE_UNKNOWN: Problem = {
  reason: "SizeUnknown",
  message: "it has reported no capacity yet, and may turn out larger than it counts for now",
};

/** `top`, with `under` speaking for the labels and resources that it has not reported yet. */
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
