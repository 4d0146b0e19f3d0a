import { SECOND } from "../model/limits.js";
import type { ArgoCd } from "../rpc/services/application-set.js";
import type { Parts } from "../runtime/parts.js";
import { ArgoReader } from "../sources/argocd.js";
import { openHubClient } from "./hub-client.js";
import type { Settings } from "./settings.js";

/** Well under the 30 seconds that Argo CD waits, so that it hears why. */
const TIMEOUT = 10 * SECOND;

export async function openArgoCd(settings: Settings, parts: Parts): Promise<ArgoCd | undefined> {
  const { argocdNamespace, manifests } = settings;
  if (argocdNamespace === undefined || manifests !== undefined) return undefined;
  return new ArgoReader(await openHubClient(settings, TIMEOUT, parts), argocdNamespace);
}
