import { projectQuota } from "../../kube/capacity-quota.js";
import { NODE_POOLS, projectNodePool } from "../../kube/karpenter/node-pool.js";
import { CAPACITY_QUOTAS } from "../../kube/resources.js";
import { isTrimQuota } from "../../quota/reservations/trims.js";
import type { KubeClient } from "../../apiserver/client.js";
import { discover } from "../../apiserver/discovery.js";
import { hasStatus } from "../../apiserver/kube-error.js";
import { list } from "../../apiserver/list-watch.js";
import { writeLimits } from "./write-limits.js";

export interface Removal {
  readonly subject: string;
  /** Why it is still there. */
  readonly error?: unknown;
}

/** Removes every published limit that it can. This is run in an outage, so one failure stops no other removal. */
export async function unpublish(client: KubeClient): Promise<Removal[]> {
  const [pools, quotas] = [await discover(client, NODE_POOLS), await discover(client, CAPACITY_QUOTAS)];
  const removals: Removal[] = [];
  const failed = (subject: string) => (error: unknown) => {
    if (!hasStatus(error, 404)) removals.push({ subject, error });
    return undefined;
  };
  const remove = (subject: string, call: Promise<unknown>) =>
    call.then(() => removals.push({ subject }), failed(subject));

  if (pools !== undefined) {
    const listed = await list(client, { path: pools }, projectNodePool).catch(failed("limits of NodePools"));
    for (const pool of listed?.items.filter(({ applied }) => applied.length > 0) ?? []) {
      const subject = `the published limits of NodePool ${pool.name} (${pool.applied.join(", ")})`;
      await remove(subject, writeLimits(client, pool, new Map()));
    }
  }
  if (quotas !== undefined) {
    const listed = await list(client, { path: quotas }, projectQuota).catch(failed("CapacityQuotas"));
    for (const { name, uid } of listed?.items.filter(isTrimQuota) ?? [])
      await remove(`CapacityQuota ${name}`, client.delete(`${quotas}/${name}`, { uid }));
  }
  return removals;
}
