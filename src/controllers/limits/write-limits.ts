import { limitsPatch, limitsRemoval, type StoredPool } from "../../kube/karpenter/node-pool.js";
import type { Resources } from "../../model/resources.js";
import type { KubeClient } from "../../apiserver/client.js";
import { hasStatus } from "../../apiserver/kube-error.js";

/** Makes these the only keys of a pool's `spec.limits` that we own. It fails with 409 if somebody else has one. */
export async function writeLimits(client: KubeClient, pool: StoredPool, limits: Resources): Promise<void> {
  const { path, object } = limitsPatch(pool, limits);
  try {
    await client.apply(path, object, { force: false });
  } catch (error) {
    // Where the user has applied `limits: {}`, the API server turns it into null with our last key, and refuses that.
    if (limits.size > 0 || !hasStatus(error, 422)) throw error;
    await client.mergePatch(path, limitsRemoval(pool));
  }
}
