import { equal } from "../../model/equal.js";
import type { View } from "../../model/records.js";
import { maySelect } from "../../model/selector.js";
import { clusters, isRead } from "../clusters/clusters.js";
import type { Node } from "./nodes.js";
import { limitsSelecting } from "./selecting.js";
import type { Usage } from "./usage.js";

/** The quotas that a node has just entered with no reservation, even by a late label. None in a cluster's first list. */
export function enteredUnreserved(view: View, before: Node | undefined, after: Node): Usage[] {
  const cluster = view.get(clusters, [after.cluster]);
  if (after.fill || equal(before?.shape, after.shape) || !cluster || !isRead(cluster.sync)) return [];
  const selecting = limitsSelecting(view, after.cluster)(after.shape);
  return selecting.filter(({ selector }) => !(before && maySelect(selector, before.shape)));
}
