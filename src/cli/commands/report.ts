import { timestampFromMs, type Timestamp } from "@bufbuild/protobuf/wkt";
import type { Command } from "commander";
import { keysIn, reportsAsCsv, showbackAsCsv } from "../../../clients/typescript/csv.js";
import {
  ListQuotaReportsResponseSchema,
  ListShowbackResponseSchema,
  type Quorate,
  type QuotaReport,
  type Showback,
} from "../../../clients/typescript/index.js";
import { HOURLY_COST } from "../../model/names.js";
import { NODES } from "../../model/resources.js";
import { flag, sinceFlag } from "../flags/parsers.js";
import { answer, FORMATS, jsonOf, type Format } from "../output/data.js";
import { lasting, moment, rounded } from "../output/past.js";
import { table } from "../output/table.js";
import { print, styled, type Line } from "../output/terminal.js";
import { NONE } from "../../phrases/words.js";
import { asClient, withClient, type ClientFlags } from "../session.js";

const EXAMPLES = `
  quorate report --since 7d              Each quota's peak, refusals, and the limit that would have been enough
  quorate report --by cluster            What each cluster's nodes have used and cost
  quorate report --by team -o csv        The same by a node label that "serve --report-label" names`;

interface ReportFlags extends Omit<ClientFlags, "output"> {
  readonly output: Format | "csv";
  readonly since: number;
  readonly by?: string;
}

export function define(command: Command): void {
  command
    .addOption(sinceFlag("7d"))
    .addOption(flag("--by <label>", 'give showback, by "cluster" or by a node label'));
  asClient(command, EXAMPLES, [...FORMATS, "csv"]).action((flags: ReportFlags) => {
    const startTime = timestampFromMs(Math.max(0, Date.now() - flags.since));
    const cluster = flags.cluster ?? (flags.namespace === undefined ? "" : undefined);
    return withClient({ ...flags, output: "table", cluster }, (client) =>
      flags.by === undefined
        ? reportQuotas(client, startTime, flags)
        : reportShowback(client, startTime, flags.by, flags),
    );
  });
}

async function reportQuotas(client: Quorate, startTime: Timestamp, { output }: ReportFlags): Promise<void> {
  const response = await client.listQuotaReports({ startTime });
  if (output === "csv") return printCsv(reportsAsCsv(response.reports));
  const headings = [
    "CLUSTER",
    "QUOTA",
    "RESOURCE",
    "LIMIT",
    "PEAK",
    "MEAN",
    "FULL",
    "REFUSED",
    "WOULD-REFUSE",
    "ENOUGH",
    "RECORDED",
  ];
  await answer(output, jsonOf(ListQuotaReportsResponseSchema, response), () => [
    spanOf(response),
    ...table(headings, response.reports.map(cellsOf)),
    styled(
      "dim",
      "REFUSED and WOULD-REFUSE count episodes. ENOUGH is the limit that covers the peak and each refused ask.",
    ),
  ]);
}

function cellsOf({
  cluster,
  quota,
  use,
  enforcedEpisodes,
  shadowEpisodes,
  coveringLimit,
}: QuotaReport): Line[] {
  if (!use) return [];
  const amount = (value: number) => rounded(use.resource, value, use.currency);
  const peak = use.peak > use.limit ? styled("red", amount(use.peak)) : amount(use.peak);
  return [
    ...[cluster, quota, use.resource, amount(use.limit), peak, amount(use.mean), lasting(use.fullSeconds)],
    ...[
      String(enforcedEpisodes),
      String(shadowEpisodes),
      amount(coveringLimit),
      lasting(use.recordedSeconds),
    ],
  ];
}

async function reportShowback(
  client: Quorate,
  startTime: Timestamp,
  by: string,
  { output }: ReportFlags,
): Promise<void> {
  const response = await client.listShowback({ startTime, label: by === "cluster" ? "" : by });
  const { rows } = response;
  if (output === "csv") return printCsv(showbackAsCsv(by, rows));
  const [resources, isPriced] = [keysIn(rows, "resourceHours"), keysIn(rows, "cost").length > 0];
  const hours = [NODES, ...resources].map((resource) => `${resource.replace(NODES, "node")}-hours`);
  const headings = [by, ...hours, ...(isPriced ? ["cost"] : []), "recorded"].map((each) =>
    each.toUpperCase(),
  );
  const rowOf = (row: Showback) => [
    row.name || NONE,
    rounded(NODES, row.nodeHours),
    ...resources.map((resource) => rounded(resource, row.resourceHours[resource] ?? 0)),
    ...(isPriced ? [costOf(row)] : []),
    lasting(row.recordedSeconds),
  ];
  await answer(output, jsonOf(ListShowbackResponseSchema, response), () => [
    spanOf(response),
    ...table(headings, rows.map(rowOf)),
  ]);
}

/** "+" means that some of the nodes had no price. */
function costOf({ cost, unpricedNodeHours }: Showback): string {
  const amounts = Object.entries(cost).map(([currency, value]) => rounded(HOURLY_COST, value, currency));
  return amounts.length === 0 ? NONE : amounts.join() + (unpricedNodeHours > 0 ? "+" : "");
}

async function printCsv(text: string): Promise<void> {
  await print(text.split("\n"));
}

function spanOf({ startTime, endTime }: { startTime?: Timestamp; endTime?: Timestamp }): Line {
  return `From ${moment(startTime)} to ${moment(endTime)}. Time that was not recorded is in no figure.`;
}
