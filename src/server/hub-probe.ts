import { PROBE_TIMEOUT, type Probe } from "../ledger/handover.js";
import { messageOf } from "../model/refusal.js";
import type { Settings } from "./settings.js";

/** Undefined if there is no hub to lose, or no other replica to hand the lease to. */
export async function openHubProbe({
  redis,
  manifests,
  kubeconfig,
  context,
}: Settings): Promise<Probe | undefined> {
  if (redis === undefined || manifests !== undefined) return undefined;
  // The Kubernetes client takes a second to load.
  const { loadKubeConfig } = await import("../apiserver/kubeconfig.js");
  const { KubeClient } = await import("../apiserver/client.js");
  const { hasStatus } = await import("../apiserver/kube-error.js");
  const config = loadKubeConfig({ file: kubeconfig, context });

  return async (signal) => {
    const ending = new AbortController();
    const end = () => ending.abort();
    const timer = setTimeout(end, PROBE_TIMEOUT);
    signal.addEventListener("abort", end, { signal: ending.signal });
    try {
      // A list with no resourceVersion needs etcd, and a new client needs the whole way there.
      await new KubeClient(config, PROBE_TIMEOUT, ending.signal).getText("/api/v1/nodes", { limit: "1" });
      return undefined;
    } catch (error) {
      // A hub that is shedding load has been reached, and a new holder's lists would only add to that load.
      return hasStatus(error, 429) ? undefined : messageOf(error);
    } finally {
      clearTimeout(timer);
      end();
    }
  };
}
