// What a group's next node will be like, from what the autoscaler or its provider shows of it.
import { create, fromBinary } from "@bufbuild/protobuf";
import { NodeSchema } from "../../gen/autoscaler/node_pb.js";
import { NodeShapeSchema, type NodeShape } from "../../gen/quorate/v1/node_pb.js";
import {
  checkLabelValue,
  checkQualifiedName,
  HOSTNAME,
  HOURLY_COST,
  SET_AT_LAUNCH,
} from "../../model/names.js";
import { parseQuantity } from "../../model/quantity.js";
import { NODES } from "../../model/resources.js";

type Entry = readonly [key: string, value: string];

/** From an encoded Node. Without one it is a node of no known size, which only limits on `nodes` stop. */
export function shapeOfTemplate(
  bytes: Uint8Array = new Uint8Array(),
  isUndecided: (key: string) => boolean = () => false,
): NodeShape {
  const { metadata, status } = fromBinary(NodeSchema, bytes);
  const capacity = Object.entries(status?.capacity ?? {}).map(([name, { text }]): Entry => [name, text]);
  const labels = Object.entries(metadata?.labels ?? {});
  const undecided = labels.map(([key]) => key).filter((key) => isUndecided(key) && !checkQualifiedName(key));
  return shapeOf(
    labels.filter(([key]) => !isUndecided(key)),
    capacity,
    undecided,
  );
}

/** For a node of any one of these groups. A label that they all have is one of their values. */
export function shapeOfAny(groups: readonly NodeShape[]): NodeShape {
  const { labels, capacity, undecidedLabels } = shapeOfSiblings(groups);
  const keys = [...undecidedLabels, ...groups.flatMap((each) => each.undecidedLabels)].map(({ key }) => key);
  const undecided = Array.from(new Set(keys), (key) => {
    const values = groups.flatMap((each) =>
      Object.hasOwn(each.labels, key) ? (each.labels[key] ?? []) : [],
    );
    return { key, values: values.length === groups.length ? [...new Set(values)] : [] };
  });
  return create(NodeShapeSchema, { labels, capacity, undecidedLabels: undecided });
}

/** From the nodes that a group has: the labels that all share, and the most of each resource. */
export function shapeOfSiblings(siblings: readonly NodeShape[]): NodeShape {
  const labels = [...new Map(siblings.flatMap((each) => Object.entries(each.labels)))];
  const shared = labels.filter(([key, value]) => siblings.every((each) => each.labels[key] === value));
  const ascending = siblings
    .flatMap((each) => Object.entries(each.capacity))
    .sort(([, a], [, b]) => Number(amountIn(a) - amountIn(b)));
  return shapeOf(
    shared,
    ascending,
    labels.map(([key]) => key),
  );
}

/**
 * Providers make templates up, and no API server checks them. What the service would refuse is left
 * out, so that one odd entry does not lift every limit. A template's hostname is never the node's.
 */
function shapeOf(labels: readonly Entry[], capacity: readonly Entry[], expected: string[] = []): NodeShape {
  const named = labels.filter(([key]) => !checkQualifiedName(key));
  const known = new Map(named.filter(([key, value]) => key !== HOSTNAME && !checkLabelValue(value)));
  const keys = new Set([HOSTNAME, ...SET_AT_LAUNCH, ...expected, ...named.map(([key]) => key)]);
  return create(NodeShapeSchema, {
    labels: Object.fromEntries(known),
    undecidedLabels: [...keys].filter((key) => !known.has(key)).map((key) => ({ key })),
    capacity: Object.fromEntries(
      capacity.filter(
        ([name, text]) =>
          name !== NODES && name !== HOURLY_COST && !checkQualifiedName(name) && amountIn(text) > 0n,
      ),
    ),
  });
}

/** Zero if it is no quantity. */
export function amountIn(text: string): bigint {
  const amount = parseQuantity(text);
  return typeof amount === "bigint" ? amount : 0n;
}
