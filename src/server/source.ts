import { tokenFor } from "../adapters/admission/paths.js";
import { keepAssigning } from "../controllers/assignments/controller.js";
import { keepRecordingEvents } from "../controllers/events/controller.js";
import { keepLimitsPublished } from "../controllers/limits/controller.js";
import { keepStatuses } from "../controllers/status/controller.js";
import { keepTokensInjected } from "../controllers/webhook-tokens.js";
import type { LastHeard } from "../ledger/last-heard.js";
import type { Duty } from "../ledger/lease.js";
import type { Log } from "../runtime/logging.js";
import type { Meters } from "../runtime/meters.js";
import { aborted } from "../runtime/waiting.js";
import { Connections } from "../sources/connections.js";
import { FleetMirror } from "../sources/fleet-mirror.js";
import { TIMINGS } from "../apiserver/timings.js";
import { startManifests } from "../sources/manifests/source.js";
import { readProviders } from "../sources/members/providers.js";
import type { Parts } from "../runtime/parts.js";
import type { Settings } from "./settings.js";
import { readWebhookKey } from "./webhook-key.js";

/** Every replica opens its source, so that a wrong one fails the start and not a later hand-over. */
export function openSource(
  settings: Settings,
  parts: Parts,
  log: Log,
  meters: Meters,
  lastHeard: LastHeard,
): Promise<Duty> {
  if (settings.publishLimits && settings.manifests !== undefined)
    throw new Error("--publish-limits needs a cluster to write to; give --kubeconfig, not --manifests");
  if (settings.writeStatus && settings.manifests !== undefined)
    throw new Error("--write-status needs a cluster to write to; give --kubeconfig, not --manifests");
  if (settings.argocdNamespace !== undefined && settings.manifests !== undefined)
    throw new Error("--argocd-namespace needs a cluster to read from; give --kubeconfig, not --manifests");
  if (settings.injectWebhookTokens && (!settings.webhookKey || settings.manifests !== undefined))
    throw new Error(
      "--inject-webhook-tokens needs a key and a cluster to write to; give --webhook-key and --kubeconfig",
    );
  if (settings.assignNamespaces && (!watchesMembers(settings) || settings.manifests !== undefined))
    throw new Error("--assign-namespaces needs members to write to; give --kubeconfig and --watch-members");
  return settings.manifests === undefined
    ? openCluster(settings, log, meters, lastHeard)
    : openManifests(settings.manifests, parts, log);
}

function watchesMembers({ watchMembers, argocdNamespace }: Settings): boolean {
  return watchMembers === true || argocdNamespace !== undefined;
}

async function openManifests(path: string, parts: Parts, log: Log): Promise<Duty> {
  let mirror: FleetMirror | undefined;
  const following = await startManifests({ path, mirror: () => mirror, log });
  parts.add(() => following.stop());
  return async (term) => {
    mirror = new FleetMirror(term, "manifests");
    await aborted(term.signal);
    mirror = undefined;
  };
}

async function openCluster(
  settings: Settings,
  log: Log,
  meters: Meters,
  lastHeard: LastHeard,
): Promise<Duty> {
  const {
    kubeconfig,
    context,
    argocdNamespace,
    clusterprofileProviderFile: file,
    enforce = [],
    maxSurge,
  } = settings;
  const watchMembers = watchesMembers(settings);
  // With --argocd-namespace alone, the service needs no right to a Secret in any other namespace.
  const secretNamespaces = settings.secretNamespaces ?? (settings.watchMembers ? undefined : []);
  if (settings.secretNamespaces && !watchMembers)
    throw new Error("--secret-namespaces needs --watch-members");
  if (file !== undefined && !watchMembers)
    throw new Error("--clusterprofile-provider-file needs --watch-members");
  const providers = file === undefined ? (watchMembers ? [] : undefined) : await readProviders(file);
  const [key] = settings.injectWebhookTokens ? (settings.webhookKey ?? []).map(readWebhookKey) : [];
  // The Kubernetes client takes a second to load.
  const { loadKubeConfig } = await import("../apiserver/kubeconfig.js");
  const { mirrorHub } = await import("../sources/hub.js");
  const config = loadKubeConfig({ file: kubeconfig, context });
  return async (term) => {
    const [mirror, connections] = [new FleetMirror(term, "informers"), new Connections()];
    await Promise.all([
      mirrorHub(
        { config, mirror, connections, log, providers, secretNamespaces, argocdNamespace, lastHeard },
        term.signal,
      ),
      keepRecordingEvents(term, connections, log),
      key && keepTokensInjected(term, connections, (cluster) => tokenFor(key, cluster), log),
      settings.writeStatus && keepStatuses(term, connections, log),
      settings.publishLimits && keepLimitsPublished(term, connections, { enforce, maxSurge, log, meters }),
      settings.assignNamespaces &&
        keepAssigning({ ledger: term, connections, timings: TIMINGS, log, signal: term.signal }),
    ]);
  };
}
