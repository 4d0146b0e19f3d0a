// Puts a backup's entries into a ledger, which may have read each cluster already, or not yet. Each step can be repeated.
import { fields } from "../../model/codec.js";
import { equal } from "../../model/equal.js";
import { HOUR } from "../../model/limits.js";
import type { Command, Draft, Table, View } from "../../model/records.js";
import { Refusal } from "../../model/refusal.js";
import { quote } from "../../model/text.js";
import { clusters, getCluster, HUB, isRead, loadingSince, type ClusterId } from "../clusters/clusters.js";
import { nodes, nodeWith } from "../counting/nodes.js";
import { FLEET } from "../counting/quota-ref.js";
import { matchAgain } from "../reservations/filling.js";
import { reservations, type Reservation } from "../reservations/reservations.js";
import { requireSoundPolicy } from "../validity/policy.js";
import { findQuota, putQuota, quotas, type Quota } from "../validity/quotas.js";
import { findValidator, registerValidator } from "../validity/registry.js";
import { homeOf, validatorsOf, type Validator } from "../validity/validators.js";
import { isFrom } from "../validity/verdicts.js";
import type { Entry, SavedMachines, SavedQuota } from "./contents.js";
import { earlierMachines, predatesBackup, RESTORED } from "./earlier-machines.js";
import { mergeQuotas } from "./merge.js";

/** How long a new ledger takes a backup without force, and how long it then waits for each of the backup's clusters. */
const RECOVERY = 24 * HOUR;

/** The backup that was last restored, named by the cursor at which it was taken. */
export const restores: Table<{ readonly backup: string }> = {
  kind: "restore",
  codec: fields<{ backup: string }>({}),
  key: () => [],
};

export interface Origin {
  readonly backup: string;
  readonly isOfThisLedger: boolean;
}

export function beginRestore(origin: Origin, force: boolean): Command<void> {
  return (draft, now) => {
    const cause = force ? undefined : whyInUse(draft, origin, now);
    if (cause !== undefined)
      throw new Refusal(
        "LEDGER_IN_USE",
        `the ledger is in use: ${cause}; to restore all the same, use force`,
      );
    draft.put(restores, { backup: origin.backup });
  };
}

/** Quotas, validators and grants are no sign of use: a new ledger has those within seconds of a disaster. */
function whyInUse(view: View, { backup, isOfThisLedger }: Origin, now: number): string | undefined {
  if (isOfThisLedger) return "it is the one that this backup was taken from";
  if ((getCluster(view, HUB).createTime ?? 0) + RECOVERY <= now) return "it began over 24 hours ago";
  const last = view.get(restores, []);
  return last && last.backup !== backup ? "another backup has been restored to it" : undefined;
}

/** Answers with the reason if the entry is left out. */
export function restoreEntry(entry: Entry): Command<string | undefined> {
  return (draft, now) => {
    switch (entry.kind) {
      case "validator":
        return restoreValidator(draft, entry.value, now);
      case "quota":
        return restoreQuota(draft, entry, now);
      case "reservation":
        return restoreReservation(draft, entry.value, now);
      case "machines":
        restoreMachines(draft, entry, now);
        return undefined;
    }
  };
}

function restoreValidator(draft: Draft, saved: Validator, now: number): string | undefined {
  const live = findValidator(draft, saved);
  if (live && live.revision >= saved.revision)
    return isUnchanged(saved, live) ? undefined : "it has been registered anew";
  const { owner, ...spec } = saved;
  if (spec.judge.kind === "policy") requireSoundPolicy(spec.judge.policy, "policy");
  registerValidator(spec, { identity: owner, administrator: true })(draft, now);
  return undefined;
}

function isUnchanged(saved: Validator, live: Validator | undefined): boolean {
  return equal({ ...saved, owner: live?.owner }, live);
}

