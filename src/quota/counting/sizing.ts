// Works out what a machine counts as, from all the evidence. Asks, NodeClaims, Cluster API groups, Cluster
// Autoscaler's templates and Nodes all get their size here. docs/counting.md has the same rules as a table.
import { merge } from "../../model/merge.js";
import { CAPACITY_TYPE, INSTANCE_TYPE, SET_AT_LAUNCH } from "../../model/names.js";
import { amountOf, largestOf, type Resources } from "../../model/resources.js";
import { ABSENT } from "../../model/selector.js";
import { Shape } from "../../model/shape.js";
import { hardwareOf, isDevice, reportOf, type Published } from "./devices.js";
import {
  isFlexible,
  isSetByType,
  leastOf,
  typeNamesOf,
  valueFor,
  type KnownType,
  type TypeLookUp,
} from "./instance-types.js";
import {
  hasAttachedDevices,
  isProviderLabel,
  provisionerOf,
  spellingsOf,
  typeLabelsOf,
} from "./providers.js";
import { anyOf, overlay } from "./shapes.js";

export interface Evidence {
  readonly node?: {
    readonly shape: Shape;
    /** False if its capacity is missing, or only a placeholder. */
    readonly reported: boolean;
    /** It is new enough that labels and devices may still arrive. */
    readonly starting: boolean;
    readonly published?: Published;
  };
  /** Its capacity is its pods' requests before the launch, and an estimate afterwards. */
  readonly claim?: { readonly shape: Shape; readonly launched: boolean };
  /** What admission reserved for that very claim. */
  readonly admitted?: Shape;
  /** What a caller says that the machine will be. */
  readonly ask?: Shape;
  /** What its Cluster API group declares. */
  readonly template?: Shape;
  /** Its group's nodes, one shape for each instance type. */
  readonly siblings?: readonly Shape[];
  /** Every slot that may have been reserved for it. */
  readonly slots?: readonly Shape[];
}

export interface Size {
  readonly shape: Shape;
  /**
   * "exact" once the machine exists and its CPUs are known. Before that "at most", or "unknown" if the capacity is
   * only a lower bound.
   */
  readonly certainty: "exact" | "at most" | "unknown";
}

const NOTHING = Shape.of({});

export function sizeOf(all: Evidence, lookUp: TypeLookUp): Size {
  const evidence = withoutOtherTypes(all, lookUp);
  const { node, claim, ask, template, slots = [] } = evidence;
  const own = stack(node?.shape, ...claimLabels(evidence), ask, template);
  const borrowed = stack(anyOf(slots), siblingLabels(evidence));
  const types = lookUp(typeNamesOf(stack(own, borrowed)));
  const labels = stack(own, typeLabels(evidence, own, types), borrowed);

  const isBounded =
    (types.length > 0 && types.every(Boolean)) || foretold(evidence).some(({ size }) => size > 0);
  return {
    shape: labels.withCapacity(capacityOf(evidence, types)),
    certainty: node?.reported || claim?.launched ? "exact" : isBounded ? "at most" : "unknown",
  };
}

/** What its Node has reported, and for every other resource the most that any evidence gives. */
export function capacityOf(evidence: Evidence, types: readonly (KnownType | undefined)[]): Resources {
  const { node, claim } = evidence;
  const expected = largestOf([
    ...foretold(evidence),
    ...[claim?.shape, node?.reported ? undefined : node?.shape].flatMap((atLeast) => atLeast?.capacity ?? []),
    ...types.flatMap((type) => (type ? typeCapacity(evidence, type) : [])),
  ]);
  if (!node) return expected;
  // A device plug-in reports zero before it reports its devices, so a zero is no report.
  const reported = [...(node.reported ? reportOf(node) : [])].filter(
    ([name, amount]) => amount > 0n || !expected.has(name),
  );
  const capacity = new Map([...expected, ...reported]);
  return node.published ? largestOf([capacity, node.published.capacity]) : capacity;
}

/** The sizes that somebody gave for it beforehand. */
function foretold({ admitted, ask, template, siblings = [], slots = [] }: Evidence): Resources[] {
  const others = [admitted, template, ...siblings, ...slots].flatMap((each) => each?.capacity ?? []);
  return ask ? [hardwareOf(ask), ...others] : others;
}

/** Lays shapes over each other. The first that says anything about a label decides it. */
function stack(...shapes: (Shape | undefined)[]): Shape {
  const [top = NOTHING, ...under] = shapes.filter((each) => each !== undefined);
  return under.filter(({ labels, undecided }) => labels.size + undecided.size > 0).reduce(overlay, top);
}

