import { SECOND } from "../model/limits.js";
import type { Access } from "../rpc/dispatcher.js";
import type { Parts } from "../runtime/parts.js";
import { openHubClient } from "./hub-client.js";
import type { Settings } from "./settings.js";

/** Less than a client gives one attempt, so that its caller hears why. */
const TIMEOUT = 4 * SECOND;

export async function openAccess(settings: Settings, parts: Parts): Promise<Access | undefined> {
  const { auth, tokenAudience, manifests } = settings;
  if (auth === undefined && tokenAudience !== undefined)
    throw new Error("--token-audience needs --auth kubernetes");
  if (auth === undefined) return undefined;
  if (manifests !== undefined)
    throw new Error("--auth kubernetes needs a hub to ask; give --kubeconfig, and no --manifests");

  const { HubAuthority } = await import("../apiserver/authority.js");
  return { authority: new HubAuthority(await openHubClient(settings, TIMEOUT, parts), tokenAudience) };
}
