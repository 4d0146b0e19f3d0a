// The Cluster goes first, and nothing else is touched until it has gone. Cluster API's finalizer keeps it while the
// workers, then the control plane, then the infrastructure are removed. Deleting Machines ourselves in that time would
// break this order; deleting them earlier would have them created again.
import { Field } from "../../kube/fields.js";
import { isDeleting } from "../../kube/hub.js";
import { SECOND } from "../../model/limits.js";
import { quote } from "../../model/text.js";
import { pause } from "../../runtime/waiting.js";
import { hasStatus } from "../../apiserver/kube-error.js";
import { indented, print, remark, styled, type Line } from "../output/terminal.js";
import { counted } from "../../phrases/words.js";
import { exitWithNo } from "../session.js";
import { consents } from "./confirm.js";
import { reasonOf, withHub, type Hub, type HubFlags } from "./hub.js";
import { titleOf } from "./placement.js";
import { noSuchCluster, survey, type Found, type Survey } from "./survey.js";
import { parseTarget, type Target } from "./target.js";

const POLL = SECOND;
const AGAIN = "run this command again to finish";

export interface DeleteFlags extends HubFlags {
  readonly yes?: boolean;
  readonly wait: number;
}

export async function deleteCluster(name: string, flags: DeleteFlags): Promise<void> {
  const target = parseTarget(name, flags.namespace);
  await withHub(flags, async (hub) => {
    const shown = await survey(hub, target);
    const toDelete = toDeleteIn(shown, hub, target);
    await print(planLines(hub, toDelete, shown));
    if (!flags.yes && !(await consents(`Delete cluster ${quote(target.fullName)}?`))) {
      exitWithNo();
      return remark("Nothing was deleted.");
    }
    if (shown.cluster && !(await remove(hub, shown.cluster)))
      await awaitRemoval(hub, shown.cluster, flags.wait);
    await removeParts(hub, target, shown);
  });
}

function toDeleteIn({ cluster, profile, parts }: Survey, hub: Hub, target: Target): Found[] {
  if (cluster && isStalled(cluster)) {
    throw new Error(
      `${titleOf(cluster.object)} is paused, so Cluster API would not take it down; unpause it first`,
    );
  }
  if (cluster) return [cluster, ...parts];
  if (parts.length > 0) return [...parts];
  if (!profile) throw noSuchCluster(hub, target);
  throw new Error(
    `${quote(target.fullName)} has only a ClusterProfile, which is for its cluster manager to remove`,
  );
}

/** A deletion cannot be called off, and this one would wait for whoever lifts the pause. */
function isStalled({ root }: Found): boolean {
  const isPaused =
    root.at("spec").at("paused").value === true ||
    !root.at("metadata").at("annotations").at("cluster.x-k8s.io/paused").missing;
  return isPaused && root.at("metadata").at("finalizers").items().length > 0;
}

function planLines(hub: Hub, toDelete: readonly Found[], { profile, ambiguous }: Survey): Line[] {
  const kept = [
    ...(profile ? [`${titleOf(profile.object)}, which is its cluster manager's`] : []),
    ...ambiguous.map(({ object }) => `${titleOf(object)}, which names no cluster`),
  ];
  return [
    styled("bold", `To be deleted from ${hub.title}, with whatever they own:`),
    ...indented(toDelete.map(({ object }) => titleOf(object))),
    ...(kept.length > 0 ? [styled("bold", "Left alone:"), ...indented(kept)] : []),
  ];
}

/** Deletes by uid, so never a newer object of the same name. Returns false if finalizers are still pending. */
async function remove({ client }: Hub, { object, path, uid }: Found): Promise<boolean> {
  const title = titleOf(object);
  try {
    const answer = new Field(await client.delete(path, { uid }));
    const isTerminating = isDeleting(answer);
    await print([
      isTerminating ? `${title} is being deleted, and waits for ${finalizersOf(answer)}` : `${title} deleted`,
    ]);
    return !isTerminating;
  } catch (cause) {
    if (hasStatus(cause, 404)) return true;
    const reason = hasStatus(cause, 409) ? "it has been replaced by another of that name" : reasonOf(cause);
    throw new Error(`stopped at ${title}: ${reason}`, { cause });
  }
}

function finalizersOf(root: Field): string {
  return root.at("metadata").at("finalizers").texts().join(", ");
}

async function awaitRemoval(
  { client, signal }: Hub,
  { object, path, uid }: Found,
  timeout: number,
): Promise<void> {
  const deadline = Date.now() + timeout;
  for (;;) {
    await pause(Math.min(POLL, timeout), signal);
    let obstacle;
    try {
      const root = new Field(await client.get(path));
      if (root.at("metadata").at("uid").text() !== uid) break;
      obstacle = `still waits for ${finalizersOf(root)}`;
    } catch (error) {
      if (hasStatus(error, 404)) break;
      obstacle = `cannot be read: ${reasonOf(error)}`;
    }
    if (Date.now() >= deadline)
      throw new Error(`${titleOf(object)} ${obstacle}; its deletion goes on, so ${AGAIN}`);
  }
  await print([`${titleOf(object)} deleted`]);
}

/** The wait may have been long, so list again, and delete only what the user was shown and agreed to. */
async function removeParts(hub: Hub, target: Target, shown: Survey): Promise<void> {
  const { cluster, parts } = await survey(hub, target, shown.cluster);
  if (cluster)
    throw new Error(`${titleOf(cluster.object)} is there again, so its groups and Machines are left alone`);

  const agreed = new Set(shown.parts.map(({ uid }) => uid));
  const isAgreed = ({ uid }: Found) => agreed.has(uid);
  for (const part of parts.filter(isAgreed)) await remove(hub, part);

  const unseen = parts.filter((part) => !isAgreed(part));
  if (unseen.length > 0)
    throw new Error(
      `the cluster has gained ${counted(unseen.length, "object")} since it was shown; ${AGAIN}`,
    );
}
