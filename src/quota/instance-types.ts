// The sizes that a cluster's machines have shown, which say how large an unlaunched claim may turn out.
import { fields, resourcesCodec } from "../model/codec.js";
import { equal } from "../model/equal.js";
import { INSTANCE_TYPE } from "../model/names.js";
import type { Draft, Table, View } from "../model/records.js";
import { largestOf, type Resources } from "../model/resources.js";
import type { Shape } from "../model/shape.js";
import type { ClusterId } from "./clusters.js";

interface InstanceType {
  readonly cluster: ClusterId;
  readonly name: string;
  /** The most that any machine of this type has reported. */
  readonly capacity: Resources;
}

export const instanceTypes: Table<InstanceType> = {
  kind: "instance-type",
  codec: fields<InstanceType>({ capacity: resourcesCodec }),
  key: (type) => [type.cluster, type.name],
};

/** Says whether it was news. */
export function learnSize(draft: Draft, cluster: ClusterId, shape: Shape): boolean {
  const name = shape.label(INSTANCE_TYPE);
  if (name === undefined) return false;
  const known = draft.get(instanceTypes, [cluster, name])?.capacity;
  const capacity = largestOf(known ? [known, shape.capacity] : [shape.capacity]);
  draft.put(instanceTypes, { cluster, name, capacity });
  return !equal(known, capacity);
}

/** The known sizes of the types that a shape may have, and whether those are all of them. */
export function sizesOf(
  view: View,
  cluster: ClusterId,
  shape: Shape,
): { sizes: Resources[]; complete: boolean } {
  const decided = shape.label(INSTANCE_TYPE);
  const names = decided === undefined ? (shape.undecided.get(INSTANCE_TYPE) ?? []) : [decided];
  const sizes = names.flatMap((name) => view.get(instanceTypes, [cluster, name])?.capacity ?? []);
  return { sizes, complete: names.length > 0 && sizes.length === names.length };
}
