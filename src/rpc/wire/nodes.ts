import {
  NodePhase,
  type NodeSchema,
  type NodeShape,
  type NodeShapeSchema,
} from "../../gen/quorate/v1/node_pb.js";
import { LIMITS, requireAtMost } from "../../model/limits.js";
import { checkLabelValue, checkQualifiedName, HOURLY_COST } from "../../model/names.js";
import { parseQuantity, type Quantity } from "../../model/quantity.js";
import type { View } from "../../model/records.js";
import { invalid } from "../../model/refusal.js";
import { formatResources, NODES } from "../../model/resources.js";
import { plainChoices } from "../../model/selector.js";
import { Shape } from "../../model/shape.js";
import { quote } from "../../model/text.js";
import { partField, phaseOf, shownName, type Node } from "../../quota/counting/nodes.js";
import { costOf } from "../../quota/prices/cost.js";
import { showCost } from "./cost.js";
import { check, type Wire } from "./fields.js";

export function parseShape(field: string, shape: NodeShape): Shape {
  const labels = new Map(Object.entries(shape.labels));
  requireAtMost(`${field}.labels`, labels.size + shape.undecidedLabels.length, LIMITS.shapeEntries, "labels");
  for (const [key, value] of labels) {
    check(`${field}.labels`, checkQualifiedName(key));
    check(`${field}.labels.${key}`, checkLabelValue(value));
  }

  const undecided = new Map<string, readonly string[]>();
  for (const [index, { key, values }] of shape.undecidedLabels.entries()) {
    const place = `${field}.undecided_labels[${index}]`;
    check(`${place}.key`, checkQualifiedName(key));
    if (labels.has(key) || undecided.has(key)) throw invalid(`${place}.key`, `${quote(key)} is given twice`);
    requireAtMost(`${place}.values`, values.length, LIMITS.choices, "values");
    for (const value of values) check(`${place}.values`, checkLabelValue(value));
    undecided.set(key, values);
  }
  return Shape.of({ labels, undecided, capacity: parseCapacity(`${field}.capacity`, shape.capacity) });
}

function parseCapacity(field: string, written: Record<string, string>): Map<string, Quantity> {
  const entries = Object.entries(written);
  requireAtMost(field, entries.length, LIMITS.shapeEntries, "resources");
  return new Map(
    entries.map(([resource, text]) => {
      check(field, checkQualifiedName(resource));
      const place = `${field}.${resource}`;
      const amount = parseQuantity(text);
      if (typeof amount !== "bigint") throw invalid(place, amount.complaint);
      if (amount < 0n) throw invalid(place, "must not be negative");
      if (resource === NODES) throw invalid(place, "a node always counts as one; use the ask's count");
      if (resource === HOURLY_COST)
        throw invalid(place, "is worked out from the service's prices; leave it out");
      return [resource, amount];
    }),
  );
}

export function showShape(shape: Shape): Wire<typeof NodeShapeSchema> {
  return {
    labels: Object.fromEntries(shape.allLabels()),
    capacity: formatResources(shape.capacity),
    undecidedLabels: Array.from(shape.undecided, ([key, values]) => ({
      key,
      values: [...plainChoices(values)],
    })),
  };
}

export const PHASES = {
  provisioning: NodePhase.PROVISIONING,
  registered: NodePhase.REGISTERED,
  terminating: NodePhase.TERMINATING,
};

/** With a view, it includes the node's cost. */
export function showNode(node: Node, cluster: string, view?: View): Wire<typeof NodeSchema> {
  return {
    cluster,
    id: node.id,
    name: shownName(node.parts),
    providerId: partField(node.parts, "providerId"),
    shape: showShape(node.shape),
    phase: PHASES[phaseOf(node)],
    reservation: node.fill?.reservation,
    problems: [...node.problems],
    cost: view && showCost(costOf(view, [{ item: node.shape, count: 1 }])),
  };
}
