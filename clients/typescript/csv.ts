// Reports as CSV, the same for the command line and the console. It imports nothing of Node's.
import Papa from "papaparse";
import type { QuotaReport, Showback } from "../../src/gen/quorate/v1/history_pb.js";

/** A text that a spreadsheet would run as a formula gets an apostrophe before it. */
function csvOf(fields: string[], data: (string | number | undefined)[][]): string {
  const tidy = (cell: string | number | undefined) =>
    typeof cell === "number" ? Number(cell.toFixed(6)) : cell;
  return Papa.unparse([fields, ...data.map((row) => row.map(tidy))], { escapeFormulae: true, newline: "\n" });
}

export function reportsAsCsv(reports: readonly QuotaReport[]): string {
  return csvOf(
    "cluster quota resource currency limit peak mean covering_limit full_seconds recorded_seconds enforced_episodes shadow_episodes".split(
      " ",
    ),
    reports.map(({ cluster, quota, use, coveringLimit, enforcedEpisodes, shadowEpisodes }) => [
      ...[cluster, quota, use?.resource, use?.currency, use?.limit, use?.peak, use?.mean, coveringLimit],
      ...[use?.fullSeconds, use?.recordedSeconds, enforcedEpisodes, shadowEpisodes],
    ]),
  );
}

/** The keys that any of the rows has in one of its maps. */
export function keysIn(rows: readonly Showback[], map: "resourceHours" | "cost"): string[] {
  return [...new Set(rows.flatMap((row) => Object.keys(row[map])))].sort();
}

/** `by` heads the first column. */
export function showbackAsCsv(by: string, rows: readonly Showback[]): string {
  const [resources, currencies] = [keysIn(rows, "resourceHours"), keysIn(rows, "cost")];
  return csvOf(
    [
      by,
      "node_hours",
      ...resources.map((each) => `${each}_hours`),
      ...currencies.map((each) => `cost_${each}`),
      "unpriced_node_hours",
      "recorded_seconds",
    ],
    rows.map(({ name, nodeHours, resourceHours, cost, unpricedNodeHours, recordedSeconds }) => [
      ...[name, nodeHours, ...resources.map((each) => resourceHours[each] ?? 0)],
      ...[...currencies.map((each) => cost[each] ?? 0), unpricedNodeHours, recordedSeconds],
    ]),
  );
}
