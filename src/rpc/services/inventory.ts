import { problemsOf } from "../../explain/clusters.js";
import { assignments, assignmentsByCluster } from "../../fleet/assignments/records.js";
import { eligibleClusters } from "../../fleet/eligibility/eligibility.js";
import { entriesIn, getEntry, type Entry } from "../../fleet/inventory/entries.js";
import { groupsByCluster } from "../../fleet/cluster-api/groups.js";
import { inventories } from "../../fleet/inventory/inventories.js";
import { machines, machinesByCluster } from "../../fleet/cluster-api/machines.js";
import {
  AssignmentSchema,
  EligibleClusterSchema,
  ExcludedClusterSchema,
  InstanceTypeSchema,
  InventorySchema,
  MachineGroupSchema,
  MachineSchema,
  type InventoryService,
} from "../../gen/quorate/v1/inventory_pb.js";
import { NodeSchema } from "../../gen/quorate/v1/node_pb.js";
import { formatCursor } from "../../ledger/cursor.js";
import type { Ledger } from "../../ledger/ledger.js";
import type { Problem } from "../../model/problem.js";
import { smaller } from "../../model/quantity.js";
import { formatResources } from "../../model/resources.js";
import type { View } from "../../model/records.js";
import { LOCAL, type Scope } from "../../model/scope.js";
import { labelsOf, selects } from "../../model/selector.js";
import { compareText, sortedEntries } from "../../model/text.js";
import { clusterNamed, isRead, requireHubRead } from "../../quota/clusters/clusters.js";
import { CATALOGUE, typesIn } from "../../quota/counting/instance-types.js";
import { nodes } from "../../quota/counting/nodes.js";
import { costOfAsk } from "../../quota/prices/cost.js";
import { capacityOf } from "../../quota/counting/totals.js";
import { inSlices } from "../../runtime/slices.js";
import { seesOf } from "../access/authorizer.js";
import type { Handlers } from "../handler.js";
import { inventoryPage } from "../inventory-page.js";
import { listInCluster, Page, PAGE_BYTES, parseSize, stateFor, takeSome } from "../reading.js";
import { showAssignment } from "../wire/assignments.js";
import { showClusterNow, showInventory } from "../wire/clusters.js";
import { showCost } from "../wire/cost.js";
import { parseQuery } from "../wire/eligibility.js";
import { parseClusterName, parseFilter, parseInventory, parseNamespace, parseText } from "../wire/fields.js";
import { showGroup, showMachine } from "../wire/machines.js";
import { showNode } from "../wire/nodes.js";

/** The largest number that fits the answer's int32 field. */
const MOST_ROOM = 2n ** 31n - 1n;

