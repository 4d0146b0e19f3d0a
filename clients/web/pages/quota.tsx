// One quota: its use now and over time, who holds its room, and its generations.
import type { CallOptions } from "@connectrpc/connect";
import { clustersOf, selectorOf } from "../../../src/phrases/words.js";
import { FLEET } from "../../../src/quota/counting/quota-ref.js";
import { listAll, type Api } from "../api/api.js";
import { useQuery } from "../api/query.js";
import { EventKind, type Quota } from "../api/schema.js";
import { useFeed } from "../api/session.js";
import { fullestFirst } from "../limits.js";
import { ClusterLink, useParam } from "../location.js";
import { Answered, Failure, isFinal, Pictured } from "../parts/answered.js";
import { SyncBadge } from "../parts/badges.js";
import { EventTable } from "../parts/event-table.js";
import { SpanChoice, useSpan, type Span } from "../parts/filters.js";
import { Findings } from "../parts/findings.js";
import { Generations } from "../parts/generations.js";
import { ByCluster, ByGroup, ByShare } from "../parts/holders.js";
import { LimitTable } from "../parts/limit-table.js";
import { Note, Page, Panel } from "../parts/page.js";
import { UsageChart, type UsageOverTime } from "../parts/usage-chart.js";
import { msOf } from "../units.js";

const MOST_EPISODES = 2000;

interface Named {
  readonly cluster: string;
  readonly name: string;
}

export function QuotaPage() {
  const [cluster, name] = [useParam("cluster"), useParam("name")];
  const follows = cluster === FLEET ? "" : cluster;
  const got = useQuery(
    [cluster, name],
    (api, options) => api.quotas.getQuota({ cluster, name }, options),
    follows,
  );
  const explained = useQuery(
    [cluster, name],
    (api, options) => api.capacity.explain({ cluster, quota: name }, options),
    follows,
  );
  const { picture } = useFeed();
  const [quota, usage] = [got.answer?.value.quota, picture?.usageOf(cluster, name)];

  // History outlives a quota, so it is shown even if the quota is gone.
  if (got.error && isFinal(got.error))
    return (
      <Page title={name || "Quota"}>
        <Failure error={got.error} />
        <History cluster={cluster} name={name} />
      </Page>
    );
  return (
    <Page title={name} about={quota && <About quota={quota} />}>
      <Panel title="Limits">
        <Pictured>
          {() => (
            <LimitTable
              limits={fullestFirst(usage ? [usage] : [])}
              isOfOneQuota
              empty="It limits nothing, because none of its generations is enforced."
            />
          )}
        </Pictured>
        <Answered query={explained}>{(value) => <Findings explained={value} />}</Answered>
      </Panel>
      <History cluster={cluster} name={name} />
      {usage && cluster === FLEET && (
        <Panel title="Who holds the room, by cluster">
          <ByCluster usage={usage} parts={picture?.partsOf(name) ?? []} />
        </Panel>
      )}
      {usage && usage.shares.length > 0 && (
        <Panel title="Who holds the room, by share">
          <ByShare usage={usage} />
        </Panel>
      )}
      {usage && (
        <Panel title="Who holds the room, by group">
          <Answered query={explained}>
            {({ findings }) => (
              <ByGroup usage={usage} finding={findings.find(({ holderCount }) => holderCount > 0)} />
            )}
          </Answered>
        </Panel>
      )}
      <Panel title="Generations">
        <Answered query={got}>
          {(value) => value.quota && <Generations quota={value.quota} earlier={value.history} />}
        </Answered>
      </Panel>
    </Page>
  );
}

function About({ quota: { cluster, enforced, latest } }: { quota: Quota }) {
  const sync = useFeed().picture?.clusters.get(cluster)?.sync;
  const spec = (enforced ?? latest)?.spec;
  const nodes = <code>{selectorOf(spec)}</code>;
  if (cluster === FLEET)
    return (
      <>
        FleetQuota over {nodes} in <code>{clustersOf(spec)}</code>
      </>
    );
  return (
    <>
      CapacityQuota over {nodes} in <ClusterLink name={cluster} /> {sync && <SyncBadge sync={sync} />}
    </>
  );
}

function History({ cluster, name }: Named) {
  const span = useSpan("24h");
  const query = useQuery([cluster, name, span.name], (api, options) =>
    readHistory(api, { cluster, name }, span, options),
  );
  return (
    <Panel title="Use over time" tools={<SpanChoice span={span} />}>
      <Answered query={query}>
        {(history) => {
          const resources = new Set(
            history.periods.flatMap((each) => each.resources.map(({ resource }) => resource)),
          );
          return (
            <>
              {[...resources].sort().map((resource) => (
                <UsageChart key={resource} history={history} resource={resource} />
              ))}
              <Note>
                {resources.size > 0
                  ? "Use is used plus reserved. ▼ marks refusals, and time that is shaded grey was not recorded."
                  : "Nothing has been recorded in this time. History is a few seconds behind."}
              </Note>
              <EventTable events={history.episodes} empty="It has refused no ask in this time." />
            </>
          );
        }}
      </Answered>
    </Panel>
  );
}

async function readHistory(
  api: Api,
  { cluster, name }: Named,
  span: Span,
  options: CallOptions,
): Promise<UsageOverTime> {
  const request = { cluster, quota: name, startTime: span.startTime() };
  const kinds = [EventKind.REFUSAL_EPISODE];
  const [{ firstPage, items }, episodes] = await Promise.all([
    listAll(
      (page) => api.history.getUsageHistory({ ...request, ...page }, options),
      ({ periods }) => periods,
    ),
    listAll(
      (page) => api.history.listEvents({ ...request, kinds, ...page }, options),
      ({ events }) => events,
      MOST_EPISODES,
    ),
  ]);
  return {
    span: [msOf(firstPage.startTime), msOf(firstPage.endTime)],
    stepSeconds: firstPage.stepSeconds,
    periods: items,
    // A FleetQuota may have the same name as one of the cluster's own.
    episodes: episodes.items.filter(({ fleetQuota }) => fleetQuota === (cluster === FLEET)),
  };
}
