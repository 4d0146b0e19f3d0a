// What is known of each instance type, from the operator's catalogue and from the cluster's nodes.
import { fields, labelsCodec, resourcesCodec } from "../../model/codec.js";
import { INSTANCE_TYPE, type Labels } from "../../model/names.js";
import type { Table, View } from "../../model/records.js";
import { amountOf, largestOf, type Resources } from "../../model/resources.js";
import { ABSENT } from "../../model/selector.js";
import type { Shape } from "../../model/shape.js";
import type { ClusterId } from "../clusters/clusters.js";
import { isDevice } from "./devices.js";
import {
  hasAttachedDevices,
  isAlwaysDescribed,
  isChosenAtLaunch,
  isDeviceLabel,
  isProviderLabel,
  provisionerSetting,
  spellingsOf,
  type Provisioner,
} from "./providers.js";

/** Takes the place of a cluster's id in the records of the operator's catalogue, which applies to all clusters. */
export const CATALOGUE = "*";

const KUBERNETES_TYPE_LABEL = /^(?:(?:beta\.)?kubernetes\.io\/arch|beta\.kubernetes\.io\/instance-type)$/;

const FEW_TYPES = 50;

export interface InstanceType {
  readonly name: string;
  /** The most that any machine of this type has. */
  readonly capacity: Resources;
  /** The least, for each resource in which the type's nodes differ. */
  readonly least?: Resources;
  /** The labels that every machine of this type has. */
  readonly labels: Labels;
}

/** The catalogue and the nodes together. */
export interface KnownType extends InstanceType {
  readonly listed?: InstanceType;
}

export interface StoredType extends InstanceType {
  readonly cluster: ClusterId;
}

export const instanceTypes: Table<StoredType> = {
  kind: "instance-type",
  codec: fields<StoredType>({ capacity: resourcesCodec, least: resourcesCodec, labels: labelsCodec }),
  key: (type) => [type.cluster, type.name],
};

/** Whether a label's value follows from the instance type, like that of `kubernetes.io/arch`. */
export function isSetByType(key: string): boolean {
  return KUBERNETES_TYPE_LABEL.test(key) || isProviderLabel(key);
}

/** The least of a resource that a machine of this type has been seen with. */
export function leastOf({ capacity, least }: InstanceType, resource: string): bigint {
  return least?.get(resource) ?? amountOf(capacity, resource);
}

/** One name for machines of many sizes, such as Oracle's flexible shapes, or "k3s". */
export function isFlexible(type: InstanceType): boolean {
  return leastOf(type, "cpu") < amountOf(type.capacity, "cpu");
}

/** What one machine tells us about its instance type. Undefined if it has no instance-type label. */
export function typeShownBy(shape: Shape): InstanceType | undefined {
  const name = shape.label(INSTANCE_TYPE);
  if (name === undefined) return undefined;
  const labels = [...shape.labels].filter(([key]) => isSetByType(key) && !isChosenAtLaunch(key));
  if (!hasAttachedDevices(name)) return { name, capacity: shape.capacity, labels: new Map(labels) };
  return {
    name,
    capacity: new Map([...shape.capacity].filter(([resource]) => !isDevice(resource))),
    labels: new Map(labels.filter(([key]) => !isDeviceLabel(key))),
  };
}

/** Merges two records of one type: the larger amount of each resource, and `later`'s value where labels differ. */
export function merged(earlier: InstanceType | undefined, later: InstanceType): InstanceType {
  if (!earlier) return later;
  const capacity = largestOf([earlier.capacity, later.capacity]);
  return { name: later.name, capacity, labels: new Map([...earlier.labels, ...later.labels]) };
}

function known(learnt: InstanceType | undefined, listed: InstanceType): KnownType {
  const { name, capacity, labels } = merged(learnt, listed);
  const cpus = learnt && leastOf(learnt, "cpu");
  // The catalogue says which devices a type has. Only nodes can show that its CPUs vary.
  const least = cpus ? new Map([...listed.capacity, ["cpu", cpus]]) : undefined;
  return { name, capacity, labels, least, listed };
}

export function findType(view: View, cluster: ClusterId, name: string): KnownType | undefined {
  const learnt = view.get(instanceTypes, [cluster, name]);
  const listed = view.get(instanceTypes, [CATALOGUE, name]);
  return listed ? known(learnt, listed) : learnt;
}

/** Every type that `findType` would find. For a claim that lists hundreds, one scan is quicker than a look-up each. */
export function typesIn(view: View, cluster: ClusterId): Map<string, KnownType> {
  const types = new Map<string, KnownType>();
  for (const learnt of view.list(instanceTypes, [cluster])) types.set(learnt.name, learnt);
  for (const listed of view.list(instanceTypes, [CATALOGUE]))
    types.set(listed.name, known(types.get(listed.name), listed));
  return types;
}

/** Gives undefined for each type that is unknown. */
export type TypeLookUp = (names: readonly string[]) => (KnownType | undefined)[];

export function typeLookUp(view: View, cluster: ClusterId): TypeLookUp {
  return (names) => {
    const all = names.length > FEW_TYPES ? typesIn(view, cluster) : undefined;
    return names.map((name) => (all ? all.get(name) : findType(view, cluster, name)));
  };
}

/** The instance types that a shape allows. Empty if it does not say. */
export function typeNamesOf(shape: Shape): readonly string[] {
  const decided = shape.label(INSTANCE_TYPE);
  return decided === undefined ? (shape.undecided.get(INSTANCE_TYPE) ?? []) : [decided];
}

/**
 * The value that a machine gets for a label from a type with these labels, which may be ABSENT. Undefined if that is
 * not known. `provisioner` is the one that launches the machine.
 */
export function valueFor(
  labels: Labels | undefined,
  key: string,
  provisioner?: Provisioner,
): string | undefined {
  if (!isSetByType(key)) return labels && (labels.get(key) ?? ABSENT);
  const owner = provisionerSetting(key);
  if (owner && provisioner && owner !== provisioner) return ABSENT;
  if (!labels) return undefined;

  const spellings = provisioner ? spellingsOf(key) : [key];
  const given = spellings.map((each) => labels.get(each)).find((value) => value !== undefined);
  if (given !== undefined || !isProviderLabel(key) || !isAlwaysDescribed(key)) return given;
  // A provider sets all its labels together. So a type that has `karpenter.k8s.aws/instance-cpu` but no
  // `karpenter.k8s.aws/instance-gpu-name` is known to have no such label.
  const prefixes = spellings.map((each) => each.slice(0, each.indexOf("/") + 1));
  const isDescribed = [...labels.keys()].some((each) => prefixes.some((prefix) => each.startsWith(prefix)));
  return isDescribed ? ABSENT : undefined;
}
