import type { DescMessage, MessageShape } from "@bufbuild/protobuf";
import type { Command } from "commander";
import {
  ClusterSchema,
  DenialSchema,
  NodeSchema,
  QuotaSchema,
  ReservationSchema,
  ValidatorSchema,
  type Quorate,
} from "../../../clients/typescript/index.js";
import { selects, type Selector } from "../../model/selector.js";
import { quote } from "../../model/text.js";
import { flag, kindArgument, parseSelectorFlag } from "../flags.js";
import { answer, jsonOf } from "../output/data.js";
import {
  clusterTable,
  denialTable,
  nodeTable,
  quotaTable,
  reservationTable,
  validatorTable,
} from "../output/tables.js";
import { remark, type Line } from "../output/terminal.js";
import { all, asClient, withClient, type ClientFlags } from "../session.js";

interface Listing<D extends DescMessage> {
  readonly schema: D;
  list(client: Quorate): AsyncIterable<MessageShape<D>>;
  nameOf(item: MessageShape<D>): string;
  labelsOf?(item: MessageShape<D>): Record<string, string>;
  table(items: MessageShape<D>[]): Line[];
}

function listing<D extends DescMessage>(definition: Listing<D>): Listing<DescMessage> {
  return definition;
}

const LISTINGS = {
  quotas: listing({
    schema: QuotaSchema,
    list: (client) => client.listQuotas(),
    nameOf: (quota) => quota.name,
    labelsOf: (quota) => quota.labels,
    table: quotaTable,
  }),
  validators: listing({
    schema: ValidatorSchema,
    list: (client) => client.listValidators(),
    nameOf: (validator) => validator.name,
    table: validatorTable,
  }),
  reservations: listing({
    schema: ReservationSchema,
    list: (client) => client.listReservations(),
    nameOf: (reservation) => reservation.id,
    table: reservationTable,
  }),
  denials: listing({
    schema: DenialSchema,
    list: (client) => client.listDenials(),
    nameOf: (denial) => denial.autoscaler,
    table: denialTable,
  }),
  nodes: listing({
    schema: NodeSchema,
    list: (client) => client.listNodes(),
    nameOf: (node) => node.name,
    labelsOf: (node) => node.shape?.labels ?? {},
    table: nodeTable,
  }),
  clusters: listing({
    schema: ClusterSchema,
    list: (client) => client.listClusters(),
    nameOf: (cluster) => cluster.name,
    labelsOf: (cluster) => cluster.labels,
    table: clusterTable,
  }),
};

type Kind = keyof typeof LISTINGS;

const EXAMPLES = `
  quorate get quotas                   How full each quota is
  quorate get nodes -l pool=gpu        The machines that count, by label
  quorate get reservation up-1 -o json One object, for a program`;

export function addGet(program: Command): void {
  const command = program
    .command("get")
    .description("List quotas, validators, reservations, denials, nodes or clusters")
    .addArgument(kindArgument(Object.keys(LISTINGS)))
    .argument("[name]", "only the one with this name")
    .addOption(
      flag("-l, --selector <selector>", "only those with these labels").argParser(parseSelectorFlag),
    );
  asClient(command, EXAMPLES).action(get);
}

async function get(
  kind: Kind,
  name: string | undefined,
  flags: ClientFlags & { selector?: Selector },
): Promise<void> {
  const definition = LISTINGS[kind];
  const { selector = [], output } = flags;
  if (selector.length > 0 && !definition.labelsOf)
    throw new Error(`${kind} have no labels, so -l does not apply`);

  await withClient(flags, async (client) => {
    const items = (await all(definition.list(client))).filter(
      (item) =>
        (name === undefined || definition.nameOf(item) === name) &&
        selects(selector, new Map(Object.entries(definition.labelsOf?.(item) ?? {}))),
    );
    const data = items.map((item) => jsonOf(definition.schema, item));
    const [first] = data;
    if (name !== undefined && first === undefined)
      throw new Error(`none of the ${kind} is called ${quote(name)}`);
    if (items.length === 0 && output === "table") await remark(`No ${kind} found.`);
    else
      await answer(output, name !== undefined && data.length === 1 ? (first ?? null) : { [kind]: data }, () =>
        definition.table(items),
      );
  });
}
