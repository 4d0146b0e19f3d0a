import type { Node, Quorate } from "../../../../clients/typescript/index.js";
import { LIMITS } from "../../../model/limits.js";
import { STEP, FULL_TIMEOUT } from "../timeout.js";
import type { Provider } from "./provider.js";

/** The nodes that the service counts, of those that the provider lists for a group. */
export async function countedNodes(client: Quorate, provider: Provider, group: string): Promise<Node[]> {
  const instances = await provider.instances(group, FULL_TIMEOUT);
  if (instances.size === 0) return [];
  const nodes = [];
  for await (const node of client.listNodes({ pageSize: LIMITS.pageSize }, { timeoutMs: STEP }))
    if (instances.has(node.providerId)) nodes.push(node);
  return nodes;
}
