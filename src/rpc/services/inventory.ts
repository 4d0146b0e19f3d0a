import { ClusterSchema, type InventoryService } from "../../gen/quorate/v1/inventory_pb.js";
import { NodeSchema } from "../../gen/quorate/v1/node_pb.js";
import { formatCursor } from "../../ledger/cursor.js";
import type { Ledger } from "../../ledger/ledger.js";
import type { View } from "../../model/records.js";
import { LOCAL } from "../../model/scope.js";
import { selects } from "../../model/selector.js";
import { clusterNamed, clusters, requireLoaded, syncOf, type Cluster } from "../../quota/clusters.js";
import { nodes } from "../../quota/nodes.js";
import { quotas } from "../../quota/quotas.js";
import { capacityOf } from "../../quota/usage.js";
import { notImplemented, type Handlers } from "../handler.js";
import { listInCluster, Page, stateFor } from "../reading.js";
import { showCluster } from "../wire/clusters.js";
import { parseClusterName, parseFilter, showResources } from "../wire/fields.js";
import { showNode } from "../wire/nodes.js";
import { showQuota } from "../wire/quotas.js";

export function inventoryService(ledger: Ledger): Handlers<typeof InventoryService> {
  const show = (view: View, cluster: Cluster, name: string) =>
    showCluster(
      { ...cluster, sync: syncOf(view, cluster, ledger.now()) },
      name,
      capacityOf(view, [cluster.id]),
    );

  return {
    async getInventory(request) {
      const selector = parseFilter(request.selector);
      const page = await Page.open(ledger, request, "");
      const { state } = page;
      // The local cluster is in no inventory or set, and has no labels.
      const wanted = request.inventory === "" && request.clusterSet === "" && selects(selector, new Map());
      const local = clusterNamed(state, LOCAL);
      const { items, ...rest } = page.fill(clusters, [local.id], ClusterSchema, (cluster) =>
        wanted ? show(state, cluster, LOCAL) : undefined,
      );
      return {
        clusters: items,
        quotas: items.flatMap(() =>
          Array.from(state.scan(quotas, [local.id]), (each) => showQuota(each, LOCAL, state)),
        ),
        totalCapacity: showResources(capacityOf(state, wanted ? [local.id] : [])),
        ...rest,
      };
    },

    async getCluster(request) {
      const name = parseClusterName(request.cluster);
      const state = await stateFor(ledger, request);
      return { cluster: show(state, clusterNamed(state, name), name), cursor: formatCursor(state.cursor) };
    },

    async listNodes(request) {
      const selector = parseFilter(request.selector);
      const list = { table: nodes, schema: NodeSchema, find: requireLoaded };
      const { items, ...page } = await listInCluster(ledger, request, list, (node, cluster) =>
        selects(selector, { get: (key) => node.shape.label(key) }) ? showNode(node, cluster) : undefined,
      );
      return { nodes: items, ...page };
    },

    listInventories: notImplemented,
    listMachines: notImplemented,
    listEligibleClusters: notImplemented,
    listAssignments: notImplemented,
  };
}
