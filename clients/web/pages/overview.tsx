// Is anything blocked, how full is each quota, and what do the nodes cost?
import { counted } from "../../../src/phrases/words.js";
import { useQuery } from "../api/query.js";
import { SyncState, type ExplainResponse } from "../api/schema.js";
import { useFeed } from "../api/session.js";
import { fullestFirst, limitsOf } from "../limits.js";
import { useParam } from "../location.js";
import { Answered, Pictured } from "../parts/answered.js";
import { Search } from "../parts/filters.js";
import { Findings, isBlocking } from "../parts/findings.js";
import { LimitTable } from "../parts/limit-table.js";
import { Page, Panel, Stat, Stats } from "../parts/page.js";
import { figure, priceOf, totalOf } from "../units.js";

export function Overview() {
  const explained = useQuery([], (api, options) => api.capacity.explain({}, options), "");
  const wanted = useParam("find").trim().toLowerCase();
  return (
    <Page title="Overview">
      <Summary explained={explained.error ? undefined : explained.answer?.value} />
      <Panel title="What is in the way">
        <Answered query={explained}>{(value) => <Findings explained={value} />}</Answered>
      </Panel>
      <Panel title="Quotas, fullest first" tools={<Search name="find" title="Quota or cluster" />}>
        <Pictured>
          {({ usages }) => (
            <LimitTable
              limits={fullestFirst(
                usages.filter(({ quota, cluster }) => `${quota} ${cluster}`.includes(wanted)),
              )}
              empty={
                usages.length > 0
                  ? "No quota or cluster has that in its name."
                  : "No quota is enforced. Apply a CapacityQuota or a FleetQuota, and it shows here."
              }
            />
          )}
        </Pictured>
      </Panel>
    </Page>
  );
}

function Summary({ explained }: { explained: ExplainResponse | undefined }) {
  const { picture } = useFeed();
  const [usages, clusters] = [picture?.usages, picture?.distinctClusters];
  const full = usages?.filter((usage) => limitsOf(usage).some(({ state }) => state !== "room"));
  const current = clusters?.filter(({ sync }) => sync?.state === SyncState.CURRENT);
  const cost = totalOf(explained?.clusters.map((each) => each.cost) ?? []);
  const unpriced = cost?.unpricedCount
    ? `${counted(cost.unpricedCount, "node")} without a price`
    : "at the listed prices";
  return (
    <Stats>
      <Stat title="Blocked now" note="counted by cause of refusal">
        {explained && blockingCount(explained)}
      </Stat>
      <Stat title="Full quotas" note={usages && `of ${figure(usages.length)} enforced`}>
        {full && figure(full.length)}
      </Stat>
      <Stat title="Current clusters" note={clusters && `of ${figure(clusters.length)} listed`}>
        {current && figure(current.length)}
      </Stat>
      <Stat title="Cost of the nodes" note={explained && (cost ? unpriced : "the service has no price list")}>
        {explained && priceOf(cost)}
      </Stat>
    </Stats>
  );
}

/** The worst come first, so those that were left off may block only if the last one does. */
function blockingCount({ findings, findingCount }: ExplainResponse): string {
  const count = findings.filter(isBlocking).length;
  return figure(count) + (count === findings.length && findingCount > count ? " or more" : "");
}
