// The metrics that are read from the state at each scrape. What is gone from it leaves no series behind.
import { Gauge, type Registry } from "prom-client";
import { problemsOfCost } from "../fleet/quotas/unpriced.js";
import { SEES_ALL } from "../fleet/quotas/visibility.js";
import { leases } from "../ledger/lease-record.js";
import type { Replica } from "../ledger/replica.js";
import { SECOND } from "../model/limits.js";
import type { Table, View } from "../model/records.js";
import { bypasses } from "../quota/bypass/bypasses.js";
import {
  clusters,
  confirmedTime,
  isRead,
  syncOf,
  type Cluster,
  type ClusterId,
} from "../quota/clusters/clusters.js";
import { denials } from "../quota/decision/denials.js";
import { costOfCluster, type Cost } from "../quota/prices/cost.js";
import { problemsOf, latestOf, quotas, type Quota } from "../quota/validity/quotas.js";
import { FLEET } from "../quota/counting/quota-ref.js";
import { fleetUsages, limitsOf, usages, type Usage } from "../quota/counting/usage.js";
import { combine } from "../quota/validity/verdicts.js";
import { addFleetGauges } from "./fleet-gauges.js";
import { inUnits, type AddGauge, type Sample } from "./samples.js";

/** Names come from users' objects, so their number must not be the only bound. */
const MOST_SERIES = 20_000;

