import type { Command } from "commander";
import {
  ClusterUsageSchema,
  GetClusterResponseSchema,
  GetQuotaResponseSchema,
  Health,
  SyncState,
  type ClusterUsage,
  type Generation,
  type Problem,
  type Quorate,
  type Quota,
  type Usage,
} from "../../../clients/typescript/index.js";
import { LOCAL } from "../../model/scope.js";
import { compareText, sortedEntries } from "../../model/text.js";
import { FLEET } from "../../quota/counting/quota-ref.js";
import { KindArgument } from "../flags/parsers.js";
import { fleetQuotasOver } from "../fleet-quotas.js";
import { holderLines } from "../why/report.js";
import { answer, jsonOf } from "../output/data.js";
import { groupTable } from "../output/fleet-tables.js";
import { partTable, shareTable, weightOf } from "../output/quotas.js";
import { specLines } from "../../phrases/specs.js";
import { columns, table } from "../output/table.js";
import {
  denialTable,
  fleetQuotaTable,
  quotaTable,
  USAGE_HEADINGS,
  usageRows,
  validatorTable,
} from "../output/tables.js";
import { indented, section, styled, type Line } from "../output/terminal.js";
import { amounts, distance, hourly, NONE, sinceMs, UNKNOWN, word } from "../../phrases/words.js";
import { validity } from "../output/states.js";
import { isRead } from "../reach.js";
import { all, asClient, withClient, type Aimed, type ClientFlags } from "../session.js";

const MOST_ROWS = 20;

const EXAMPLES = `
  quorate describe quota c5-large    Its verdicts by generation, its usage and who holds it
  quorate describe fleetquota h100   The same, with its shares and its usage by cluster
  quorate describe cluster eu/prod   Its health, properties, capacity, quotas and machine groups`;

const HUB_ALONE =
  "It covers the hub alone. To limit the members too, write a FleetQuota: docs/fleet-quotas.md";

export function define(command: Command): void {
  command.addArgument(new KindArgument(["quota", "fleetquota", "cluster"])).argument("<name>");
  asClient(command, EXAMPLES).action((kind: string, name: string, flags: ClientFlags) => {
    if (kind === "cluster") return withClient({ ...flags, cluster: name }, describeCluster);
    const where = kind === "fleetquota" ? { ...flags, cluster: FLEET, namespace: undefined } : flags;
    return withClient(where, (client, aimed) => describeQuota(client, name, aimed));
  });
}

async function describeQuota(client: Quorate, name: string, { cluster, output }: Aimed): Promise<void> {
  const response = await client.getQuota({ name });
  const { quota, history } = response;
  if (!quota?.latest) return;
  const { latest, enforced, usage } = quota;
  const isOfFleet = cluster === FLEET;
  const parts = isOfFleet && usage ? await partsOf(client, usage) : [];
  const data = {
    ...(jsonOf(GetQuotaResponseSchema, response) as object),
    ...(isOfFleet && { clusters: parts.map((part) => jsonOf(ClusterUsageSchema, part)) }),
  };

  await answer(output, data, async () => {
    const resources = Object.keys(usage?.limits ?? {}).sort();
    const { findings } = await client.explain({ quota: name });
    // Each cluster that a FleetQuota is in the way of has a finding, with the same holders.
    const held = findings.find(({ holders }) => holders.length > 0);
    const denials = (await latestDenials(client, isOfFleet ? "" : cluster)).filter(({ shortfalls }) =>
      shortfalls.some((one) => one.quota === name && (one.cluster === FLEET) === isOfFleet),
    );
    return [
      ...columns([
        ["Name:", quota.name],
        isOfFleet ? ["Clusters:", String(usage?.clusterCount ?? NONE)] : ["Cluster:", quota.cluster],
        ["UID:", quota.uid],
        ["Enforced:", enforced ? `generation ${enforced.number}` : styled("red", "nothing")],
        ...problemRows(quota.problems),
        ...(cluster === LOCAL && (await hasMembers(client)) ? [["Note:", HUB_ALONE]] : []),
      ]),
      ...always("Usage", usage && table(USAGE_HEADINGS, usageRows(usage))),
      ...(usage?.shares.length ? section("Shares", shareTable(usage)) : []),
      ...(parts.length > 0 ? section("By cluster", partTable(parts, resources, usage?.currency)) : []),
      ...always("Held by", held && holderLines(held, resources, MOST_ROWS)),
      ...always(
        "Generations",
        [latest, ...history].flatMap((each) => generationLines(each, quota)),
      ),
      ...always(
        "Latest denials",
        unlessEmpty(denials.slice(0, MOST_ROWS), (some) => denialTable(some, { withCluster: isOfFleet })),
      ),
    ];
  });
}

