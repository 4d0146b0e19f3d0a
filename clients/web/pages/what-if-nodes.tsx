// Where would these nodes fit, at what cost, and why not elsewhere?
import { Code, ConnectError } from "@connectrpc/connect";
import type { SubmitEvent } from "react";
import { INSTANCE_TYPE } from "../../../src/model/names.js";
import { parseSelectorText } from "../../../src/model/selector-text.js";
import { quote } from "../../../src/model/text.js";
import { counted } from "../../../src/phrases/words.js";
import { useQuery } from "../api/query.js";
import type { EligibleCluster, ExcludedCluster } from "../api/schema.js";
import { ClusterLink, hrefOf, navigate, useUrl } from "../location.js";
import { Answered } from "../parts/answered.js";
import { HealthBadge } from "../parts/badges.js";
import { Note, Panel } from "../parts/page.js";
import { Table, type Column } from "../parts/table.js";
import { figure, priceOf, sizeOf } from "../units.js";

const MOST_CLUSTERS = 5000;

export function WhatIfNodes() {
  const { search, searchParams: given } = useUrl();
  const types = useQuery([], (api, options) => api.inventory.listInstanceTypes({ pageSize: 5000 }, options));
  const field = (name: string) => ({ name, defaultValue: given.get(name) ?? "", autoComplete: "off" });

  function submit(event: SubmitEvent<HTMLFormElement>) {
    event.preventDefault();
    navigate(
      hrefOf("what-if", Object.fromEntries(new FormData(event.currentTarget)) as Record<string, string>),
    );
  }
  return (
    <>
      <Panel title="The nodes">
        <form className="question" key={search} onSubmit={submit}>
          <label className="short">
            How many
            <input
              {...field("count")}
              defaultValue={given.get("count") ?? "12"}
              type="number"
              min="1"
              required
            />
          </label>
          <label>
            Instance type
            <input {...field("type")} list="types" />
          </label>
          <label>
            Size, if the type is not known
            <input {...field("size")} placeholder="cpu=8, memory=32Gi" />
          </label>
          <label>
            Labels
            <input {...field("labels")} placeholder="team=search, zone in (a,b)" />
          </label>
          <button className="primary">Where do they fit?</button>
          <datalist id="types">
            {types.answer?.value.instanceTypes.map(({ name, capacity }) => (
              <option key={name} value={name} label={sizeOf(capacity)} />
            ))}
          </datalist>
        </form>
      </Panel>
      {given.has("count") && <Places given={given} />}
    </>
  );
}

const ELIGIBLE: readonly Column<EligibleCluster>[] = [
  {
    title: "Cluster",
    kind: "wide",
    cell: ({ cluster }) => (
      <>
        <ClusterLink name={cluster?.name ?? ""} /> <span className="quiet">{cluster?.displayName}</span>
      </>
    ),
  },
  { title: "Health", cell: ({ cluster }) => cluster && <HealthBadge health={cluster.health} /> },
  { title: "Room for", kind: "number", cell: ({ room }) => (room === undefined ? "No limit" : figure(room)) },
  { title: "They would cost", kind: "number", cell: ({ cost }) => priceOf(cost) },
];

const EXCLUDED: readonly Column<ExcludedCluster>[] = [
  { title: "Cluster", cell: ({ cluster }) => <ClusterLink name={cluster} /> },
  { title: "Why not", kind: "wide", cell: ({ reasons }) => reasons.map(({ message }) => message).join("; ") },
];

function Places({ given }: { given: URLSearchParams }) {
  const query = useQuery(
    [given.toString()],
    async (api, options) => {
      const order = [{ by: { case: "cost", value: true } } as const];
      const request = {
        roomFor: askIn(given),
        order,
        includeUnhealthy: true,
        explain: true,
        limit: MOST_CLUSTERS,
      };
      return await api.inventory.listEligibleClusters(request, options);
    },
    "",
  );
  return (
    <>
      <Panel title="Where they fit, cheapest first">
        <Answered query={query}>
          {({ eligible, eligibleCount }) => (
            <>
              <Table rows={eligible} columns={ELIGIBLE} empty="No cluster has room for all of them." />
              {eligibleCount > eligible.length && (
                <Note>And {counted(eligibleCount - eligible.length, "more cluster")}.</Note>
              )}
            </>
          )}
        </Answered>
      </Panel>
      {query.answer && !query.error && (
        <Panel title="Where they do not">
          <Table rows={query.answer.value.excluded} columns={EXCLUDED} empty="They fit everywhere." />
        </Panel>
      )}
    </>
  );
}

function askIn(given: URLSearchParams) {
  const text = (name: string) => given.get(name)?.trim() ?? "";
  const complain = (message: string) => new ConnectError(message, Code.InvalidArgument);
  if (!/^\d{1,9}$/.test(text("count"))) throw complain("How many: give a whole number.");
  if (text("type") + text("size") + text("labels") === "")
    throw complain("Give an instance type, a size or labels.");

  const selector = parseSelectorText(text("labels"));
  if ("complaint" in selector) throw complain(`Labels: ${selector.complaint}`);
  if (selector.some(({ operator }) => operator !== "In"))
    throw complain("Labels: give each its value, or its choices.");
  const labels = [...selector, ...(text("type") ? [{ key: INSTANCE_TYPE, values: [text("type")] }] : [])];

  const terms = text("size")
    .split(",")
    .filter((term) => term.trim() !== "");
  const capacity = terms.map((term) => {
    const [, resource, amount] = /^\s*(\S+?)\s*=\s*(\S+)\s*$/.exec(term) ?? [];
    if (resource && amount) return [resource, amount] as const;
    throw complain(`Size: cannot read ${quote(term)}; write terms like "cpu=8, memory=32Gi".`);
  });
  const node = {
    labels: Object.fromEntries(
      labels.flatMap(({ key, values: [only, ...more] }) =>
        only !== undefined && more.length === 0 ? [[key, only]] : [],
      ),
    ),
    undecidedLabels: labels.flatMap(({ key, values }) =>
      values.length > 1 ? { key, values: [...values] } : [],
    ),
    capacity: Object.fromEntries(capacity),
  };
  return { count: Number(text("count")), node };
}