export function addGauges(registry: Registry, replica: Replica): void {
  const dropped = new Gauge({
    name: "quorate_series_dropped",
    help: "Series left out of a metric at the last scrape, because it has too many",
    labelNames: ["metric"],
    registers: [],
  });

  const gauge: AddGauge = (name, help, labelNames, read) => {
    const metric = new Gauge({
      name,
      help,
      labelNames,
      registers: [],
      collect() {
        const samples = [...read(replica.state, replica.now())];
        this.reset();
        for (const [labels, value] of samples.slice(0, MOST_SERIES)) this.labels(...labels).set(value);
        dropped.labels(name).set(Math.max(0, samples.length - MOST_SERIES));
      },
    });
    registry.registerMetric(metric);
  };

  const amounts = {
    limit: ["limits", "The enforced limit"],
    used: ["used", "What nodes use"],
    reserved: ["reserved", "What is held for nodes to come"],
  } as const;
  for (const [name, [field, help]] of Object.entries(amounts)) {
    gauge(
      `quorate_quota_${name}`,
      `${help}, in cores, bytes, a count or money an hour`,
      ["cluster", "quota", "resource"],
      function* (view) {
        for (const [cluster, usage] of allUsages(view)) {
          for (const [resource, amount] of usage[field])
            yield [[cluster, usage.quota, resource], inUnits(amount)];
        }
      },
    );
  }

  gauge(
    "quorate_quota_validity",
    "1 for the validity of a quota's latest generation",
    ["cluster", "quota", "validity"],
    function* (view) {
      for (const [cluster, quota] of allQuotas(view))
        yield [[cluster, quota.name, combine(latestOf(quota).verdicts)], 1];
    },
  );

  gauge(
    "quorate_quota_problem",
    "1 for each problem of a quota: NotEnforced, EnforcedButRejected, UnknownResource, UnknownField, PriceUnknown or NodesWithoutPrice",
    ["cluster", "quota", "reason"],
    function* (view) {
      for (const [cluster, quota] of allQuotas(view))
        for (const reason of new Set(
          [...problemsOf(quota), ...problemsOfCost(view, quota, SEES_ALL)].map((problem) => problem.reason),
        ))
          yield [[cluster, quota.name, reason], 1];
    },
  );

  gauge(
    "quorate_validator_awaited_seconds",
    "How long a quota's latest generation has waited for a validator",
    ["cluster", "quota", "validator"],
    function* (view, now) {
      for (const [cluster, quota] of allQuotas(view)) {
        const awaited = latestOf(quota).verdicts.filter(({ validity }) => validity === "pending");
        for (const { validator, time } of awaited)
          yield [[cluster, quota.name, validator], (now - time) / SECOND];
      }
    },
  );

  gauge(
    "quorate_denial_age_seconds",
    "The time since a quota was last in the way of an autoscaler",
    ["cluster", "quota", "dry_run"],
    function* (view, now) {
      const latest = new Map<string, Sample>();
      for (const [name, { cluster, shortfalls, dryRun, time }] of inClusters(view, denials)) {
        const age = Math.max(0, now - time) / SECOND;
        // A denial outlives its quota, which must not keep an alert firing.
        for (const { quota, fleet } of shortfalls.filter((each) => limitsOf(view, cluster, each))) {
          const labels = [fleet ? FLEET : name, quota, String(dryRun)];
          if (age < (latest.get(labels.join())?.[1] ?? Infinity)) latest.set(labels.join(), [labels, age]);
        }
      }
      yield* latest.values();
    },
  );

  gauge(
    "quorate_source_state",
    "1 for how well a cluster is known: unwatched, loading, current or stale",
    ["cluster", "state"],
    function* (view, now) {
      for (const [name, cluster] of named(view)) yield [[name, syncOf(view, cluster, now).state], 1];
    },
  );

  gauge(
    "quorate_source_age_seconds",
    "The time since a cluster that has been read was last confirmed",
    ["cluster"],
    function* (view, now) {
      for (const [name, { id, sync }] of named(view))
        if (isRead(sync)) yield [[name], (now - confirmedTime(view, id)) / SECOND];
    },
  );

  gauge(
    "quorate_cluster_hourly_cost",
    "What a cluster's nodes cost by the hour, at the listed prices",
    ["cluster", "currency"],
    function* (view) {
      for (const [name, { hourly, currency }] of allCosts(view)) yield [[name, currency], inUnits(hourly)];
    },
  );

  gauge(
    "quorate_cluster_unpriced_nodes",
    "The nodes of a cluster that the price list does not cover",
    ["cluster"],
    function* (view) {
      for (const [name, { unpricedCount }] of allCosts(view)) yield [[name], unpricedCount];
    },
  );

  gauge(
    "quorate_bypass_remaining_seconds",
    "The time until a bypass of a cluster, an inventory or the fleet ends",
    ["cluster"],
    function* (view, now) {
      for (const { scope, endTime } of view.scan(bypasses, []))
        if (now < endTime) yield [[scope], (endTime - now) / SECOND];
    },
  );

  gauge(
    "quorate_lease_held",
    "1 while some replica holds the lease, as far as this one knows",
    [],
    (view, now) => [[[], Number((view.get(leases, [])?.until ?? 0) > now)]],
  );
  addFleetGauges(gauge);
  registry.registerMetric(dropped);
}

/** Each real cluster once, under its first name. */
function* named(view: View): Iterable<[string, Cluster]> {
  for (const cluster of view.scan(clusters, []))
    if (cluster.names[0] !== undefined) yield [cluster.names[0], cluster];
}

function* inClusters<V extends { readonly cluster: ClusterId }>(
  view: View,
  table: Table<V>,
): Iterable<[string, V]> {
  for (const [name, { id, sync }] of named(view))
    for (const record of isRead(sync) ? view.scan(table, [id]) : []) yield [name, record];
}

/** FleetQuotas come first, so that they are never among the series that are dropped. */
function* allQuotas(view: View): Iterable<[string, Quota]> {
  for (const quota of view.scan(quotas, [FLEET])) yield [FLEET, quota];
  yield* inClusters(view, quotas);
}

function* allUsages(view: View): Iterable<[string, Usage]> {
  for (const usage of view.scan(fleetUsages, [])) yield [FLEET, usage];
  yield* inClusters(view, usages);
}

function* allCosts(view: View): Iterable<[string, Cost]> {
  for (const [name, { id, sync }] of named(view)) {
    const cost = isRead(sync) && costOfCluster(view, id);
    if (cost) yield [name, cost];
  }
}
