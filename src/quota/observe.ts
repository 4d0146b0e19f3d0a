// The commands by which a source reports the quotas, Nodes, NodeClaims and ResourceSlices that it sees in a cluster.
import type { Command, View } from "../model/records.js";
import { getNamedCluster, type ClusterId } from "./clusters/clusters.js";
import { forgetPart, observePart, observeSlice } from "./counting/machines.js";
import { nodes } from "./counting/nodes.js";
import { FLEET } from "./counting/quota-ref.js";
import { slices } from "./counting/slices.js";
import { observeQuota } from "./validity/observe-quota.js";
import type { Kind, Observed, Reference } from "./observed.js";
import { findQuota, quotas } from "./validity/quotas.js";
import { isTrimQuota } from "./reservations/trims.js";

/** `newUid` makes a uid for a quota whose manifest has none. */
export function observe(id: ClusterId, objects: readonly Observed[], newUid: () => string): Command<void> {
  return (draft, now) => {
    const cluster = getNamedCluster(draft, id);
    for (const object of objects) {
      if (object.kind === "ResourceSlice") observeSlice(draft, id, object.name, object.content, now);
      else if (object.kind === "Node" || object.kind === "NodeClaim") observePart(draft, id, object, now);
      else if (object.kind === "FleetQuota" || !isTrimQuota(object))
        observeQuota(draft, cluster, object, newUid, now);
    }
  };
}

export function forget(id: ClusterId, references: readonly Reference[]): Command<void> {
  return (draft, now) => {
    for (const reference of references) {
      if (reference.kind === "ResourceSlice") observeSlice(draft, id, reference.name, undefined, now);
      else if (reference.kind === "Node" || reference.kind === "NodeClaim")
        forgetPart(draft, id, { ...reference, kind: reference.kind }, now);
      else {
        const quota = findQuota(draft, homeOf(id, reference.kind), reference.name);
        if (quota) draft.remove(quotas, quota);
      }
    }
  };
}

export function namesKnown(view: View, id: ClusterId, kind: Kind): Reference[] {
  if (kind === "ResourceSlice") return view.list(slices, [id]).map(({ name }) => ({ kind, name }));
  const objects =
    kind === "CapacityQuota" || kind === "FleetQuota"
      ? [...view.scan(quotas, [homeOf(id, kind)])]
      : [...view.scan(nodes, [id])].flatMap((node) => node.parts.filter((part) => part.kind === kind));
  return objects.map(({ name }) => ({ kind, name }));
}

function homeOf(source: ClusterId, kind: Kind): ClusterId {
  return kind === "FleetQuota" ? FLEET : source;
}
