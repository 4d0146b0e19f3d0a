// What is known of each instance type, which says what an unlaunched claim may turn out to be.
import { fields, labelsCodec, resourcesCodec } from "../../model/codec.js";
import { equal } from "../../model/equal.js";
import { INSTANCE_TYPE, type Labels } from "../../model/names.js";
import type { Draft, Table, View } from "../../model/records.js";
import { largestOf, type Resources } from "../../model/resources.js";
import { ABSENT } from "../../model/selector.js";
import type { Shape } from "../../model/shape.js";
import type { ClusterId } from "../clusters/clusters.js";

/** Stands for a cluster's id in the records of the operator's catalogue, which speaks for all clusters. */
export const CATALOGUE = "*";

/** The architecture, and the keys under which Karpenter's providers describe a type. */
const SET_BY_TYPE =
  /^(?:(?:beta\.)?kubernetes\.io\/arch|beta\.kubernetes\.io\/instance-type)$|^(?:karpenter\.[\w.-]+|eks\.amazonaws\.com)\/(?:instance|sku)-/;

/** A type that lacks one of these has merely not said. EC2's descriptions do not give the last two. */
const NEVER_ABSENT = /^(?:beta\.)?kubernetes\.io\/|\/instance-(?:network-bandwidth|tenancy)$/;

const FEW_TYPES = 50;

export interface InstanceType {
  readonly name: string;
  /** The most that any machine of this type has. */
  readonly capacity: Resources;
  /** Those that every machine of this type has. */
  readonly labels: Labels;
}

interface Known extends InstanceType {
  readonly cluster: ClusterId;
}

export const instanceTypes: Table<Known> = {
  kind: "instance-type",
  codec: fields<Known>({ capacity: resourcesCodec, labels: labelsCodec }),
  key: (type) => [type.cluster, type.name],
};

export function isSetByType(key: string): boolean {
  return SET_BY_TYPE.test(key);
}

/** What a machine shows of its type, if it names one. */
export function typeShownBy(shape: Shape): InstanceType | undefined {
  const name = shape.label(INSTANCE_TYPE);
  // Each launch chooses its tenancy.
  const labels = new Map(
    [...shape.labels].filter(([key]) => isSetByType(key) && !key.endsWith("/instance-tenancy")),
  );
  return name === undefined ? undefined : { name, capacity: shape.capacity, labels };
}

/** Two accounts of one type. The `later` has the last word on a label. */
export function merged(earlier: InstanceType | undefined, later: InstanceType): InstanceType {
  if (!earlier) return later;
  const capacity = largestOf([earlier.capacity, later.capacity]);
  return { name: later.name, capacity, labels: new Map([...earlier.labels, ...later.labels]) };
}

/** Says whether it was news. */
export function learnType(draft: Draft, cluster: ClusterId, shape: Shape): boolean {
  const shown = typeShownBy(shape);
  if (!shown) return false;
  const known = draft.get(instanceTypes, [cluster, shown.name]);
  const learnt = { ...merged(known, shown), cluster };
  draft.put(instanceTypes, learnt);
  return !equal(known, learnt);
}

/** By the catalogue and by what the cluster's machines have shown. */
export function typeCalled(view: View, cluster: ClusterId, name: string): InstanceType | undefined {
  const [shown, listed] = [
    view.get(instanceTypes, [cluster, name]),
    view.get(instanceTypes, [CATALOGUE, name]),
  ];
  return listed ? merged(shown, listed) : shown;
}

/** All that `typeCalled` knows. For the hundreds that a claim lists, one walk is quicker than a look-up for each. */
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
  // A provider gives all its labels at once, so a type that has any of them lacks the rest for good.
  const prefix = key.slice(0, key.indexOf("/") + 1);
  const isDescribed = !NEVER_ABSENT.test(key) && [...labels.keys()].some((each) => each.startsWith(prefix));
  return isDescribed ? ABSENT : undefined;
}

/** The types that a shape may have, with undefined for each that is not known. None if it does not say. */
export function typesOf(view: View, cluster: ClusterId, shape: Shape): (InstanceType | undefined)[] {
  const decided = shape.label(INSTANCE_TYPE);
  const names = decided === undefined ? (shape.undecided.get(INSTANCE_TYPE) ?? []) : [decided];
  const known = names.length > FEW_TYPES ? typesIn(view, cluster) : undefined;
  return names.map((name) => (known ? known.get(name) : typeCalled(view, cluster, name)));
}

/** The labels that may come with one of these types, as undecided ones. */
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