/** The largest first. */
async function partsOf(client: Quorate, { quota, limits }: Usage): Promise<ClusterUsage[]> {
  return (await all(client.listClusterUsage({ name: quota }))).sort(
    (a, b) => weightOf(b, limits) - weightOf(a, limits) || compareText(a.cluster, b.cluster),
  );
}

async function hasMembers(client: Quorate): Promise<boolean> {
  for await (const { name } of client.listClusters({ pageSize: 2 })) if (name !== LOCAL) return true;
  return false;
}

function generationLines(generation: Generation, { cluster, enforced, usage }: Quota): Line[] {
  const { number, spec, changedBy, time, verdicts } = generation;
  const origin = `, seen ${distance(time)} ago${changedBy && `, changed by ${changedBy}`}`;
  return [
    [
      styled("bold", `${number}: `),
      validity(generation.validity),
      number === enforced?.number ? ", enforced" : "",
      origin,
    ],
    ...indented([
      ...specLines(spec, cluster, usage?.currency),
      ...columns(
        verdicts.map((each) => [each.validator, validity(each.validity), each.message || each.reason]),
      ),
    ]),
  ];
}

async function describeCluster(client: Quorate, { output }: ClientFlags): Promise<void> {
  const response = await client.getCluster({});
  await answer(output, jsonOf(GetClusterResponseSchema, response), async () => {
    const { cluster, machineGroups } = response;
    if (!cluster?.sync) return [];
    const { state, since, message } = cluster.sync;
    const quotas = isRead(cluster) ? await all(client.listQuotas()) : undefined;
    const [validators, denials] = [
      await all(client.listValidators()),
      await latestDenials(client, cluster.name),
    ];
    const ofFleet = (await fleetQuotasOver(client, [cluster])).map(({ quota }) => quota);
    return [
      ...columns([
        ["Name:", cluster.name],
        ["Display name:", cluster.displayName || NONE],
        ["Identity:", cluster.identity || UNKNOWN],
        ["ClusterSet:", cluster.clusterSet || NONE],
        ["Manager:", cluster.manager || NONE],
        ["Version:", cluster.kubernetesVersion || UNKNOWN],
        ["Health:", word(Health, cluster.health)],
        ["Sync:", `${word(SyncState, state)} for ${distance(since)}${message && `: ${message}`}`],
        ["Capacity:", isRead(cluster) ? amounts(cluster.capacity) || NONE : UNKNOWN],
        ...(cluster.cost ? [["Cost:", hourly(cluster.cost)]] : []),
        ...problemRows(cluster.problems),
      ]),
      ...always("Labels", pairs(cluster.labels)),
      ...always("Properties", pairs(cluster.properties)),
      ...always("Quotas", quotas ? unlessEmpty(quotas, quotaTable) : [UNKNOWN]),
      ...(ofFleet.length > 0 ? section("Fleet quotas", fleetQuotaTable(ofFleet)) : []),
      ...always("Machine groups", unlessEmpty(machineGroups, groupTable)),
      ...always("Validators", unlessEmpty(validators, validatorTable)),
      ...always("Latest denials", unlessEmpty(denials.slice(0, MOST_ROWS), denialTable)),
    ];
  });
}

async function latestDenials(client: Quorate, cluster: string) {
  return (await all(client.listDenials({ cluster }))).sort((a, b) => sinceMs(a.time) - sinceMs(b.time));
}

function problemRows(problems: readonly Problem[]): Line[][] {
  return problems.map(({ reason, message }) => ["Problem:", [styled("yellow", reason), `: ${message}`]]);
}

function pairs(values: Record<string, string>): Line[] {
  return sortedEntries(Object.entries(values)).map(([key, value]) => `${key}=${value}`);
}

function unlessEmpty<Item>(items: readonly Item[], tableOf: (items: readonly Item[]) => Line[]): Line[] {
  return items.length > 0 ? tableOf(items) : [];
}

/** A section that is shown even if it is empty. */
function always(heading: string, lines: readonly Line[] = []): Line[] {
  return section(heading, lines.length > 0 ? lines : [NONE]);
}
