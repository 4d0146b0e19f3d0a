// Works out which clusters each FleetQuota covers, and counts a cluster from scratch when that may have changed.
import { equal } from "../../model/equal.js";
import { putOrRemove, type Draft, type View } from "../../model/records.js";
import { inventoryOf } from "../../model/scope.js";
import { selects } from "../../model/selector.js";
import { clusters, confirmedTime, type Cluster } from "../../quota/clusters/clusters.js";
import { FLEET } from "../../quota/counting/quota-ref.js";
import { countCoverage } from "../../quota/counting/totals.js";
import {
  coverages,
  coveragesByQuota,
  fleetUsages,
  type Coverage,
  type Standing,
} from "../../quota/counting/usage.js";
import type { ClusterChoice } from "../../quota/validity/fleet-spec.js";
import { quotas } from "../../quota/validity/quotas.js";
import { entries, type Entry } from "../inventory/entries.js";
import { changedFleetQuotas, rulesOf, type FleetRules } from "./rules.js";
import { emptyTotal } from "./totals.js";

/** It is safe to repeat. */
export function deriveCoverage(draft: Draft): void {
  for (const name of changedFleetQuotas(draft)) {
    const rules = rulesOf(draft, name);
    putOrRemove(draft, fleetUsages, [name], rules && emptyTotal(rules));
    if (rules) for (const cluster of draft.list(clusters, [])) cover(draft, rules, cluster);
    else for (const coverage of draft.list(coveragesByQuota, [name])) draft.remove(coverages, coverage);
  }

  const chosenBy = (entry: Entry | undefined) => entry && [entry.cluster, entry.labels, entry.sets];
  const relisted = draft
    .changes(entries)
    .flatMap(({ before, after }) =>
      equal(chosenBy(before), chosenBy(after)) ? [] : [before?.cluster, after?.cluster],
    );
  const resynced = draft
    .changes(clusters)
    .flatMap(({ before, after }) =>
      after && (!before || standingOf(before) !== standingOf(after)) ? [after.id] : [],
    );
  const affected = new Set([...relisted, ...resynced].filter((id) => id !== undefined));
  if (affected.size === 0) return;

  const all = draft.list(quotas, [FLEET]).flatMap(({ name }) => rulesOf(draft, name) ?? []);
  for (const id of affected) {
    const cluster = draft.get(clusters, [id]);
    if (cluster) for (const rules of all) cover(draft, rules, cluster);
  }
}

function cover(draft: Draft, rules: FleetRules, cluster: Cluster): void {
  const key = [cluster.id, rules.quota];
  const old = draft.get(coverages, key);
  const shares = sharesIn(draft, rules, cluster, old);
  const standing = standingOf(cluster);
  putOrRemove(
    draft,
    coverages,
    key,
    shares && countCoverage(draft, { cluster: cluster.id, standing }, rules, shares),
  );
}

/** The names of the shares that are for a cluster. Undefined if the quota does not cover it. */
export function sharesIn(
  view: View,
  rules: FleetRules,
  { id, names }: Cluster,
  old: Coverage | undefined,
): string[] | undefined {
  // A cluster that has left every inventory may be on its way to another, so it stays as it was. One that was never
  // read has nothing to keep, like the placeholder of a member that has now been reached.
  if (names.length === 0) {
    if (!old || confirmedTime(view, id) === 0) return undefined;
    return rules.shares
      .map(({ name }) => name)
      .filter((name) => old.shares.some((each) => each.name === name));
  }

  const listed = names.flatMap((name) => view.get(entries, [name]) ?? []);
  const isChosen = (choice: ClusterChoice) => listed.some((entry) => chooses(choice, entry));
  if (!isChosen(rules.clusters)) return undefined;
  return rules.shares.filter((share) => isChosen(share.clusters)).map(({ name }) => name);
}

function chooses(
  { inventories, clusterSet, selector }: ClusterChoice,
  { name, sets, labels }: Entry,
): boolean {
  return (
    (inventories.length === 0 || inventories.includes(inventoryOf(name))) &&
    (clusterSet === "" || sets.includes(clusterSet)) &&
    selects(selector, labels)
  );
}

export function standingOf({ names, sync }: Cluster): Standing {
  return names.length === 0 ? "left" : sync.state;
}
