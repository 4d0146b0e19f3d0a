// What is happening, from the feed, and what happened, from history.
import { about, clusterOf } from "../../../src/phrases/changes.js";
import { word } from "../../../src/phrases/words.js";
import { FLEET } from "../../../src/quota/counting/quota-ref.js";
import { listAll } from "../api/api.js";
import type { Seen } from "../api/feed.js";
import { useQuery } from "../api/query.js";
import { ChangeType, EventKind, type Change } from "../api/schema.js";
import { useFeed } from "../api/session.js";
import { ClusterLink, useParam } from "../location.js";
import { Answered } from "../parts/answered.js";
import { Badge } from "../parts/badges.js";
import { EventTable } from "../parts/event-table.js";
import { Choice, ClusterChoice, Search, SpanChoice, useSpan } from "../parts/filters.js";
import { Note, Page, Panel } from "../parts/page.js";
import { Table, type Column } from "../parts/table.js";
import { figure, moment } from "../units.js";

const MOST_EVENTS = 1000;

type Subject = Change["object"];

interface Kind {
  readonly title: string;
  readonly changes: readonly Subject["case"][];
  readonly events: readonly EventKind[];
}

const KINDS = new Map<string, Kind>([
  ["refusals", { title: "Refusals", changes: ["denial"], events: [EventKind.REFUSAL_EPISODE] }],
  ["reservations", { title: "Reservations", changes: ["reservation"], events: [] }],
  ["nodes", { title: "Nodes", changes: ["node", "machineGroup"], events: [EventKind.UNRESERVED_NODES] }],
  [
    "quotas",
    {
      title: "Edits and verdicts",
      changes: ["quota", "fleetQuota", "validator"],
      events: [EventKind.LIMIT_CHANGED, EventKind.VALIDITY_CHANGED],
    },
  ],
  ["clusters", { title: "Clusters", changes: ["cluster"], events: [] }],
  ["bypasses", { title: "Bypasses", changes: [], events: [EventKind.BYPASS] }],
]);

interface Filter {
  readonly cluster: string;
  readonly quota: string;
  readonly kind: Kind | undefined;
}

export function Activity() {
  const filter = {
    cluster: useParam("cluster"),
    quota: useParam("quota").trim(),
    kind: KINDS.get(useParam("kind")),
  };
  const tools = (
    <>
      <ClusterChoice />
      <Search name="quota" title="Quota's name" />
      <Choice
        name="kind"
        title="Kind"
        options={[["", "All"], ...Array.from(KINDS, ([name, { title }]) => [name, title] as const)]}
      />
    </>
  );
  return (
    <Page title="Activity" tools={tools}>
      <Happening {...filter} />
      <Happened {...filter} />
    </Page>
  );
}

const CHANGES: readonly Column<Seen>[] = [
  { title: "Time", cell: ({ change }) => <time>{moment(change.time)}</time> },
  {
    title: "Kind",
    cell: ({ change: { type, object } }) =>
      object.case === "denial" && type !== ChangeType.DELETED ? (
        <Badge tone={object.value.dryRun ? "warning" : "bad"}>
          {object.value.dryRun ? "Would deny" : "Denied"}
        </Badge>
      ) : (
        `${word(ChangeType, type)} ${object.case?.replace(/[A-Z]/, " $&").toLowerCase() ?? ""}`
      ),
  },
  { title: "Where", cell: ({ change }) => <ClusterLink name={placeOf(change.object)} /> },
  { title: "What", kind: "wide", cell: ({ change }) => about(change.object)?.join(": ") },
  { title: "By", cell: ({ change }) => change.actor },
];

function Happening({ cluster, quota, kind }: Filter) {
  const isWanted = ({ change: { object } }: Seen) => {
    const quotas = quotasOf(object).filter((each) => cluster !== FLEET || each.cluster === FLEET);
    return (
      (!kind || kind.changes.includes(object.case)) &&
      (cluster === FLEET ? quotas.length > 0 : cluster === "" || placeOf(object) === cluster) &&
      (quota === "" || quotas.some((each) => each.quota === quota))
    );
  };
  return (
    <Panel title="Happening now">
      <Table
        rows={useFeed().recent.filter(isWanted).reverse()}
        columns={CHANGES}
        keyOf={({ number }) => number}
        rowsAtFirst={10}
        empty="No such change has been seen since the console was opened. New ones show here at once."
      />
    </Panel>
  );
}

function placeOf(subject: Subject): string {
  if (subject.case === "fleetQuota") return FLEET;
  return subject.case === "cluster" ? subject.value.name : clusterOf(subject);
}

/** A reservation or a node does not say which quotas count it. */
function quotasOf(subject: Subject): readonly { readonly cluster: string; readonly quota: string }[] {
  if (subject.case === "denial") return subject.value.shortfalls;
  const isQuota = subject.case === "quota" || subject.case === "fleetQuota";
  return isQuota ? [{ cluster: subject.value.cluster, quota: subject.value.name }] : [];
}

function Happened({ cluster, quota, kind }: Filter) {
  const span = useSpan("7d");
  const query = useQuery([cluster, quota, kind, span.name], (api, options) => {
    const request = { cluster, quota, kinds: [...(kind?.events ?? [])], startTime: span.startTime() };
    return listAll(
      (page) => api.history.listEvents({ ...request, ...page }, options),
      ({ events }) => events,
      MOST_EVENTS,
    );
  });
  return (
    <Panel title="History" tools={<SpanChoice span={span} />}>
      {kind?.events.length === 0 ? (
        <Note>History does not keep changes of this kind.</Note>
      ) : (
        <Answered query={query}>
          {({ items, isWhole }) => (
            <>
              <EventTable events={items} empty="Nothing of the kind was recorded in this time." />
              {!isWhole && (
                <Note>These are the latest {figure(items.length)}. Filter them to see earlier ones.</Note>
              )}
            </>
          )}
        </Answered>
      )}
    </Panel>
  );
}
