// Karpenter's NodePools, valid under upstream's CRD.

export const NODE_POOLS = "/apis/karpenter.sh/v1/nodepools";

/** `oneOf` gives the values that each label may get, and `more` other requirements. */
export function aNodePool(name, { labels, oneOf = {}, more = [], ...spec } = {}) {
  const requirements = Object.entries(oneOf).map(([key, values]) => ({ key, operator: "In", values }));
  const nodeClassRef = { group: "example.com", kind: "NodeClass", name: "default" };
  return {
    apiVersion: "karpenter.sh/v1",
    kind: "NodePool",
    metadata: { name },
    spec: {
      template: { metadata: { labels }, spec: { nodeClassRef, requirements: [...requirements, ...more] } },
      ...spec,
    },
  };
}
