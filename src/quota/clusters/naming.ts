// Adds and removes a cluster's names. Its records are keyed by its id, so they do not move.
import { equal } from "../../model/equal.js";
import { touched, type Draft, type Table } from "../../model/records.js";
import { LOCAL } from "../../model/scope.js";
import { compareText } from "../../model/text.js";
import { clusters, loadingSince, type Cluster, type ClusterId } from "./clusters.js";
import { denials } from "../decision/denials.js";
import { nodes } from "../counting/nodes.js";
import { putQuota, quotas } from "../validity/quotas.js";
import { reservations } from "../reservations/reservations.js";
import { coverages, usages } from "../counting/usage.js";
import { validatorsOf } from "../validity/validators.js";

export function addName(draft: Draft, id: ClusterId, name: string, now: number): void {
  const cluster = draft.get(clusters, [id]) ?? { id, names: [], sync: loadingSince(now), problems: [] };
  const names = [...cluster.names, name].sort(
    (a, b) => Number(b === LOCAL) - Number(a === LOCAL) || compareText(a, b),
  );
  rename(draft, { ...cluster, names, awaitedUntil: undefined }, now);
}

export function removeName(draft: Draft, cluster: Cluster, name: string, now: number): void {
  const names = cluster.names.filter((each) => each !== name);
  // Nobody watches it from here on, so if it comes back it must be read again before it is trusted.
  if (names.length === 0) draft.put(clusters, { ...cluster, names, sync: loadingSince(now), problems: [] });
  else rename(draft, { ...cluster, names }, now);
}

/** A validator's scope goes by cluster name, so a change of names has every quota judged again. */
function rename(draft: Draft, cluster: Cluster, now: number): void {
  draft.put(clusters, cluster);
  const judges = validatorsOf(draft, cluster);
  for (const quota of draft.scan(quotas, [cluster.id])) putQuota(draft, quota, judges, now);
}

/** A cluster that is in two inventories has two names. The feed repeats these tables' records under each name. */
const SHOWN_BY_NAME: readonly Table<{ readonly cluster: ClusterId }>[] = [
  quotas,
  nodes,
  reservations,
  denials,
  usages,
  coverages,
];

/**
 * Puts the cluster's record into each commit that changes something in it, so that a watcher who resumes later knows
 * its names at that time. If the names change, all its records go in too: they appear or vanish under a name.
 */
export function mentionNames(draft: Draft): void {
  for (const { before, after } of draft.changes(clusters)) {
    if (!before || !after || equal(before.names, after.names)) continue;
    for (const table of SHOWN_BY_NAME)
      for (const record of draft.scan(table, [after.id])) draft.mention(table, record);
  }
  for (const id of new Set(
    SHOWN_BY_NAME.flatMap((table) => touched(draft, table).map(({ cluster }) => cluster)),
  )) {
    const cluster = draft.get(clusters, [id]);
    if (cluster) draft.mention(clusters, cluster);
  }
}
