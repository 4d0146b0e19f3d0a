import { setMaxListeners } from "node:events";
import { SECOND } from "../model/limits.js";
import type { Access } from "../rpc/dispatcher.js";
import type { Parts } from "../runtime/parts.js";
import type { Settings } from "./settings.js";

/** Less than a client gives one attempt, so that its caller hears why. */
const TIMEOUT = 4 * SECOND;

export async function openAccess(settings: Settings, parts: Parts): Promise<Access | undefined> {
  const { auth, tokenAudience, manifests, kubeconfig, context } = settings;
  if (auth === undefined && tokenAudience !== undefined)
    throw new Error("--token-audience needs --auth kubernetes");
  if (auth === undefined) return undefined;
  if (manifests !== undefined)
    throw new Error("--auth kubernetes needs a hub to ask; give --kubeconfig, and no --manifests");

  // The Kubernetes client takes a second to load.
  const { loadKubeConfig } = await import("../apiserver/kubeconfig.js");
  const { KubeClient } = await import("../apiserver/client.js");
  const { HubAuthority } = await import("../apiserver/authority.js");
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  parts.add(() => stopping.abort());
  const client = new KubeClient(loadKubeConfig({ file: kubeconfig, context }), TIMEOUT, stopping.signal);
  return { authority: new HubAuthority(client, tokenAudience) };
}