function restoreQuota(draft: Draft, entry: SavedQuota, now: number): string | undefined {
  const saved = withStandingVerdicts(draft, entry);
  const live = findQuota(draft, saved.cluster, saved.name);
  if (live && !live.unlisted) {
    if (live.uid !== saved.uid && !live.uidIsOurs) return "it has been deleted and made again";
    const [merged, home] = [mergeQuotas(saved, live), homeOf(draft, saved.cluster)];
    // A cluster without names has no validators, so judging there would pass every generation.
    if (home.names.length === 0) draft.put(quotas, merged);
    else putQuota(draft, merged, validatorsOf(draft, home), now);
    return undefined;
  }

  const source = saved.cluster === FLEET ? HUB : saved.cluster;
  awaitCluster(draft, source, now);
  if (isRead(getCluster(draft, source).sync)) return "it has been deleted";
  // Its source takes it from here, as after any restart: it is judged when it is listed, and edits follow.
  if (live) draft.remove(quotas, live);
  draft.put(quotas, { ...saved, inherited: saved.enforced === undefined, unlisted: true });
  return undefined;
}

/** Drops the verdicts of validators that have changed since, and those of policies, which are given again at once. */
function withStandingVerdicts(view: View, { value, judges }: SavedQuota): Quota {
  const standing = judges.filter((each) => isUnchanged(each, findValidator(view, each)));
  const generations = value.generations.map((generation) => ({
    ...generation,
    verdicts: generation.verdicts.filter((verdict) => standing.some((each) => isFrom(verdict, each))),
  }));
  return { ...value, generations };
}

/** Once a cluster has been read, a restored quota that its source did not list is known to have been deleted. */
export function removeUnlistedQuotas(draft: Draft): void {
  for (const { before, after } of draft.changes(clusters)) {
    if (!before || !after || isRead(before.sync) || !isRead(after.sync)) continue;
    for (const home of after.id === HUB ? [HUB, FLEET] : [after.id])
      for (const quota of draft.list(quotas, [home])) if (quota.unlisted) draft.remove(quotas, quota);
  }
}

function restoreMachines(draft: Draft, { cluster, parts }: SavedMachines, now: number): void {
  awaitCluster(draft, cluster, now);
  for (const part of parts) draft.put(earlierMachines, { ...part, cluster, restoreTime: now });
}

function restoreReservation(draft: Draft, saved: Reservation, now: number): string | undefined {
  const { cluster, id, admitted } = saved;
  const live = draft.get(reservations, [cluster, id]);
  if (live) return live.createTime === saved.createTime ? undefined : "its id has been used again";
  if (saved.expireTime <= now) return "it has expired";
  if (admitted && nodeWith(draft, cluster, { kind: "NodeClaim", name: admitted.name }))
    return "its NodeClaim has come";
  awaitCluster(draft, cluster, now);
  // What was given back is told by serials of the other ledger, and matters only to machines that were there then.
  const slots = saved.slots.map((each) => ({ ...each, givenBack: undefined }));
  draft.put(reservations, { ...saved, serial: RESTORED, slots });
  return undefined;
}

/** Lets the machines that have come since the backup fill restored slots. Those that come later do so as they arrive. */
export function fillRestoredSlots(cluster: ClusterId): Command<void> {
  return (draft, now) => {
    const newer = draft.list(nodes, [cluster]).filter((node) => !predatesBackup(draft, node));
    matchAgain(draft, cluster, newer, now);
  };
}

/** A member that has not been reached yet is stored like one that has left and may come back: without names. */
function awaitCluster(draft: Draft, id: ClusterId, now: number): void {
  if (draft.get(clusters, [id])) return;
  draft.put(clusters, { id, names: [], sync: loadingSince(now), problems: [], awaitedUntil: now + RECOVERY });
}

/** For people, such as `quota "general" in "eu/prod"`. */
export function titleOf(view: View, entry: Entry): string {
  if (entry.kind === "validator") return `validator ${quote(entry.value.name)}`;
  const { cluster } = entry.kind === "machines" ? entry : entry.value;
  const where = `in ${quote(view.get(clusters, [cluster])?.names[0] ?? cluster)}`;
  if (entry.kind === "machines") return `the machines ${where}`;
  if (entry.kind === "reservation") return `reservation ${quote(entry.value.id)} ${where}`;
  const name = quote(entry.value.name);
  return cluster === FLEET ? `fleet quota ${name}` : `quota ${name} ${where}`;
}
