// What Karpenter sends to the API server.
import { TYPE, ZONE } from "../builders.js";

export const CAPACITY_TYPE = "karpenter.sh/capacity-type";
/** The kwok provider labels each machine with the price at which it was launched. */
export const PRICE = "eks-node-viewer/instance-price";
export const POOL = "karpenter.sh/nodepool";

/**
 * A new NodeClaim: it has a generated name, lists its instance types and capacity types, and says nothing
 * of zones unless its pool or its pods do. A static pool's lists no types.
 */
export function aNewClaim(
  types,
  { pool = "default", zones, minValues, capacityTypes = ["on-demand"], more = [], labels, annotations } = {},
) {
  const oneOf = (key, values, rest) =>
    values ? [{ key, operator: "In", values: values.toSorted(), ...rest }] : [];
  return {
    apiVersion: "karpenter.sh/v1",
    kind: "NodeClaim",
    metadata: {
      generateName: `${pool}-`,
      labels: { [POOL]: pool, "example.com/nodeclass": "default", ...labels },
      annotations: {
        "karpenter.sh/nodepool-hash": "1",
        "karpenter.sh/nodepool-hash-version": "v3",
        ...annotations,
      },
      ownerReferences: [
        { apiVersion: "karpenter.sh/v1", kind: "NodePool", name: pool, uid: pool, blockOwnerDeletion: true },
      ],
    },
    spec: {
      nodeClassRef: { group: "example.com", kind: "NodeClass", name: "default" },
      requirements: [
        ...oneOf(POOL, [pool]),
        ...oneOf(TYPE, types, minValues && { minValues }),
        ...oneOf(CAPACITY_TYPE, capacityTypes),
        ...oneOf(ZONE, zones),
        ...more,
      ],
      resources: { requests: { cpu: "500m", pods: "3" } },
    },
  };
}

/** The claim once the cloud has picked. */
export function launched(claim, labels, capacity) {
  const metadata = { ...claim.metadata, labels: { ...claim.metadata.labels, ...labels } };
  return { ...claim, metadata, status: { providerID: `test://${metadata.name}`, capacity } };
}

/** A claim's requirements on one key, as `[operator, ...values]`. */
export function requirementsOn(claim, key) {
  return claim.spec.requirements
    .filter((each) => each.key === key)
    .map(({ operator, values = [] }) => [operator, ...values]);
}
