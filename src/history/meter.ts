// Follows commits, and keeps a gauge for each quota and for each row of showback.
import { HOURLY_COST } from "../model/names.js";
import { toNumber } from "../model/quantity.js";
import type { ChangesOf, View } from "../model/records.js";
import { amountOf } from "../model/resources.js";
import { clusters, HUB, type Cluster, type ClusterId } from "../quota/clusters/clusters.js";
import { nodes, nodeShapes } from "../quota/counting/nodes.js";
import { FLEET } from "../quota/counting/quota-ref.js";
import { fleetUsages, usages, type Usage } from "../quota/counting/usage.js";
import { priceLists } from "../quota/prices/price-list.js";
import { NO_PRICES, Pricing, pricingIn } from "../quota/prices/pricing.js";
import { Gauge, type Level } from "./gauge.js";
import { NodeTotals } from "./node-totals.js";
import type { Row } from "./rows.js";

export interface Rows {
  readonly quotas: readonly Row[];
  readonly nodes: readonly Row[];
}

/** A cluster, or the fleet as the home of FleetQuotas. */
interface Place {
  /** Its last names, even once it has left. */
  names: readonly string[];
  known: boolean;
  totals: NodeTotals;
  readonly quotas: Map<string, Gauge>;
  readonly nodes: Map<string, Gauge>;
}

export class Meter {
  readonly #places = new Map<ClusterId, Place>();
  #pricing: Pricing;

  constructor(
    view: View,
    private time: number,
    private readonly labels: readonly string[],
  ) {
    this.#pricing = pricingIn(view);
    for (const cluster of view.list(clusters, [])) {
      const { totals } = this.#place(cluster.id);
      for (const each of view.counts(nodeShapes, [cluster.id])) totals.add(each);
      this.#setCluster(cluster.id, cluster);
    }
    for (const usage of [...view.list(usages, []), ...view.list(fleetUsages, [])])
      this.#set(usage.cluster, "quotas", usage.quota, levelsOf(usage));
  }

  namesOf(cluster: ClusterId): readonly string[] {
    return this.#places.get(cluster)?.names ?? [];
  }

  /** Whether the cluster is CURRENT, as of the last commit that was applied. */
  isKnown(cluster: ClusterId): boolean {
    return this.#places.get(cluster)?.known ?? false;
  }

  apply(time: number, changesOf: ChangesOf): void {
    this.time = time;
    for (const { after } of changesOf(priceLists)) this.#reprice(new Pricing(after ?? NO_PRICES));
    for (const { before, after } of [...changesOf(usages), ...changesOf(fleetUsages)]) {
      const { cluster, quota } = (after ?? before) as Usage;
      this.#set(cluster, "quotas", quota, after ? levelsOf(after) : []);
    }

    const touched = new Map<ClusterId, Set<string>>();
    for (const { before, after } of changesOf(nodes)) {
      if (before?.shape.key === after?.shape.key) continue;
      for (const [node, count] of [
        [before, -1],
        [after, 1],
      ] as const) {
        if (!node) continue;
        const keys = this.#place(node.cluster).totals.add({ item: node.shape, count });
        touched.set(
          node.cluster,
          keys.reduce((all, key) => all.add(key), touched.get(node.cluster) ?? new Set<string>()),
        );
      }
    }
    for (const [cluster, keys] of touched) this.#setNodes(cluster, keys);
    for (const { before, after } of changesOf(clusters))
      this.#setCluster(((after ?? before) as Cluster).id, after);
  }

  /** The rows of the time since the last call. Any time between `time` and `resumeTime` is a gap. */
  take(time: number, resumeTime = time): Rows {
    this.time = resumeTime;
    const taken = { quotas: [] as Row[], nodes: [] as Row[] };
    for (const [id, place] of this.#places) {
      for (const kind of ["quotas", "nodes"] as const) {
        for (const [key, gauge] of place[kind]) {
          const figures = gauge.take(time, resumeTime);
          if (figures.some(({ recorded, peak }) => recorded > 0 || peak > 0))
            taken[kind].push({ names: place.names, key, figures });
          if (gauge.isSpent) place[kind].delete(key);
        }
      }
      if (id !== FLEET && place.quotas.size + place.nodes.size === 0) this.#places.delete(id);
    }
    return taken;
  }

  #setCluster(id: ClusterId, cluster: Cluster | undefined): void {
    const place = this.#place(id);
    const { names = [], sync } = cluster ?? {};
    if (names.length > 0) place.names = names;
    const known = names.length > 0 && sync?.state === "current";
    for (const each of id === HUB ? [place, this.#place(FLEET)] : [place]) {
      each.known = known;
      for (const gauge of [...each.quotas.values(), ...each.nodes.values()]) gauge.setKnown(this.time, known);
    }
    if (cluster) this.#setNodes(id, place.totals.keys);
    else for (const gauge of place.nodes.values()) gauge.set(this.time, []);
  }

  #reprice(pricing: Pricing): void {
    this.#pricing = pricing;
    for (const [id, place] of this.#places) {
      place.totals = place.totals.repriced(pricing);
      this.#setNodes(id, [...place.nodes.keys()]);
    }
  }

  #setNodes(cluster: ClusterId, keys: Iterable<string>): void {
    for (const key of keys) this.#set(cluster, "nodes", key, this.#place(cluster).totals.levelsOf(key));
  }

  #set(cluster: ClusterId, kind: keyof Rows, key: string, levels: readonly Level[]): void {
    const place = this.#place(cluster);
    const gauge = place[kind].get(key) ?? new Gauge(this.time, place.known);
    place[kind].set(key, gauge);
    gauge.set(this.time, levels);
  }

  #place(id: ClusterId): Place {
    const place = this.#places.get(id) ?? {
      ...{
        names: id === FLEET ? [FLEET] : [],
        known: false,
        totals: new NodeTotals(this.labels, this.#pricing),
      },
      ...{ quotas: new Map<string, Gauge>(), nodes: new Map<string, Gauge>() },
    };
    this.#places.set(id, place);
    return place;
  }
}

function levelsOf({ limits, used, reserved, currency }: Usage): Level[] {
  return Array.from(limits, ([resource, limit]) => ({
    resource,
    currency: resource === HOURLY_COST ? currency : undefined,
    amount: toNumber(amountOf(used, resource) + amountOf(reserved, resource)),
    limit: toNumber(limit),
  }));
}
