// Who holds a quota's room: by cluster, by share and by group.
import { describeHolder } from "../../../src/phrases/holders.js";
import { counted, word } from "../../../src/phrases/words.js";
import { CoverageState, type ClusterUsage, type Finding, type Holder, type Usage } from "../api/schema.js";
import { takesRoom } from "../limits.js";
import { ClusterLink } from "../location.js";
import { inUnits, numberOf, resourceName } from "../units.js";
import { Badge } from "./badges.js";
import { Note } from "./page.js";
import { Table, type Column } from "./table.js";

type Amounts = Readonly<Record<string, string>>;

/** A column for each resource that the quota limits. */
function amountColumns<Row>(usage: Usage, amountsOf: (row: Row) => Amounts, suffix = ""): Column<Row>[] {
  return Object.keys(usage.limits)
    .sort()
    .map((resource) => ({
      title: resourceName(resource) + suffix,
      kind: "number",
      cell: (row) => inUnits(resource, amountsOf(row)[resource], usage.currency),
    }));
}

export function ByCluster({ usage, parts }: { usage: Usage; parts: readonly ClusterUsage[] }) {
  const weightOf = ({ used, reserved }: ClusterUsage) =>
    Math.max(
      ...Object.entries(usage.limits).map(
        ([resource, limit]) =>
          (numberOf(used[resource]) + numberOf(reserved[resource])) / (numberOf(limit) || 1),
      ),
    );
  const rows = parts
    .map((part) => ({ part, weight: weightOf(part) }))
    .sort((a, b) => b.weight - a.weight)
    .map(({ part }) => part);
  const columns: Column<ClusterUsage>[] = [
    {
      title: "Cluster",
      kind: "wide",
      cell: ({ cluster, state }) => (
        <>
          <ClusterLink name={cluster} />{" "}
          {state !== CoverageState.CURRENT && <Badge tone="warning">{word(CoverageState, state)}</Badge>}
        </>
      ),
    },
    ...amountColumns<ClusterUsage>(usage, ({ used }) => used, " used"),
    ...amountColumns<ClusterUsage>(usage, ({ reserved }) => reserved, " reserved"),
  ];
  return (
    <Table rows={rows} columns={columns} keyOf={({ cluster }) => cluster} empty="It covers no cluster." />
  );
}

export function ByShare({ usage }: { usage: Usage }) {
  const rows = usage.shares.flatMap((share) =>
    Object.keys(usage.limits).map((resource) => ({ share, resource })),
  );
  type Row = (typeof rows)[number];
  const of = ({ share, resource }: Row, field: "used" | "reserved" | "guaranteed" | "overage" | "atRisk") =>
    inUnits(resource, share[field][resource], usage.currency);
  const noteOn = (row: Row) => {
    if (Object.hasOwn(row.share.atRisk, row.resource))
      return <Badge tone="warning">May not get {of(row, "atRisk")}</Badge>;
    return Object.hasOwn(row.share.overage, row.resource) && `Takes ${of(row, "overage")} of the common room`;
  };
  const columns: Column<Row>[] = [
    { title: "Share", cell: ({ share }) => share.name },
    { title: "Resource", cell: ({ resource }) => resourceName(resource) },
    { title: "Note", kind: "wide", cell: noteOn },
    { title: "Used", kind: "number", cell: (row) => of(row, "used") },
    { title: "Reserved", kind: "number", cell: (row) => of(row, "reserved") },
    { title: "Guaranteed", kind: "number", cell: (row) => of(row, "guaranteed") },
  ];
  return <Table rows={rows} columns={columns} empty="It has no shares." />;
}

export function ByGroup({ usage, finding }: { usage: Usage; finding: Finding | undefined }) {
  const { holders: listed = [], holderCount = 0 } = finding ?? {};
  const holders = listed.filter(takesRoom);
  const columns: Column<Holder>[] = [
    { title: "Holder", kind: "wide", cell: describeHolder },
    ...(holders.some(({ cluster }) => cluster)
      ? [{ title: "Cluster", cell: ({ cluster }: Holder) => <ClusterLink name={cluster} /> }]
      : []),
    ...(usage.shares.length > 0 ? [{ title: "Share", cell: ({ share }: Holder) => share || "–" }] : []),
    ...amountColumns<Holder>(usage, ({ amounts }) => amounts),
  ];
  return (
    <>
      <Table rows={holders} columns={columns} empty="Nothing holds any of its room." />
      {holderCount > listed.length && (
        <Note>And {counted(holderCount - listed.length, "smaller holder")}.</Note>
      )}
    </>
  );
}
