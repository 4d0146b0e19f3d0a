// Who holds a quota's room, in words.
import type { Holder } from "../gen/quorate/v1/finding_pb.js";
import { NodePhase } from "../gen/quorate/v1/node_pb.js";
import { asker, counted, expiry, someNodes, word } from "./words.js";

export function describeHolder({ count, instanceType, kind }: Holder): string {
  switch (kind.case) {
    case "nodes": {
      const { nodePool, phase } = kind.value;
      const state = phase === NodePhase.REGISTERED ? "" : `, ${word(NodePhase, phase).toLowerCase()}`;
      const sort = `${instanceType && ` of type ${instanceType}`}${nodePool && ` in pool ${nodePool}`}`;
      return counted(count, "node") + sort + state;
    }
    case "reservation": {
      const { id, capacity, expireTime } = kind.value;
      return `${someNodes(count, instanceType, capacity)} reserved by ${asker(kind.value)} as "${id}", expiring ${expiry(expireTime)}`;
    }
    case "scaleUp": {
      const { kind: groupKind, namespace, name, replicas, capacity } = kind.value;
      const group = name ? `${groupKind} ${namespace}/${name}` : "a Cluster API scale-up";
      const standing = replicas > 0 ? `, which wants ${replicas} and has ${replicas - count}` : "";
      return `${someNodes(count, instanceType, capacity)} held by ${group}${standing}`;
    }
    case "others":
      return "other clusters";
    default:
      return counted(count, "node");
  }
}
