import { setMaxListeners } from "node:events";
import type { KubeClient } from "../apiserver/client.js";
import type { Parts } from "../runtime/parts.js";
import type { Settings } from "./settings.js";

/** For what every replica asks the hub, whoever has the lease. */
export async function openHubClient(
  { kubeconfig, context }: Settings,
  timeout: number,
  parts: Parts,
): Promise<KubeClient> {
  // The Kubernetes client takes a second to load.
  const { loadKubeConfig } = await import("../apiserver/kubeconfig.js");
  const { KubeClient } = await import("../apiserver/client.js");
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  parts.add(() => stopping.abort());
  return new KubeClient(loadKubeConfig({ file: kubeconfig, context }), timeout, stopping.signal);
}
