// The kinds of object that `quorate get` lists.
import type { DescMessage, MessageShape } from "@bufbuild/protobuf";
import {
  AssignmentSchema,
  ClusterSchema,
  DenialSchema,
  InventorySchema,
  MachineSchema,
  NodeSchema,
  QuotaSchema,
  ReservationSchema,
  ValidatorSchema,
  type Cluster,
  type Inventory,
  type Quorate,
  type Quota,
  type Validator,
} from "../../clients/typescript/index.js";
import { covers, inventoryOf } from "../model/scope.js";
import { FLEET } from "../quota/counting/quota-ref.js";
import { fleetQuotasOver } from "./fleet-quotas.js";
import { assignmentTable, clusterTable, inventoryTable, machineTable } from "./output/fleet-tables.js";
import {
  denialTable,
  fleetQuotaTable,
  nodeTable,
  quotaTable,
  reservationTable,
  validatorTable,
} from "./output/tables.js";
import type { Line } from "./output/terminal.js";
import { inClusters, type Reach } from "./reach.js";
import { all } from "./session.js";

interface Listing<D extends DescMessage> {
  readonly schema: D;
  /** It is listed for all clusters unless a flag says otherwise. */
  readonly isOfFleet?: boolean;
  list(client: Quorate, reach: Reach): Promise<MessageShape<D>[]>;
  namesOf(item: MessageShape<D>): string[];
  labelsOf?(item: MessageShape<D>): Record<string, string>;
  table(items: MessageShape<D>[], options: { withCluster: boolean }): Line[];
}

function listing<D extends DescMessage>(definition: Listing<D>): Listing<DescMessage> {
  return definition;
}

export const LISTINGS = {
  quotas: listing({
    schema: QuotaSchema,
    list: (client, reach) => inClusters(client, reach, client.listQuotas),
    namesOf: (quota) => [quota.name],
    labelsOf: (quota) => quota.labels,
    table: quotaTable,
  }),
  fleetquotas: listing({
    schema: QuotaSchema,
    isOfFleet: true,
    list: listFleetQuotas,
    namesOf: (quota) => [quota.name],
    labelsOf: (quota) => quota.labels,
    table: fleetQuotaTable,
  }),
  validators: listing({
    schema: ValidatorSchema,
    list: listValidators,
    namesOf: (validator) => [validator.name],
    table: validatorTable,
  }),
  reservations: listing({
    schema: ReservationSchema,
    list: (client, reach) => inClusters(client, reach, client.listReservations),
    namesOf: (reservation) => [reservation.id],
    table: reservationTable,
  }),
  denials: listing({
    schema: DenialSchema,
    list: (client, reach) => inClusters(client, reach, client.listDenials),
    namesOf: (denial) => [denial.autoscaler],
    table: denialTable,
  }),
  nodes: listing({
    schema: NodeSchema,
    list: (client, reach) => inClusters(client, reach, client.listNodes),
    namesOf: (node) => [node.name],
    labelsOf: (node) => node.shape?.labels ?? {},
    table: nodeTable,
  }),
  clusters: listing({
    schema: ClusterSchema,
    isOfFleet: true,
    list: listClusters,
    namesOf: ({ name }) => [name, name.slice(name.indexOf("/") + 1)],
    labelsOf: (cluster) => cluster.labels,
    table: clusterTable,
  }),
  inventories: listing({
    schema: InventorySchema,
    isOfFleet: true,
    list: listInventories,
    namesOf: (inventory) => [inventory.name],
    table: inventoryTable,
  }),
  machines: listing({
    schema: MachineSchema,
    isOfFleet: true,
    // By namespace, so that those whose cluster cannot be told are there too.
    list: (client, reach) => inInventories(client, reach, client.listMachines, ({ namespace }) => namespace),
    namesOf: (machine) => [machine.name],
    table: machineTable,
  }),
  assignments: listing({
    schema: AssignmentSchema,
    isOfFleet: true,
    list: (client, reach) =>
      inInventories(client, reach, client.listAssignments, ({ cluster }) => inventoryOf(cluster)),
    namesOf: (assignment) => [assignment.namespace],
    table: assignmentTable,
  }),
};

async function listClusters(client: Quorate, { cluster, inventory, clusterSet }: Reach): Promise<Cluster[]> {
  return cluster === ""
    ? all(client.listClusters({ inventory, clusterSet }))
    : [(await client.getCluster({ cluster })).cluster ?? []].flat();
}

/** Where the reach is narrowed, those that cover one of its clusters. */
async function listFleetQuotas(client: Quorate, reach: Reach): Promise<Quota[]> {
  const isNarrowed = Object.values(reach).some((each) => each !== "" && each !== FLEET);
  if (!isNarrowed) return all(client.listQuotas({ cluster: FLEET }));
  return (await fleetQuotasOver(client, await listClusters(client, reach))).map(({ quota }) => quota);
}

async function listValidators(
  client: Quorate,
  { cluster, inventory, clusterSet }: Reach,
): Promise<Validator[]> {
  const validators = await all(client.listValidators({ cluster }));
  if (inventory === "" && clusterSet === "") return validators;
  const { clusters } = await client.getInventory({ inventory, clusterSet });
  return validators.filter((each) => clusters.some(({ name }) => covers(each.cluster, name)));
}

async function listInventories(client: Quorate, { inventory, clusterSet }: Reach): Promise<Inventory[]> {
  return (await all(client.listInventories())).filter(
    (each) => ["", each.name].includes(inventory) && ["", each.clusterSet].includes(clusterSet),
  );
}

async function inInventories<T>(
  client: Quorate,
  reach: Reach,
  list: (request: { cluster: string }) => AsyncIterable<T>,
  inventoryOfItem: (item: T) => string,
): Promise<T[]> {
  const items = await all(list({ cluster: reach.cluster }));
  if (reach.clusterSet === "")
    return items.filter((item) => ["", inventoryOfItem(item)].includes(reach.inventory));
  const inventories = new Set((await listInventories(client, reach)).map(({ name }) => name));
  return items.filter((item) => inventories.has(inventoryOfItem(item)));
}
