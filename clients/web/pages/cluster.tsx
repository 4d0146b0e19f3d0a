// One cluster: its state, the quotas over it, and what it runs or waits for.
import { groupBy } from "../../../src/model/grouping.js";
import { INSTANCE_TYPE } from "../../../src/model/names.js";
import { asked, asker, distance, expiry } from "../../../src/phrases/words.js";
import { listAll } from "../api/api.js";
import { useQuery } from "../api/query.js";
import {
  NodePhase,
  ReservationState,
  type Cluster,
  type Enforcement,
  type MachineGroup,
  type Node,
  type Reservation,
} from "../api/schema.js";
import { useFeed } from "../api/session.js";
import { fullestFirst } from "../limits.js";
import { useParam } from "../location.js";
import { Answered, Failure, isFinal, Pictured } from "../parts/answered.js";
import { HealthBadge, ModeBadge, SyncBadge } from "../parts/badges.js";
import { Findings } from "../parts/findings.js";
import { LimitTable } from "../parts/limit-table.js";
import { Note, Page, Panel, Stat, Stats } from "../parts/page.js";
import { Table, type Column } from "../parts/table.js";
import { figure, inUnits, priceOf, sizeOf, totalOf } from "../units.js";

/** As many nodes as Kubernetes supports in one cluster. */
const MOST_LISTED = 5000;

export function ClusterPage() {
  const cluster = useParam("name");
  const got = useQuery([cluster], (api, options) => api.inventory.getCluster({ cluster }, options), cluster);
  const explained = useQuery(
    [cluster],
    (api, options) => api.capacity.explain({ cluster }, options),
    cluster,
  );
  if (got.error && isFinal(got.error))
    return (
      <Page title={cluster || "Cluster"}>
        <Failure error={got.error} />
      </Page>
    );

  const about = got.answer?.value.cluster;
  const facts = [
    about?.displayName,
    about?.kubernetesVersion,
    about?.clusterSet && `ClusterSet ${about.clusterSet}`,
  ];
  return (
    <Page title={cluster} about={facts.filter(Boolean).join(" · ")}>
      <Summary name={cluster} sized={about} enforcement={explained.answer?.value.clusters[0]} />
      <Panel title="What is in the way">
        <Answered query={explained}>{(value) => <Findings explained={value} />}</Answered>
      </Panel>
      <Panel title="Quotas over it">
        <Pictured>
          {(picture) => (
            <LimitTable
              limits={fullestFirst(picture.usagesByCluster().get(cluster) ?? [])}
              empty="No quota is known to limit it."
            />
          )}
        </Pictured>
      </Panel>
      <Nodes cluster={cluster} />
      <Reservations cluster={cluster} />
      <Panel title="Machine groups">
        <Answered query={got}>
          {({ machineGroups }) => (
            <Table rows={machineGroups} columns={GROUPS} empty="It has no Cluster API groups." />
          )}
        </Answered>
      </Panel>
    </Page>
  );
}

/** The feed's copy of a cluster is the newest, but has no capacity or cost. */
function Summary({ name, sized, enforcement }: { name: string; sized?: Cluster; enforcement?: Enforcement }) {
  const cluster = useFeed().picture?.clusters.get(name);
  const heard = [...(enforcement?.webhooks ?? []), ...(enforcement?.plugIns ?? [])];
  const { nodes, ...capacity } = sized?.capacity ?? {};
  return (
    <Stats>
      <Stat title="Health">{cluster && <HealthBadge health={cluster.health} />}</Stat>
      <Stat
        title="Freshness"
        note={cluster?.sync?.message || (cluster?.sync?.since && `for ${distance(cluster.sync.since)}`)}
      >
        {cluster && <SyncBadge sync={cluster.sync} />}
      </Stat>
      <Stat
        title="Mode"
        note={heard.map((each) => `${each.name} called ${distance(each.time)} ago`).join(", ")}
      >
        {enforcement && <ModeBadge mode={enforcement.mode} />}
      </Stat>
      <Stat title="Nodes" note={sizeOf(capacity)}>
        {sized && (nodes === undefined ? "–" : inUnits("nodes", nodes))}
      </Stat>
      <Stat title="Cost of the nodes">{sized && priceOf(sized.cost)}</Stat>
    </Stats>
  );
}

