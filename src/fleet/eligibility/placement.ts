// Where an application should run, for a caller that removes it from every cluster that an answer leaves out.
import type { View } from "../../model/records.js";
import { Refusal } from "../../model/refusal.js";
import { LOCAL } from "../../model/scope.js";
import { selects } from "../../model/selector.js";
import { compareText, quote } from "../../model/text.js";
import type { Work } from "../../model/work.js";
import { requireCurrent } from "../../quota/clusters/clusters.js";
import { entries, type Entry } from "../inventory/entries.js";
import { eligibleClusters, type Query } from "./eligibility.js";

export const CLUSTER_ANNOTATION = "quorate.dev/cluster";

/** What Argo CD has now. */
export interface ArgoState {
  /** By our name for each. */
  readonly clusters: ReadonlyMap<string, { readonly name: string; readonly server: string }>;
  /** Each ApplicationSet's Applications. `cluster` is empty for one without the annotation. */
  readonly applications: ReadonlyMap<string, readonly { readonly name: string; readonly cluster: string }[]>;
}

/**
 * A cluster in use stays until somebody takes it out of the selector or the set. Its room, its health and all else that
 * it reports can change by themselves, or because of the application, so they decide only which clusters are added.
 */
export function* placements(
  view: View,
  query: Query,
  isKnown: (name: string) => boolean,
  now: number,
): Work<Entry[]> {
  requireCurrent(view, LOCAL, now);
  const kept = Array.from(query.current, (name) => view.get(entries, [name]) ?? notSeen(name)).filter(
    ({ labels, sets }) => selects(query.selector, labels) && (query.set === "" || sets.includes(query.set)),
  );
  const inUse = new Set(kept.map(({ cluster }) => cluster));
  const { eligible } = yield* eligibleClusters(view, { ...query, limit: Infinity }, now, isKnown);
  const added = eligible.map(({ entry }) => entry).filter(({ cluster }) => !inUse.has(cluster));
  return [...kept, ...added.slice(0, Math.max(0, query.limit - kept.length))].sort((a, b) =>
    compareText(a.name, b.name),
  );
}

function notSeen(name: string): never {
  throw new Refusal(
    "CLUSTER_NOT_CURRENT",
    `the cluster ${quote(name)} is in use, and has not been seen yet; try again`,
  );
}