/** Once the machine's own type is known, drops what the other evidence says of machines of other types. */
function withoutOtherTypes(evidence: Evidence, lookUp: TypeLookUp): Evidence {
  const { node, claim, admitted, template, siblings = [], slots = [] } = evidence;
  const name = node?.shape.label(INSTANCE_TYPE) ?? claim?.shape.label(INSTANCE_TYPE);
  const stillStarting = !node || node.starting ? siblings : [];
  if (name === undefined) return merge(evidence, { siblings: stillStarting });

  // Evidence that covers several types can go only when the type's own size takes its place. Otherwise a GPU node
  // whose driver has yet to start would count no GPUs.
  const [type] = lookUp([name]);
  const hasSize = type !== undefined && !isFlexible(type) && !hasAttachedDevices(name);
  const relevant = (shape: Shape): Shape => {
    const theirs = shape.label(INSTANCE_TYPE);
    const isOther = theirs === undefined ? hasSize && shape.undecided.has(INSTANCE_TYPE) : theirs !== name;
    return isOther ? shape.withLabels((key) => !isSetByType(key)).withCapacity(NOTHING.capacity) : shape;
  };
  return merge(evidence, {
    admitted: admitted && relevant(admitted),
    template: template && relevant(template),
    siblings: stillStarting.map(relevant),
    slots: slots.map(relevant),
  });
}

/**
 * Until the launch, the admitted slot knows better than the claim which values a label can still get. With
 * `zone NotIn [a]`, the claim's shape says only "any zone", while the slot says "any but a".
 */
function claimLabels({ claim, admitted }: Evidence): (Shape | undefined)[] {
  if (!claim || claim.launched) return [claim?.shape];
  return [claim.shape.withLabels((key) => !claim.shape.undecided.has(key)), admitted, claim.shape];
}

/** A Node registers with its own labels. Of a sibling's, it can still get only those that the cloud adds. */
function siblingLabels({ node, siblings = [] }: Evidence): Shape | undefined {
  const labels = anyOf(siblings);
  return node ? labels?.withLabels((key) => SET_AT_LAUNCH.includes(key) && key !== CAPACITY_TYPE) : labels;
}

/** The labels that the machine gets, or may get, from whichever of these types it is. */
function typeLabels({ node, claim }: Evidence, own: Shape, types: readonly (KnownType | undefined)[]): Shape {
  const isLaunched = claim ? claim.launched : node !== undefined;
  const provisioner = provisionerOf(own);
  const labelsOf = (type: KnownType | undefined) => (node?.starting === false ? type?.listed : type)?.labels;

  const keys = new Set(provisioner && typeLabelsOf(provisioner));
  for (const type of types) for (const key of labelsOf(type)?.keys() ?? []) keys.add(key);
  if (!claim) for (const key of [...keys].flatMap(spellingsOf)) keys.add(key);

  const labels = new Map<string, string>();
  const undecided = new Map<string, string[]>();
  for (const key of keys) {
    // A provider sets its labels at the launch, if at all. Without a claim we cannot tell which provider that is.
    if (isProviderLabel(key) && isLaunched) continue;
    const found = types.map((type) =>
      claim ? valueFor(labelsOf(type), key, provisioner) : anySpelling(labelsOf(type), key),
    );
    const values = new Set(isProviderLabel(key) && !claim ? [...found, ABSENT] : found);
    const [only] = values.size === 1 ? values : [];
    if (only === undefined) undecided.set(key, values.has(undefined) ? [] : ([...values] as string[]));
    else if (only !== ABSENT) labels.set(key, only);
  }
  return Shape.of({ labels, undecided });
}

function anySpelling(labels: KnownType["labels"] | undefined, key: string): string | undefined {
  return valueFor(labels, spellingsOf(key).find((each) => labels?.has(each)) ?? key);
}

/** What a machine counts on the word of an instance type that it is, or may be. */
function typeCapacity({ node, claim, ask }: Evidence, type: KnownType): Resources {
  if (node?.reported) {
    // Other nodes of its type speak for it only while it starts, and only if they are its size.
    const isAlike = node.starting && node.shape.cost("cpu") === amountOf(type.capacity, "cpu");
    return (isAlike ? type : (type.listed ?? NOTHING)).capacity;
  }
  const stated = ask ?? (claim?.launched && isFlexible(type) ? claim.shape : undefined);
  if (!stated) return type.capacity;
  // The type fills in what is left out. A type of fixed size also sets the fewest CPUs and devices that can be true.
  return new Map(
    Array.from(type.capacity, ([resource, most]) => {
      if (!stated.capacity.has(resource)) return [resource, most];
      const isFixed = !isFlexible(type) && (resource === "cpu" || isDevice(resource));
      return [resource, isFixed ? leastOf(type, resource) : 0n];
    }),
  );
}
