// Stores a quota that a source has seen, with a new generation if its spec has changed.
import { equal } from "../../model/equal.js";
import type { Draft } from "../../model/records.js";
import type { Cluster } from "../clusters/clusters.js";
import type { ObservedQuota } from "../observed.js";
import { findQuota, putQuota, quotas, type Quota } from "./quotas.js";
import { FLEET_HOME, validatorsOf } from "./validators.js";
import type { Generation } from "./verdicts.js";

export function observeQuota(
  draft: Draft,
  cluster: Cluster,
  observed: ObservedQuota,
  newUid: () => string,
  now: number,
): void {
  const home = observed.kind === "FleetQuota" ? FLEET_HOME : cluster;
  let known = findQuota(draft, home.id, observed.name);
  if (known && observed.uid !== "" && observed.uid !== known.uid) {
    draft.remove(quotas, known);
    known = undefined;
  }
  const quota: Quota = {
    cluster: home.id,
    name: observed.name,
    uid: known?.uid ?? (observed.uid || newUid()),
    uidIsOurs: known ? known.uidIsOurs : observed.uid === "" || undefined,
    labels: observed.labels,
    generations: withObserved(known?.generations ?? [], observed, now),
    enforced: known?.enforced,
    unknownResources: known?.unknownResources,
    inherited: known?.inherited ?? cluster.sync.state === "loading",
  };
  putQuota(draft, quota, validatorsOf(draft, home), now);
}

function withObserved(
  generations: readonly Generation[],
  observed: ObservedQuota,
  now: number,
): Generation[] {
  const [latest, ...older] = generations;
  const { spec, changedBy } = observed;
  // Our generation number can run ahead of the object's (see below). Its conditions may then be about another spec.
  const inStep = (number: number) => observed.generation === 0 || observed.generation === number;
  const about = (number: number) =>
    inStep(number)
      ? observed.conditions.filter(({ observedGeneration }) => observedGeneration === number)
      : [];

  if (latest && observed.generation <= latest.number && equal(latest.spec, spec)) {
    return [{ ...latest, conditions: about(latest.number) }, ...older];
  }
  // A new spec is a new generation even if `metadata.generation` has not gone up, as when someone edits a dump or
  // restores etcd. Otherwise it would inherit verdicts that were given for another spec.
  const number = Math.max(observed.generation, (latest?.number ?? 0) + 1);
  return [{ number, spec, verdicts: [], conditions: about(number), time: now, changedBy }, ...generations];
}
