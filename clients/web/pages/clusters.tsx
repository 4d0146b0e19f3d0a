// Every cluster that the caller may see.
import { compareText } from "../../../src/model/text.js";
import type { Picture } from "../api/picture.js";
import { useQuery } from "../api/query.js";
import { Health, SyncState, type Cluster, type Enforcement } from "../api/schema.js";
import { fullestFirst } from "../limits.js";
import { ClusterLink, QuotaLink, useParam } from "../location.js";
import { Failure, Pictured } from "../parts/answered.js";
import { HealthBadge, ModeBadge, SyncBadge } from "../parts/badges.js";
import { Choice, Search } from "../parts/filters.js";
import { Meter } from "../parts/meter.js";
import { Page, Panel } from "../parts/page.js";
import { Table, type Column } from "../parts/table.js";
import { priceOf } from "../units.js";

const STATES = [
  ["", "All"],
  ["trouble", "Unhealthy or not current"],
] as const;

const isInTrouble = ({ health, sync }: Cluster) =>
  health === Health.UNHEALTHY || sync?.state !== SyncState.CURRENT;

export function Clusters() {
  const { answer, error } = useQuery([], (api, options) => api.capacity.explain({}, options), "");
  const [wanted, state] = [useParam("find").trim().toLowerCase(), useParam("state")];
  const isWanted = (cluster: Cluster) =>
    `${cluster.name} ${cluster.displayName}`.toLowerCase().includes(wanted) &&
    (state === "" || isInTrouble(cluster));
  const tools = (
    <>
      <Search name="find" title="Name" />
      <Choice name="state" title="State" options={STATES} />
    </>
  );
  return (
    <Page title="Clusters">
      <Panel title="By name" tools={tools}>
        {error && <Failure error={error} />}
        <Pictured>
          {(picture) => (
            <Table
              rows={[...picture.clusters.values()]
                .filter(isWanted)
                .sort((a, b) => compareText(a.name, b.name))}
              columns={columnsFor(picture, error ? [] : (answer?.value.clusters ?? []))}
              keyOf={({ name }) => name}
              empty={
                picture.clusters.size > 0
                  ? "No cluster passes these filters."
                  : "Your inventories list no cluster."
              }
            />
          )}
        </Pictured>
      </Panel>
    </Page>
  );
}

function columnsFor(picture: Picture, enforcements: readonly Enforcement[]): Column<Cluster>[] {
  // Explain has a cluster only under the first of its names.
  const identityOf = (name: string) => picture.clusters.get(name)?.identity || name;
  const byIdentity = new Map(enforcements.map((each) => [identityOf(each.cluster), each]));
  const enforcementOf = ({ name }: Cluster) => byIdentity.get(identityOf(name));
  const usages = picture.usagesByCluster();
  const fullestOf = ({ name }: Cluster) => fullestFirst(usages.get(name) ?? [])[0];
  return [
    {
      title: "Cluster",
      cell: ({ name, displayName }) => (
        <>
          <ClusterLink name={name} /> <span className="quiet">{displayName}</span>
        </>
      ),
    },
    { title: "Version", cell: ({ kubernetesVersion }) => kubernetesVersion || "–" },
    { title: "Health", cell: ({ health }) => <HealthBadge health={health} /> },
    { title: "Freshness", cell: ({ sync }) => <SyncBadge sync={sync} /> },
    {
      title: "Mode",
      cell(cluster) {
        const enforcement = enforcementOf(cluster);
        return enforcement ? <ModeBadge mode={enforcement.mode} /> : "…";
      },
    },
    {
      title: "Fullest quota",
      cell(cluster) {
        const usage = fullestOf(cluster)?.usage;
        return usage ? <QuotaLink cluster={usage.cluster} name={usage.quota} /> : "–";
      },
    },
    {
      title: "Its use",
      kind: "wide",
      cell(cluster) {
        const limit = fullestOf(cluster);
        return limit && <Meter limit={limit} />;
      },
    },
    { title: "Cost", kind: "number", cell: (cluster) => priceOf(enforcementOf(cluster)?.cost) },
  ];
}