export function inventoryService(
  ledger: Ledger,
  enforce: readonly Scope[] = [],
): Handlers<typeof InventoryService> {
  const showWithProblems = (view: View, entry: Entry, more?: Problem) =>
    showClusterNow(
      view,
      { ...entry, problems: problemsOf(view, entry, enforce).concat(more ?? []) },
      ledger.now(),
    );

  return {
    async getInventory(request, { caller, visibility }) {
      const inventory = parseInventory(request.inventory);
      const set = parseText("cluster_set", request.clusterSet);
      const selector = parseFilter(request.selector);
      const page = await Page.open(ledger, request, `${inventory} ${set}`);
      const { state } = page;
      // An unfiltered answer shows the local cluster as LOADING. A filtered one would just look empty, so refuse.
      if (inventory !== "" || set !== "" || selector.length > 0 || !visibility.sees(LOCAL))
        requireHubRead(state);

      const matches = ({ name, sets, labels }: Entry) =>
        visibility.sees(name) && (set === "" || sets.includes(set)) && selects(selector, labels);
      const listed = await inSlices(caller.identity, () =>
        inventoryPage(page, inventory, matches, (entry) => showWithProblems(state, entry)),
      );
      const read = entriesIn(state, inventory).filter((entry) => matches(entry) && isRead(entry.sync));
      return {
        ...listed,
        totalCapacity: formatResources(capacityOf(state, [...new Set(read.map(({ cluster }) => cluster))])),
      };
    },

    async listInventories(request, { visibility }) {
      const page = await Page.open(ledger, request, "");
      requireHubRead(page.state);
      const { items, ...rest } = page.fill(inventories, [], InventorySchema, (inventory) =>
        visibility.sees(`${inventory.name}/*`) ? showInventory(inventory) : undefined,
      );
      return { inventories: items, ...rest };
    },

    async getCluster(request) {
      const name = parseClusterName(request.cluster);
      const state = await stateFor(ledger, request);
      const entry = getEntry(state, name);
      const groups = takeSome(state.scan(groupsByCluster, [name]), Infinity, MachineGroupSchema, showGroup);
      const message = `only the first ${groups.items.length} of its machine groups fit in an answer; the feed has all`;
      return {
        cluster: showWithProblems(state, entry, groups.cutAfter && { reason: "GroupsLeftOut", message }),
        machineGroups: groups.items,
        cursor: formatCursor(state.cursor),
      };
    },

    async listNodes(request, call) {
      const selector = parseFilter(request.selector);
      const list = { table: nodes, schema: NodeSchema, whole: true };
      const { items, ...page } = await listInCluster(ledger, request, call, list, (node, cluster, state) =>
        selects(selector, labelsOf(node.shape)) ? showNode(node, cluster, state) : undefined,
      );
      return { nodes: items, ...page };
    },

    async listInstanceTypes(request) {
      const name = request.cluster && parseClusterName(request.cluster);
      const page = await Page.open(ledger, request, name);
      const known = typesIn(page.state, name ? clusterNamed(page.state, name).id : CATALOGUE);
      const after = String(page.after?.[0] ?? "");
      const rest = sortedEntries(known).filter(([type]) => compareText(type, after) > 0);
      const { items, cutAfter } = takeSome(rest, page.size, InstanceTypeSchema, ([, type]) => ({
        name: type.name,
        capacity: formatResources(type.capacity),
        labels: Object.fromEntries(type.labels),
      }));
      return { instanceTypes: items, ...page.endingAt(cutAfter && [cutAfter[0]]) };
    },

    async listMachines(request, { visibility }) {
      const cluster = request.cluster && parseClusterName(request.cluster);
      const page = await Page.open(ledger, request, cluster);
      requireHubRead(page.state);
      const [from, prefix] =
        cluster === "" ? [machines, []] : [machinesByCluster, [getEntry(page.state, cluster).name]];
      const { items, ...rest } = page.fill(from, prefix, MachineSchema, (machine) =>
        machine.implied || !visibility.sees(`${machine.namespace}/*`) ? undefined : showMachine(machine),
      );
      return { machines: items, ...rest };
    },

    async listEligibleClusters(request, { caller, visibility }) {
      const limit = parseSize("limit", request.limit);
      const query = { ...parseQuery(request), limit };
      const state = await stateFor(ledger, request);
      const now = ledger.now();
      const { eligible, eligibleCount, excluded, excludedCount } = await inSlices(caller.identity, () =>
        eligibleClusters(
          state,
          { ...query, expression: query.expression?.afresh() },
          now,
          seesOf(visibility),
        ),
      );
      const bytes = query.explain ? PAGE_BYTES / 2 : PAGE_BYTES;
      const offers = takeSome(
        eligible,
        limit,
        EligibleClusterSchema,
        ({ entry, room }) => ({
          cluster: showClusterNow(state, entry, now),
          room: room === undefined ? room : Number(smaller(room, MOST_ROOM)),
          cost: query.roomFor && showCost(costOfAsk(state, entry.cluster, query.roomFor)),
        }),
        bytes,
      );
      const refusals = takeSome(
        excluded,
        limit,
        ExcludedClusterSchema,
        ({ name, reasons }) => ({ cluster: name, reasons: [...reasons] }),
        bytes,
      );
      return {
        eligible: offers.items,
        excluded: refusals.items,
        eligibleCount,
        excludedCount,
        cursor: formatCursor(state.cursor),
      };
    },

    async listAssignments(request, { visibility }) {
      const namespace = parseNamespace("namespace", request.namespace);
      // The cluster need not exist, since an assignment may be waiting for it.
      const cluster = request.cluster && parseClusterName(request.cluster);
      const page = await Page.open(ledger, request, `${namespace} ${cluster}`);
      requireHubRead(page.state);
      const [from, prefix] =
        cluster === ""
          ? [assignments, namespace === "" ? [] : [namespace]]
          : [assignmentsByCluster, [cluster]];
      const { items, ...rest } = page.fill(from, prefix, AssignmentSchema, (assignment) =>
        ["", assignment.namespace].includes(namespace) && visibility.sees(assignment.cluster)
          ? showAssignment(assignment)
          : undefined,
      );
      return { assignments: items, ...rest };
    },
  };
}
