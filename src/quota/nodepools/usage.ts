// A NodePool's machines as Karpenter counts them against its `spec.limits`, which is not how a quota does.
import { NODE_POOL } from "../../model/names.js";
import type { Tally } from "../../model/records.js";
import { Shape } from "../../model/shape.js";
import { overlay } from "../counting/shapes.js";
import { nodes, phaseOf, type Node } from "../counting/nodes.js";

const INITIALIZED = "karpenter.sh/initialized";

export interface PoolMachine {
  /** Karpenter counts only those that are active. */
  readonly state: "launching" | "active" | "disrupted" | "draining";
  /** What quotas count. */
  readonly shape: Shape;
  /** What Karpenter counts: the claim's estimate, until the Node has reported. */
  readonly estimate: Shape;
}

export const poolMachines: Tally<Node, PoolMachine> = {
  table: nodes,
  counts(node) {
    const pool = node.shape.label(NODE_POOL);
    if (pool === undefined) return [];
    const item = { state: stateOf(node), shape: node.shape, estimate: estimateOf(node) };
    return [{ key: [node.cluster, pool, item.state, item.shape.key, item.estimate.key], item, count: 1 }];
  },
};

function stateOf(node: Node): PoolMachine["state"] {
  if (phaseOf(node) === "terminating") return "draining";
  if (node.parts.some((part) => part.disrupted)) return "disrupted";
  return node.parts.some((part) => part.sized || part.kind === "Node") ? "active" : "launching";
}

function estimateOf({ parts }: Node): Shape {
  const node = parts.find(({ kind }) => kind === "Node")?.shape;
  const claim = parts.find(({ kind, sized }) => kind === "NodeClaim" && sized)?.shape;
  if (node && claim && node.label(INITIALIZED) !== "true") return overlay(node, claim);
  return node ?? claim ?? Shape.of({});
}
