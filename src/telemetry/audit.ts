// The audit trail: a line for each change that bears on who may have how much.
import { machineOfPart } from "../fleet/cluster-api/counting.js";
import { groups } from "../fleet/cluster-api/groups.js";
import { scaleUps } from "../fleet/cluster-api/scale-ups.js";
import { roomFreedBy } from "../fleet/quotas/leaving.js";
import { changesIn, type Commit } from "../ledger/commit.js";
import type { Ledger } from "../ledger/ledger.js";
import { formatResources } from "../model/resources.js";
import { logAbout, type Log } from "../runtime/logging.js";
import type { Change, View } from "../model/records.js";
import type { Shape } from "../model/shape.js";
import { RESTORED } from "../quota/backup/earlier-machines.js";
import { bypasses, type Bypass } from "../quota/bypass/bypasses.js";
import { clusters, type Cluster, type ClusterId } from "../quota/clusters/clusters.js";
import { enteredUnreserved } from "../quota/counting/arrivals.js";
import { nodes, shownName, type Node } from "../quota/counting/nodes.js";
import { enforcedOf, quotas, sameGeneration, type Quota } from "../quota/validity/quotas.js";
import { reservations, type Reservation } from "../quota/reservations/reservations.js";
import { summaryOf } from "../quota/validity/spec.js";
import { markedName } from "../quota/counting/quota-ref.js";
import { limitsSelecting } from "../quota/counting/selecting.js";
import { coverages, fleetUsages, type Coverage } from "../quota/counting/usage.js";
import { validators, type Validator } from "../quota/validity/validators.js";
import { combine, saying, type Generation } from "../quota/validity/verdicts.js";

/** Each replica logs the commits that it made, so their logs together have each change once. */
export function keepAudit(ledger: Ledger, log: Log): void {
  ledger.listen({
    appended(commits) {
      for (const commit of commits) {
        try {
          audit(commit, ledger.state, log);
        } catch (error) {
          // This runs in the commit loop, where it would fail other callers' commands.
          log.error({ err: error, actor: commit.actor }, "a commit is missing from the audit trail");
        }
      }
    },
  });
}

/** `view` is the state at the end of the commit's batch. */
function audit(commit: Commit, view: View, log: Log): void {
  const [{ actor, time }, changesOf] = [commit, changesIn(commit)];
  const about = (id: ClusterId) =>
    logAbout(log, { actor, cluster: view.get(clusters, [id])?.names[0] ?? id });

  for (const change of changesOf(clusters)) sourceState(change, logAbout(log, { actor }));
  for (const change of changesOf(validators)) validator(change, logAbout(log, { actor }));
  for (const change of changesOf(bypasses)) bypass(change, time, logAbout(log, { actor }));
  for (const change of changesOf(quotas)) {
    const quota = (change.after ?? change.before) as Quota;
    const ofQuota = logAbout(about(quota.cluster), { quota: quota.name });
    validity(change, ofQuota);
    enforcedLimit(change, ofQuota);
  }
  for (const { before, after } of changesOf(coverages))
    if (before && !after && view.get(fleetUsages, [before.quota])) leaving(before, about(before.cluster));
  for (const { before, after } of changesOf(reservations))
    if (after && !before) grant(after, view, about(after.cluster));
  for (const { before, after } of changesOf(scaleUps)) {
    if (!after || before) continue;
    const { countsIn, namespace, name, replicas, shape } = after;
    about(countsIn).info(
      {
        group: `${namespace}/${name}`,
        replicas,
        each: formatResources(shape.capacity),
        quotas: quotasOver(view, countsIn, shape),
      },
      "granted a rise in replicas",
    );
  }
  for (const { before, after } of changesOf(groups)) {
    if (after?.countsIn === undefined || after.wanted <= (before?.wanted ?? 0)) continue;
    const { countsIn, namespace, name, replicas, wanted, shape } = after;
    const fields = {
      group: `${namespace}/${name}`,
      replicas,
      holds: wanted,
      quotas: quotasOver(view, countsIn, shape),
    };
    if (fields.quotas.length > 0) about(countsIn).info(fields, "a group holds more room");
  }
  for (const { before, after } of changesOf(nodes))
    if (after) arrival(before, after, view, () => about(after.cluster));
}

