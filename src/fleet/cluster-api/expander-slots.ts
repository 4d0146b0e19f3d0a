// Cluster Autoscaler's expander reserves before the autoscaler raises a group's replicas. The group then holds the
// room itself, so it takes those slots over.
import type { View } from "../../model/records.js";
import type { Shape } from "../../model/shape.js";
import type { ClusterId } from "../../quota/clusters/clusters.js";
import { openByNodeGroup } from "../../quota/reservations/reservations.js";
import type { Takeover } from "../../quota/decision/takeover.js";
import type { GroupKind, HubReference } from "../observed.js";

/** Up to `most` of the slots that were reserved for this group, oldest first. */
export function slotsFor(
  view: View,
  cluster: ClusterId,
  { kind, namespace, name }: HubReference<GroupKind>,
  most: number,
): (Takeover & { readonly shape: Shape })[] {
  let left = most;
  return view.list(openByNodeGroup, [cluster, `${kind}/${namespace}/${name}`]).flatMap(({ id, slots }) =>
    slots.flatMap(({ ask: { shape }, open }, ask) => {
      const count = Math.min(open, left);
      left -= count;
      return count > 0 ? [{ reservation: id, ask, count, shape }] : [];
    }),
  );
}
