import type { Duty } from "../../ledger/lease.js";
import type { Log } from "../../model/log.js";
import { aborted } from "../../model/waiting.js";
import { HUB } from "../../quota/clusters.js";
import { startManifests } from "../../sources/manifests/source.js";
import { Mirror } from "../../sources/mirror.js";
import type { Parts } from "./parts.js";
import type { Settings } from "./settings.js";

/** Every replica opens its source, so that a wrong one fails the start and not a later hand-over. */
export function openSource(settings: Settings, parts: Parts, log: Log): Promise<Duty> {
  return settings.manifests === undefined
    ? openCluster(settings, log)
    : openManifests(settings.manifests, parts, log);
}

async function openManifests(path: string, parts: Parts, log: Log): Promise<Duty> {
  let mirror: Mirror | undefined;
  const following = await startManifests({ path, mirror: () => mirror, log });
  parts.add(() => following.stop());
  return async (term) => {
    mirror = new Mirror(term, HUB, "manifests");
    await aborted(term.signal);
    mirror = undefined;
  };
}

async function openCluster({ kubeconfig, context }: Settings, log: Log): Promise<Duty> {
  // The Kubernetes client takes a second to load.
  const { loadKubeConfig } = await import("../../sources/informers/kubeconfig.js");
  const { startInformers } = await import("../../sources/informers/source.js");
  const config = loadKubeConfig({ file: kubeconfig, context });
  return async (term) => {
    const informers = startInformers({ config, mirror: new Mirror(term, HUB, "informers"), log });
    await aborted(term.signal);
    await informers.stop();
  };
}
