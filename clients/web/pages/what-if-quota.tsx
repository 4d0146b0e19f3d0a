// What would this pasted quota do?
import type { SubmitEvent } from "react";
import { LOCAL } from "../../../src/model/scope.js";
import { counted } from "../../../src/phrases/words.js";
import { FLEET } from "../../../src/quota/counting/quota-ref.js";
import { useQuery } from "../api/query.js";
import { Validity, type ClusterUsages, type DiffQuotaResponse, type Usage } from "../api/schema.js";
import { useFeed } from "../api/session.js";
import { fullestFirst } from "../limits.js";
import { navigate, useUrl } from "../location.js";
import { Answered } from "../parts/answered.js";
import { Badge } from "../parts/badges.js";
import { Choice } from "../parts/filters.js";
import { SpecEdit, Verdicts } from "../parts/generations.js";
import { ByCluster, ByShare } from "../parts/holders.js";
import { LimitTable } from "../parts/limit-table.js";
import { Note, Panel } from "../parts/page.js";

const EXAMPLE = `apiVersion: autoscaling.x-k8s.io/v1beta1
kind: CapacityQuota
metadata:
  name: general
spec:
  limits:
    resources: { cpu: 256, memory: 1Ti }`;

export function WhatIfQuota() {
  const url = useUrl();
  // In the fragment, which is not sent with a request for the page and so may be of any length.
  const text = new URLSearchParams(url.hash.slice(1)).get("manifest") ?? "";
  const names = useFeed().picture?.clusterNames ?? [];
  const usual = names.includes(LOCAL) ? LOCAL : (names[0] ?? "");
  const cluster = url.searchParams.get("cluster") ?? usual;

  function submit(event: SubmitEvent<HTMLFormElement>) {
    event.preventDefault();
    const manifest = new FormData(event.currentTarget).get("manifest") as string;
    navigate(`#${new URLSearchParams({ manifest }).toString()}`);
  }
  return (
    <>
      <Panel title="The quota">
        <form className="question" onSubmit={submit}>
          <label className="whole">
            A CapacityQuota or a FleetQuota, as YAML or JSON
            <textarea
              key={text}
              name="manifest"
              defaultValue={text}
              placeholder={EXAMPLE}
              rows={10}
              spellCheck={false}
              required
            />
          </label>
          <Choice
            name="cluster"
            title="The cluster of a CapacityQuota"
            options={names.map((name) => [name, name])}
            byDefault={usual}
          />
          <button className="primary">What would it do?</button>
        </form>
      </Panel>
      {text !== "" && cluster !== "" && <Effects text={text} cluster={cluster} />}
    </>
  );
}

function Effects({ text, cluster }: { text: string; cluster: string }) {
  const query = useQuery(
    [text, cluster],
    async (api, options) => {
      // Only this page needs a YAML parser.
      const { quotasIn } = await import("./manifests.js");
      const requests = quotasIn(text).map(({ name, spec, isFleetQuota }) => ({
        name,
        spec,
        cluster: isFleetQuota ? FLEET : cluster,
      }));
      return Promise.all(
        requests.map(async (each) => ({ ...each, diff: await api.quotas.diffQuota(each, options) })),
      );
    },
    "",
  );
  return (
    <Answered query={query}>{(all) => all.map((each, index) => <Effect key={index} {...each} />)}</Answered>
  );
}

function Effect({ name, cluster, diff }: { name: string; cluster: string; diff: DiffQuotaResponse }) {
  const { current, proposed, changed, usage, warnings, partial } = diff;
  const isRejected = proposed?.validity === Validity.INVALID;
  const outcome = isRejected ? "be rejected" : !current ? "be created" : changed ? "change" : "stay as it is";
  return (
    <Panel title={`${name} would ${outcome}`}>
      <div className="explanation">
        <SpecEdit
          before={current?.latest?.spec}
          after={proposed?.spec}
          cluster={cluster}
          currency={usage?.currency}
        />
        <Verdicts verdicts={proposed?.verdicts ?? []} />
      </div>
      {warnings.map((warning) => (
        <Note key={warning}>
          <Badge tone="warning">Warning</Badge> {warning}
        </Note>
      ))}
      {isRejected && (
        <Note>
          {current?.enforced
            ? `Generation ${current.enforced.number} would stay enforced.`
            : "It would limit nothing."}
        </Note>
      )}
      {usage && !isRejected && (
        <>
          <h3>Today's nodes against its limits</h3>
          {partial && <Note>Only the clusters that you may read are counted.</Note>}
          <LimitTable limits={fullestFirst([usage])} isOfOneQuota empty="It has no limits." />
          {usage.shares.length > 0 && <ByShare usage={usage} />}
          <Clusters title="Clusters that would enter" usage={usage} list={diff.entering} />
          <Clusters title="Clusters that would leave" usage={current?.usage ?? usage} list={diff.leaving} />
          <Clusters title="Clusters that would be over together" usage={usage} list={diff.over} />
        </>
      )}
    </Panel>
  );
}

function Clusters({ title, usage, list }: { title: string; usage: Usage; list: ClusterUsages | undefined }) {
  if (!list?.count) return null;
  return (
    <>
      <h3>{title}</h3>
      <ByCluster usage={usage} parts={list.clusters} />
      {list.count > list.clusters.length && (
        <Note>And {counted(list.count - list.clusters.length, "more cluster")}.</Note>
      )}
    </>
  );
}
