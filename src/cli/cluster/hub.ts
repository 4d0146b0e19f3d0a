// The connection to the hub, with the user's own credentials.
import { setMaxListeners } from "node:events";
import { statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import type { KubeConfig } from "@kubernetes/client-node";
import { SECOND } from "../../model/limits.js";
import { messageOf } from "../../model/refusal.js";
import { quote } from "../../model/text.js";
import { KubeClient } from "../../apiserver/client.js";
import { KubeError } from "../../apiserver/kube-error.js";
import { mergeKubeConfigs } from "../../apiserver/kubeconfig.js";

/** An API server gives up on a call after a minute, and its answer says more than ours could. */
const SILENCE = 70 * SECOND;

export interface HubFlags {
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly namespace?: string;
}

export interface Hub {
  readonly config: KubeConfig;
  readonly client: KubeClient;
  /** Its context and address, for people. */
  readonly title: string;
  /** Aborts when the work is over. */
  readonly signal: AbortSignal;
}

export async function withHub(flags: HubFlags, work: (hub: Hub) => Promise<void>): Promise<void> {
  const files = flags.kubeconfig === undefined ? usualKubeconfigs() : [flags.kubeconfig];
  const config = mergeKubeConfigs(files, flags.context);
  const title = `context ${quote(config.getCurrentContext())} at ${config.getCurrentCluster()?.server ?? ""}`;
  const over = new AbortController();
  const { signal } = over;
  setMaxListeners(0, signal);
  try {
    await work({ config, client: new KubeClient(config, SILENCE, signal), title, signal });
  } catch (error) {
    throw error instanceof KubeError ? new Error(`${title}: ${reasonOf(error)}`, { cause: error }) : error;
  } finally {
    over.abort();
  }
}

/** Where kubectl looks, but for its last resort of localhost:8080. */
function usualKubeconfigs(): string[] {
  const listed = (process.env.KUBECONFIG ?? "").split(delimiter).filter(Boolean);
  const places = listed.length > 0 ? listed : [join(homedir(), ".kube", "config")];
  const files = places.filter((file) => (statSync(file, { throwIfNoEntry: false })?.size ?? 0) > 0);
  if (files.length > 0) return files;
  throw new Error(`there is no kubeconfig at ${places.map(quote).join(" or ")}; pass --kubeconfig FILE`);
}

/** In the API server's own words, if it gave any. */
export function reasonOf(error: unknown): string {
  if (!(error instanceof KubeError) || !error.cause) return messageOf(error);
  return typeof error.cause === "string" ? error.cause : `${error.message}: ${messageOf(error.cause)}`;
}
