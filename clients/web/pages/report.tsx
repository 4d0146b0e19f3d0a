// What would have been refused, and who used the room?
import { isMeasuredInBytes } from "../../../src/model/quantity.js";
import { FLEET } from "../../../src/quota/counting/quota-ref.js";
import { keysIn, reportsAsCsv, showbackAsCsv } from "../../typescript/csv.js";
import { listAll } from "../api/api.js";
import { useQuery } from "../api/query.js";
import type { QuotaReport, Showback } from "../api/schema.js";
import { ClusterLink, QuotaLink, useParam } from "../location.js";
import { Answered } from "../parts/answered.js";
import { Badge } from "../parts/badges.js";
import { Choice, ClusterChoice, SpanChoice, useSpan, type Span } from "../parts/filters.js";
import { Note, Page, Panel } from "../parts/page.js";
import { Table, type Column } from "../parts/table.js";
import { figure, inUnits, lasting, moment, money, resourceName } from "../units.js";

interface Scope {
  readonly cluster: string;
  readonly span: Span;
}

export function Report() {
  const scope = { cluster: useParam("cluster"), span: useSpan("7d") };
  const tools = (
    <>
      <ClusterChoice />
      <SpanChoice span={scope.span} />
    </>
  );
  return (
    <Page title="Report" about="Time that was not recorded is in no figure." tools={tools}>
      <Limits {...scope} />
      {scope.cluster !== FLEET && <WhoUsedIt {...scope} />}
    </Page>
  );
}

const amountOf = ({ use }: QuotaReport, value: number | undefined) =>
  inUnits(use?.resource ?? "", value, use?.currency);
const episodesOf = (report: QuotaReport) => report.enforcedEpisodes + report.shadowEpisodes;

const LIMITS: readonly Column<QuotaReport>[] = [
  { title: "Quota", cell: ({ cluster, quota }) => <QuotaLink cluster={cluster} name={quota} /> },
  { title: "Where", cell: ({ cluster }) => <ClusterLink name={cluster} /> },
  { title: "Resource", cell: ({ use }) => resourceName(use?.resource ?? "") },
  { title: "Limit", kind: "number", cell: (row) => amountOf(row, row.use?.limit) },
  {
    title: "Peak",
    kind: "number",
    cell: (row) => (
      <>
        {row.use && row.use.peak > row.use.limit && <Badge tone="bad">Over</Badge>}{" "}
        {amountOf(row, row.use?.peak)}
      </>
    ),
  },
  { title: "Mean", kind: "number", cell: (row) => amountOf(row, row.use?.mean) },
  {
    title: "Full for",
    kind: "number",
    cell: ({ use }) => (use?.fullSeconds ? lasting(use.fullSeconds) : "–"),
  },
  { title: "Refused", kind: "number", cell: ({ enforcedEpisodes }) => figure(enforcedEpisodes) },
  { title: "Would refuse", kind: "number", cell: ({ shadowEpisodes }) => figure(shadowEpisodes) },
  { title: "Enough", kind: "number", cell: (row) => <strong>{amountOf(row, row.coveringLimit)}</strong> },
  { title: "Recorded", kind: "number", cell: ({ use }) => lasting(use?.recordedSeconds ?? 0) },
];

function Limits({ cluster, span }: Scope) {
  const query = useQuery([cluster, span.name], (api, options) => {
    const request = { cluster, startTime: span.startTime(), pageSize: 5000 };
    return listAll(
      (page) => api.history.listQuotaReports({ ...request, ...page }, options),
      ({ reports }) => reports,
    );
  });
  const reports = query.answer?.value.items;
  return (
    <Panel
      title="Limits and refusals"
      tools={<Download name="quorate-report" text={reports && (() => reportsAsCsv(reports))} />}
    >
      <Answered query={query}>
        {({ items, firstPage }) => (
          <>
            <Table
              rows={items.toSorted((a, b) => episodesOf(b) - episodesOf(a))}
              columns={LIMITS}
              empty="No quota has been recorded in this time. History is a few seconds behind."
            />
            <Note>
              From {moment(firstPage.startTime)} to {moment(firstPage.endTime)}. “Refused” and “Would refuse”
              count episodes, under enforcement and in shadow mode. “Enough” is the limit that covers the peak
              and each refused ask.
            </Note>
          </>
        )}
      </Answered>
    </Panel>
  );
}

function WhoUsedIt({ cluster, span }: Scope) {
  const label = useParam("by");
  const query = useQuery([cluster, label, span.name], (api, options) => {
    const request = { cluster, label, startTime: span.startTime(), pageSize: 5000 };
    return listAll(
      (page) => api.history.listShowback({ ...request, ...page }, options),
      ({ rows }) => rows,
    );
  });
  const { items, firstPage } = query.answer?.value ?? {};
  const tools = (
    <>
      <Choice
        name="by"
        title="By"
        options={[["", "Cluster"], ...(firstPage?.labels ?? []).map((each) => [each, each] as const)]}
      />
      <Download name="quorate-showback" text={items && (() => showbackAsCsv(label || "cluster", items))} />
    </>
  );
  return (
    <Panel title="Who used the room" tools={tools}>
      <Answered query={query}>
        {({ items: rows }) => (
          <Table
            rows={rows.toSorted((a, b) => b.nodeHours - a.nodeHours)}
            columns={showbackColumns(label, rows)}
            empty="No node has been recorded in this time."
          />
        )}
      </Answered>
    </Panel>
  );
}

function showbackColumns(label: string, rows: readonly Showback[]): Column<Showback>[] {
  const hoursOf = (resource: string): Column<Showback> => {
    const [unit, scale] = isMeasuredInBytes(resource) ? [" GiB", 2 ** 30] : ["", 1];
    return {
      title: `${resourceName(resource)}${unit}-hours`,
      kind: "number",
      cell: ({ resourceHours }) => figure((resourceHours[resource] ?? 0) / scale),
    };
  };
  return [
    {
      title: label || "Cluster",
      kind: "wide",
      cell: ({ name }) => (label ? name || "Without the label" : <ClusterLink name={name} />),
    },
    { title: "Node-hours", kind: "number", cell: ({ nodeHours }) => figure(nodeHours) },
    ...keysIn(rows, "resourceHours").map(hoursOf),
    { title: "Cost", kind: "number", cell: costOf },
    { title: "Recorded", kind: "number", cell: ({ recordedSeconds }) => lasting(recordedSeconds) },
  ];
}

function costOf({ cost, unpricedNodeHours }: Showback): string {
  const amounts = Object.entries(cost).map(([currency, value]) => money(value, currency));
  return amounts.length === 0 ? "–" : (unpricedNodeHours > 0 ? "At least " : "") + amounts.join(" and ");
}

function Download({ name, text }: { name: string; text: (() => string) | undefined }) {
  function save(csv: string) {
    // With the byte order mark, Excel reads it as UTF-8.
    const href = URL.createObjectURL(new Blob(["\ufeff", csv, "\n"], { type: "text/csv" }));
    Object.assign(document.createElement("a"), { href, download: `${name}.csv` }).click();
    URL.revokeObjectURL(href);
  }
  return (
    <button disabled={!text} onClick={() => text && save(text())}>
      Download CSV
    </button>
  );
}