function sourceState({ before, after }: Change<Cluster>, log: Log): void {
  const [cluster] = after?.names ?? [];
  if (!after || cluster === undefined || before?.sync.state === after.sync.state) return;
  const fields = {
    cluster,
    from: before?.sync.state,
    to: after.sync.state,
    cause: after.sync.message || undefined,
  };
  log[after.sync.state === "stale" ? "warn" : "info"](fields, "a source's state changed");
}

function validator({ before, after }: Change<Validator>, log: Log): void {
  const { name, scope, revision, judge, mayRevoke } = (after ?? before) as Validator;
  const how = !after ? "removed" : before ? "changed" : "registered";
  log.info(
    { validator: name, cluster: scope, revision, kind: judge.kind, mayRevoke },
    `a validator was ${how}`,
  );
}

function bypass({ before, after }: Change<Bypass>, time: number, log: Log): void {
  const { scope, reason, endTime } = (after ?? before) as Bypass;
  const fields = { cluster: scope, reason, until: new Date(endTime).toISOString() };
  if (after) log.warn(fields, "a bypass began");
  else log.warn({ ...fields, early: time < endTime }, "a bypass ended");
}

function validity({ before, after }: Change<Quota>, log: Log): void {
  for (const generation of after?.generations.toReversed() ?? []) {
    const earlier = before?.generations.find(({ number }) => number === generation.number);
    const [from, to] = [earlier && combine(earlier.verdicts), combine(generation.verdicts)];
    const by = to === "valid" ? undefined : saying(to, generation);
    if (from !== to)
      log.info(
        { generation: generation.number, from, to, validators: by, changedBy: generation.changedBy },
        "a quota's validity changed",
      );
  }
}

function enforcedLimit({ before, after }: Change<Quota>, log: Log): void {
  const [from, to] = [before && enforcedOf(before), after && enforcedOf(after)];
  if (sameGeneration(from, to)) return;
  const cause = after ? { changedBy: to?.changedBy } : { deleted: true };
  log.info({ from: limitsOf(from), to: limitsOf(to), ...cause }, "an enforced limit changed");
}

function limitsOf(generation: Generation | undefined): object | null {
  return generation ? { generation: generation.number, ...summaryOf(generation.spec) } : null;
}

function leaving(coverage: Coverage, log: Log): void {
  const freed = roomFreedBy([coverage]);
  if (freed.size === 0) return;
  log.warn(
    { quota: coverage.quota, freed: formatResources(freed) },
    "a cluster left a fleet quota, which freed room",
  );
}

function grant(
  { cluster, id, serial, autoscaler, group, claimable, slots }: Reservation,
  view: View,
  log: Log,
): void {
  const selecting = limitsSelecting(view, cluster);
  const granted = slots.map(({ ask: { shape }, granted }) => ({
    count: granted.count,
    each: formatResources(shape.capacity),
    quotas: selecting(shape).map(markedName),
  }));
  const message = serial === RESTORED ? "restored a reservation" : "granted a reservation";
  log.info({ reservation: id, autoscaler, group, claimable, slots: granted }, message);
}

function arrival(before: Node | undefined, after: Node, view: View, log: () => Log): void {
  const entered = enteredUnreserved(view, before, after).map(markedName);
  if (entered.length === 0) return;
  const [group] = after.parts.flatMap((part) => machineOfPart(view, part)?.groups.at(-1) ?? []);
  const fields = {
    node: shownName(after.parts),
    group: group && `${group.namespace}/${group.name}`,
    each: formatResources(after.shape.capacity),
    quotas: entered,
  };
  log().info(fields, "a node arrived without a reservation");
}

function quotasOver(view: View, cluster: ClusterId, shape: Shape): string[] {
  return limitsSelecting(view, cluster)(shape).map(markedName);
}
