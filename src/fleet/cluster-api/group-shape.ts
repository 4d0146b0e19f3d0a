// The evidence about a group's next machine: what the group declares, and what its nodes are like.
import { fields, listOf, shapeCodec, type Codec } from "../../model/codec.js";
import { CAPACITY_TYPE, INSTANCE_TYPE, REGION, RESERVATION, SET_AT_LAUNCH, ZONE } from "../../model/names.js";
import type { Tally, View } from "../../model/records.js";
import { largestOf } from "../../model/resources.js";
import { Shape } from "../../model/shape.js";
import type { ClusterId } from "../../quota/clusters/clusters.js";
import { shownBy } from "../../quota/counting/evidence.js";
import { nodes, type Node } from "../../quota/counting/nodes.js";
import { anyOf, overlay } from "../../quota/counting/shapes.js";
import { hubObject } from "../hub-objects.js";
import type { ObservedGroup } from "../observed.js";

/** What a group's nodes are like. It is kept after the last has gone, for a group that is scaled to zero. */
export interface Sample {
  readonly template: string;
  /** One for each instance type. */
  readonly shapes: readonly Shape[];
}

/** Format 1 kept the shape of one node. */
const storedSample = fields<{ template: string; shapes?: readonly Shape[]; shape?: Shape }>({
  shapes: listOf(shapeCodec),
  shape: shapeCodec,
});

export const sampleCodec: Codec<Sample> = {
  encode: (sample) => storedSample.encode(sample),
  decode(json) {
    const { template, shape, shapes = shape ? [shape] : [] } = storedSample.decode(json);
    return { template, shapes };
  },
};

export function declaredShape(view: View, group: ObservedGroup): Shape {
  const parent = hubObject(view, "MachineDeployment", group.namespace, group.owners.MachineDeployment);
  const template = hubObject(view, "Template", group.namespace, group.template);
  // In a rollout, the parent's annotations are about its newest set only.
  const inherited = parent?.template === group.template ? parent.declared : undefined;
  const shapes = [group.declared, inherited, template?.shape].filter((each) => each !== undefined);
  return shapes.reduce(overlay).withCapacity(largestOf(shapes.map(({ capacity }) => capacity)));
}

/** The machines of one lineage are made alike: they have the same template, and the same deployment if they have one. */
export function lineageOf({ kind, namespace, name, owners, template }: ObservedGroup): string {
  const top = owners.MachineDeployment ? ["MachineDeployment", owners.MachineDeployment] : [kind, name];
  return [namespace, ...top, template].join("/");
}

/** The different things that the nodes of a lineage show. */
export const siblingSightings: Tally<Node, Shape> = {
  table: nodes,
  counts(node) {
    const lineage = node.parts.find((part) => part.lineage)?.lineage;
    const shown = lineage === undefined ? undefined : (shownBy(node) ?? expectedOf(node));
    if (lineage === undefined || !shown) return [];
    // The cloud's labels come after the Node has registered, so only a node that has started shows that there are none.
    const item = node.parts[0]?.startingUntil
      ? overlay(shown, anyValueOf([INSTANCE_TYPE, REGION, ZONE]))
      : shown;
    return [{ key: [node.cluster, lineage, item.key], item: item.withoutHostname(), count: 1 }];
  },
};

/** A node that has more to report shows what it counts as, or a group with no other would have no size at all. */
function expectedOf({ parts: [node], shape }: Node): Shape | undefined {
  return node?.kind === "Node" && node.sized ? node.shape.withCapacity(shape.capacity) : undefined;
}

export function sampleOf(
  view: View,
  cluster: ClusterId | undefined,
  group: ObservedGroup,
  earlier: Sample | undefined,
): Sample | undefined {
  const counts = cluster === undefined ? [] : view.counts(siblingSightings, [cluster, lineageOf(group)]);
  const seen = Array.from(counts, ({ item }) => item);
  const kept = earlier?.template === group.template ? earlier : undefined;
  if (seen.length === 0) return kept;
  const before = anyOf(kept?.shapes ?? []);

  const types = [...new Set(seen.map((shape) => shape.label(INSTANCE_TYPE)))].sort();
  const shapes = types.map((type) => {
    const { labels, undecided, capacity } = anyOf(
      seen.filter((each) => each.label(INSTANCE_TYPE) === type),
    ) as Shape;
    // A label in which two nodes differ, or that has changed since, may have any value on the next.
    const keys = [...labels.keys(), ...(before?.labels.keys() ?? []), ...(before?.undecided.keys() ?? [])];
    const changed = keys.filter(
      (key) =>
        before &&
        !SET_AT_LAUNCH.includes(key) &&
        (!labels.has(key) || before.labels.get(key) !== labels.get(key)),
    );
    return overlay(anyValueOf([...undecided.keys(), ...changed]), Shape.of({ labels, capacity }));
  });
  return { template: group.template, shapes };
}

/** With no node to go by, the labels that a launch sets stay undecided, so a machine counts under any quota on them. */
const NO_SIBLINGS = [anyValueOf(SET_AT_LAUNCH)];

/** What the next machine may be like. A `pinned` group has one failure domain, so its nodes share a zone. */
export function siblingsOf(sample: Sample | undefined, pinned: boolean): readonly Shape[] {
  const varying = pinned ? [CAPACITY_TYPE] : [CAPACITY_TYPE, ZONE];
  const likeIt = (shape: Shape) =>
    overlay(
      anyValueOf(varying.filter((key) => shape.labels.has(key))),
      shape.withLabels((key) => key !== RESERVATION),
    );
  return sample?.shapes.map(likeIt) ?? NO_SIBLINGS;
}

function anyValueOf(keys: readonly string[]): Shape {
  return Shape.of({ undecided: new Map(keys.map((key) => [key, []])) });
}