const inPhase = (title: string, wanted: NodePhase): Column<readonly Node[]> => ({
  title,
  kind: "number",
  cell: (nodes) => figure(nodes.filter(({ phase }) => phase === wanted).length),
});
const typeOf = (node: Node | undefined) => node?.shape?.labels[INSTANCE_TYPE] ?? "No type";

const TYPES: readonly Column<readonly Node[]>[] = [
  { title: "Type", cell: ([node]) => typeOf(node) },
  { title: "Each", kind: "wide", cell: ([node]) => sizeOf(node?.shape?.capacity) },
  inPhase("Registered", NodePhase.REGISTERED),
  inPhase("Provisioning", NodePhase.PROVISIONING),
  inPhase("Terminating", NodePhase.TERMINATING),
  { title: "Cost", kind: "number", cell: (nodes) => priceOf(totalOf(nodes.map(({ cost }) => cost))) },
];

function Nodes({ cluster }: { cluster: string }) {
  const query = useQuery(
    [cluster],
    async (api, options) => {
      const { items, isWhole } = await listAll(
        (page) => api.inventory.listNodes({ cluster, ...page }, options),
        ({ nodes }) => nodes,
        MOST_LISTED,
      );
      // Nodes of one type differ a little in memory. Without a type, their size is all that they have in common.
      const kindOf = (node: Node) => node.shape?.labels[INSTANCE_TYPE] ?? sizeOf(node.shape?.capacity);
      return { types: [...groupBy(items, kindOf).values()].sort((a, b) => b.length - a.length), isWhole };
    },
    cluster,
  );
  return (
    <Panel title="Nodes by type">
      <Answered query={query}>
        {({ types, isWhole }) => (
          <>
            <Table rows={types} columns={TYPES} empty="It has no nodes." />
            {!isWhole && <Note>Only its first {figure(MOST_LISTED)} nodes are counted here.</Note>}
          </>
        )}
      </Answered>
    </Panel>
  );
}

const RESERVATIONS: readonly Column<Reservation>[] = [
  { title: "Id", cell: ({ id }) => <code>{id}</code> },
  { title: "For", cell: asker },
  {
    title: "Still to come",
    kind: "wide",
    cell: ({ slots }) =>
      slots.flatMap(({ open, node }) => (open > 0 ? asked({ count: open, node }) : [])).join(", "),
  },
  { title: "Expires", cell: ({ expireTime }) => expiry(expireTime) },
];

function Reservations({ cluster }: { cluster: string }) {
  const query = useQuery(
    [cluster],
    (api, options) =>
      listAll(
        (page) => api.capacity.listReservations({ cluster, ...page }, options),
        ({ reservations }) => reservations.filter(({ state }) => state === ReservationState.OPEN),
        MOST_LISTED,
      ),
    cluster,
  );
  return (
    <Panel title="Open reservations">
      <Answered query={query}>
        {({ items, isWhole }) => (
          <>
            <Table rows={items} columns={RESERVATIONS} keyOf={({ id }) => id} empty="No room is reserved." />
            {!isWhole && <Note>There are more than are listed here.</Note>}
          </>
        )}
      </Answered>
    </Panel>
  );
}

const GROUPS: readonly Column<MachineGroup>[] = [
  { title: "Group", cell: ({ name }) => name },
  { title: "Kind", cell: ({ kind }) => kind },
  {
    title: "Each machine",
    kind: "wide",
    cell: ({ node, problems }) =>
      [sizeOf(node?.capacity), ...problems.map(({ message }) => message)].filter(Boolean).join("; "),
  },
  { title: "Replicas", kind: "number", cell: ({ replicas }) => figure(replicas) },
  { title: "Ready", kind: "number", cell: ({ readyReplicas }) => figure(readyReplicas) },
  { title: "Reserved", kind: "number", cell: ({ reserved }) => figure(reserved) },
];
