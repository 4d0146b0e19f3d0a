import type { Command } from "commander";
import {
  GetClusterResponseSchema,
  GetQuotaResponseSchema,
  Health,
  SyncState,
  type Generation,
  type Problem,
  type Quorate,
} from "../../../clients/typescript/index.js";
import { sortedEntries } from "../../model/text.js";
import { kindArgument } from "../flags/parsers.js";
import { holderLines } from "../why/report.js";
import { answer, jsonOf } from "../output/data.js";
import { groupTable } from "../output/fleet-tables.js";
import { columns, table } from "../output/table.js";
import { denialTable, quotaTable, USAGE_HEADINGS, usageRows, validatorTable } from "../output/tables.js";
import { indented, styled, type Line } from "../output/terminal.js";
import { amounts, distance, NONE, selectorOf, sinceMs, UNKNOWN, validity, word } from "../output/words.js";
import { isRead } from "../reach.js";
import { all, asClient, withClient, type ClientFlags } from "../session.js";

const EXAMPLES = `
  quorate describe quota c5-large   Its verdicts by generation, its usage and who holds it
  quorate describe cluster eu/prod  Its health, properties, capacity, quotas and machine groups`;

export function define(command: Command): void {
  command.addArgument(kindArgument(["quota", "cluster"])).argument("<name>");
  asClient(command, EXAMPLES).action((kind: string, name: string, flags: ClientFlags) =>
    kind === "quota"
      ? withClient(flags, (client) => describeQuota(client, name, flags))
      : withClient({ ...flags, cluster: name }, describeCluster),
  );
}

async function describeQuota(client: Quorate, name: string, { output }: ClientFlags): Promise<void> {
  const response = await client.getQuota({ name });
  await answer(output, jsonOf(GetQuotaResponseSchema, response), async () => {
    const { quota, history } = response;
    if (!quota?.latest) return [];
    const { enforced, usage } = quota;
    const { findings } = await client.explain({ quota: name });
    const denials = (await latestDenials(client)).filter((each) =>
      each.shortfalls.some((one) => one.quota === name),
    );
    const holders = findings.flatMap((finding) => holderLines(finding, Object.keys(usage?.limits ?? {}), 20));
    return [
      ...columns([
        ["Name:", quota.name],
        ["Cluster:", quota.cluster],
        ["UID:", quota.uid],
        ["Enforced:", enforced ? `generation ${enforced.number}` : styled("red", "nothing")],
        ...problemRows(quota.problems),
      ]),
      ...section("Usage", usage && table(USAGE_HEADINGS, usageRows(usage))),
      ...section("Held by", holders),
      ...section(
        "Generations",
        [quota.latest, ...history].flatMap((each) => generationLines(each, enforced)),
      ),
      ...section("Latest denials", unlessEmpty(denials, denialTable)),
    ];
  });
}

function generationLines(generation: Generation, enforced: Generation | undefined): Line[] {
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
      `limits ${amounts(spec?.limits?.resources ?? {}) || "nothing"} for ${selectorOf(spec)}`,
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
    const [validators, denials] = [await all(client.listValidators()), await latestDenials(client)];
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
        ...problemRows(cluster.problems),
      ]),
      ...section("Labels", pairs(cluster.labels)),
      ...section("Properties", pairs(cluster.properties)),
      ...section("Quotas", quotas ? unlessEmpty(quotas, quotaTable) : [UNKNOWN]),
      ...section("Machine groups", unlessEmpty(machineGroups, groupTable)),
      ...section("Validators", unlessEmpty(validators, validatorTable)),
      ...section("Latest denials", unlessEmpty(denials.slice(0, 20), denialTable)),
    ];
  });
}

async function latestDenials(client: Quorate) {
  return (await all(client.listDenials())).sort((a, b) => sinceMs(a.time) - sinceMs(b.time));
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

function section(heading: string, lines: readonly Line[] = []): Line[] {
  return ["", styled("bold", `${heading}:`), ...indented(lines.length > 0 ? lines : [NONE])];
}
