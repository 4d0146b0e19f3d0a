// What the feed has shown of the clusters, and of how full the quotas are.
import { compareText } from "../../../src/model/text.js";
import { FLEET } from "../../../src/quota/counting/quota-ref.js";
import { ChangeType, Kind, type Change, type Cluster, type ClusterUsage, type Usage } from "./schema.js";

export const PICTURED = [Kind.CLUSTER, Kind.USAGE, Kind.FLEET_USAGE, Kind.CLUSTER_USAGE];

const keyOf = ({ cluster, quota }: Pick<Usage, "cluster" | "quota">) => `${cluster} ${quota}`;

export class Picture {
  readonly clusters = new Map<string, Cluster>();
  readonly #usages = new Map<string, Usage>();
  readonly #parts = new Map<string, ClusterUsage>();

  apply({ type, object }: Change): void {
    const write = <V>(map: Map<string, V>, key: string, value: V) =>
      type === ChangeType.DELETED ? map.delete(key) : map.set(key, value);
    if (object.case === "cluster") write(this.clusters, object.value.name, object.value);
    if (object.case === "clusterUsage") write(this.#parts, keyOf(object.value), object.value);
    if (object.case === "usage" || object.case === "fleetUsage")
      write(this.#usages, keyOf(object.value), object.value);
  }

  get clusterNames(): string[] {
    return [...this.clusters.keys()].sort(compareText);
  }

  /** The feed shows a cluster under each of its names. This has it once. */
  get distinctClusters(): Cluster[] {
    const byIdentity = new Map<string, Cluster>();
    for (const cluster of this.clusters.values()) {
      const identity = cluster.identity || cluster.name;
      if (!byIdentity.has(identity)) byIdentity.set(identity, cluster);
    }
    return [...byIdentity.values()];
  }

  /** Of every enforced quota, once. */
  get usages(): Usage[] {
    const homes = new Set([FLEET, ...this.distinctClusters.map(({ name }) => name)]);
    return [...this.#usages.values()].filter(({ cluster }) => homes.has(cluster));
  }

  usageOf(cluster: string, quota: string): Usage | undefined {
    return this.#usages.get(keyOf({ cluster, quota }));
  }

  /** For each cluster's name, its own quotas and the FleetQuotas that cover it. */
  usagesByCluster(): Map<string, Usage[]> {
    const all = new Map(Array.from(this.clusters.keys(), (name) => [name, [] as Usage[]]));
    for (const usage of this.#usages.values()) all.get(usage.cluster)?.push(usage);
    for (const { cluster, quota } of this.#parts.values()) {
      const total = this.usageOf(FLEET, quota);
      if (total) all.get(cluster)?.push(total);
    }
    return all;
  }

  /** Each cluster's part of a FleetQuota. */
  partsOf(quota: string): ClusterUsage[] {
    return this.distinctClusters.flatMap(
      ({ name }) => this.#parts.get(keyOf({ cluster: name, quota })) ?? [],
    );
  }
}
