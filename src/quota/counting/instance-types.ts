// The size and labels of each instance type, which tell us what a NodeClaim may become before it has launched.
import { fields, labelsCodec, resourcesCodec } from "../../model/codec.js";
import { equal } from "../../model/equal.js";
import { INSTANCE_TYPE, type Labels } from "../../model/names.js";
import type { Draft, Table, View } from "../../model/records.js";
import { largestOf, type Resources } from "../../model/resources.js";
import { ABSENT } from "../../model/selector.js";
import type { Shape } from "../../model/shape.js";
import type { ClusterId } from "../clusters/clusters.js";

/** Takes the place of a cluster's id in the records of the operator's catalogue, which applies to all clusters. */
export const CATALOGUE = "*";

/**
 * Label keys whose value follows from the instance type, such as `kubernetes.io/arch` or
 * `karpenter.k8s.aws/instance-cpu`.
 */
const SET_BY_TYPE =
  /^(?:(?:beta\.)?kubernetes\.io\/arch|beta\.kubernetes\.io\/instance-type)$|^(?:karpenter\.[\w.-]+|eks\.amazonaws\.com)\/(?:instance|sku)-/;

/**
 * If a type's record lacks one of these labels, its machines may still have it. For example, EC2's descriptions of
 * types give neither the network bandwidth nor the tenancy.
 */
const NEVER_ABSENT = /^(?:beta\.)?kubernetes\.io\/|\/instance-(?:network-bandwidth|tenancy)$/;

const FEW_TYPES = 50;

export interface InstanceType {
  readonly name: string;
  /** The most that any machine of this type has. */
  readonly capacity: Resources;
  /** The labels that every machine of this type has. */
  readonly labels: Labels;
}

interface StoredType extends InstanceType {
  readonly cluster: ClusterId;
}

export const instanceTypes: Table<StoredType> = {
  kind: "instance-type",
  codec: fields<StoredType>({ capacity: resourcesCodec, labels: labelsCodec }),
  key: (type) => [type.cluster, type.name],
};

export function isSetByType(key: string): boolean {
  return SET_BY_TYPE.test(key);
}

/** What one machine tells us about its instance type. Undefined if it has no instance-type label. */
export function typeShownBy(shape: Shape): InstanceType | undefined {
  const name = shape.label(INSTANCE_TYPE);
  // Tenancy is chosen at each launch, so one machine's says nothing about the type.
  const labels = new Map(
    [...shape.labels].filter(([key]) => isSetByType(key) && !key.endsWith("/instance-tenancy")),
  );
  return name === undefined ? undefined : { name, capacity: shape.capacity, labels };
}

/** Merges two records of one type: the larger amount of each resource, and `later`'s value where labels differ. */
export function merged(earlier: InstanceType | undefined, later: InstanceType): InstanceType {
  if (!earlier) return later;
  const capacity = largestOf([earlier.capacity, later.capacity]);
  return { name: later.name, capacity, labels: new Map([...earlier.labels, ...later.labels]) };
}

/** Records what a machine tells us about its instance type. Returns whether that changed the type's record. */
export function learnType(draft: Draft, cluster: ClusterId, shape: Shape): boolean {
  const shown = typeShownBy(shape);
  if (!shown) return false;
  const known = draft.get(instanceTypes, [cluster, shown.name]);
  const learnt = { ...merged(known, shown), cluster };
  draft.put(instanceTypes, learnt);
  return !equal(known, learnt);
}

/** Looks a type up both in the catalogue and among those learnt from the cluster's machines, and merges the two. */
export function findType(view: View, cluster: ClusterId, name: string): InstanceType | undefined {
  const [shown, listed] = [
    view.get(instanceTypes, [cluster, name]),
    view.get(instanceTypes, [CATALOGUE, name]),
  ];
  return listed ? merged(shown, listed) : shown;
}

/**
 * Every type that `findType` would find. A claim can list hundreds, and then one scan is quicker than a look-up for
 * each.
 */
export function typesIn(view: View, cluster: ClusterId): Map<string, InstanceType> {
  const types = new Map<string, InstanceType>();
  for (const id of [cluster, CATALOGUE])
    for (const type of view.list(instanceTypes, [id]))
      types.set(type.name, merged(types.get(type.name), type));
  return types;
}

/** The value that a type with these labels has for a key, which may be ABSENT. Undefined if that is not known. */
export function valueFor(labels: Labels | undefined, key: string): string | undefined {
  const given = labels?.get(key);
  if (given !== undefined || !labels) return given;
  if (!isSetByType(key)) return ABSENT;
  // A provider sets all its labels together. So a type that has `karpenter.k8s.aws/instance-cpu` but no
  // `karpenter.k8s.aws/instance-gpu-name` is known to have no such label.
  const prefix = key.slice(0, key.indexOf("/") + 1);
  const isDescribed = !NEVER_ABSENT.test(key) && [...labels.keys()].some((each) => each.startsWith(prefix));
  return isDescribed ? ABSENT : undefined;
}

/** The instance types that a shape allows, with undefined for each unknown one. Empty if the shape names none. */
export function typesOf(view: View, cluster: ClusterId, shape: Shape): (InstanceType | undefined)[] {
  const decided = shape.label(INSTANCE_TYPE);
  const names = decided === undefined ? (shape.undecided.get(INSTANCE_TYPE) ?? []) : [decided];
  const known = names.length > FEW_TYPES ? typesIn(view, cluster) : undefined;
  return names.map((name) => (known ? known.get(name) : findType(view, cluster, name)));
}

/** For each label that any of these types has, the values that it may get at launch. An empty list means any value. */
export function labelsFrom(types: readonly (InstanceType | undefined)[]): Map<string, string[]> {
  const keys = new Set<string>();
  for (const type of types) for (const key of type?.labels.keys() ?? []) keys.add(key);
  return new Map(
    Array.from(keys, (key) => {
      const values = types.map((type) => valueFor(type?.labels, key));
      return [key, values.every((value) => value !== undefined) ? values : []];
    }),
  );
}
