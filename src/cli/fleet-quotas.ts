// Finds the FleetQuotas for commands that are about clusters.
import {
  QuorateError,
  type Cluster,
  type ClusterUsage,
  type Quorate,
  type Quota,
} from "../../clients/typescript/index.js";
import { FLEET } from "../quota/counting/quota-ref.js";
import { all, predatesFleetQuotas } from "./session.js";

/** A service that is older than FleetQuotas has none. */
export async function anyFleetQuotas(client: Quorate): Promise<Quota[]> {
  try {
    return await all(client.listQuotas({ cluster: FLEET }));
  } catch (error) {
    if (error instanceof QuorateError && predatesFleetQuotas(error)) return [];
    throw error;
  }
}

export interface Covering {
  readonly quota: Quota;
  /** That of the first of the clusters that it covers. */
  readonly part: ClusterUsage;
}

/** The enforced FleetQuotas that cover any of these clusters. */
export async function fleetQuotasOver(client: Quorate, clusters: readonly Cluster[]): Promise<Covering[]> {
  const enforced = (await anyFleetQuotas(client)).filter(({ usage }) => usage);
  if (enforced.length === 0) return [];

  // A cluster's part is listed under only one of its names.
  const identities = new Set(clusters.flatMap(({ identity }) => identity || []));
  const aliases = (await all(client.listClusters())).filter(({ identity }) => identities.has(identity));
  const names = new Set([...clusters, ...aliases].map(({ name }) => name));

  const found: Covering[] = [];
  for (const quota of enforced) {
    const parts = await all(client.listClusterUsage({ name: quota.name }));
    const part = parts.find(({ cluster }) => names.has(cluster));
    if (part) found.push({ quota, part });
  }
  return found;
}
