// The hub as a source: its own nodes and quotas, the fleet that it lists, and through that the members.
import type { HubObject } from "../fleet/observed.js";
import { kubeconfigSecretsIn } from "../kube/access.js";
import { argoSecretsIn, projectArgoCluster } from "../kube/argocd.js";
import { projectTemplate, typeOfTemplate } from "../kube/cluster-api.js";
import { ASSIGNMENTS, FLEET_QUOTAS, HUB_RESOURCES, isTemplate } from "../kube/resources.js";
import type { LastHeard } from "../ledger/last-heard.js";
import type { Problem } from "../model/problem.js";
import { aborted } from "../runtime/waiting.js";
import { HUB } from "../quota/clusters/clusters.js";
import { Connections } from "./connections.js";
import type { FleetMirror } from "./fleet-mirror.js";
import { both } from "../apiserver/both.js";
import { sinkFor, startInformers, type InformerOptions, type Informers } from "./informers.js";
import { TIMINGS } from "../apiserver/timings.js";
import { Directory } from "./members/directory.js";
import { Members } from "./members/members.js";
import type { Provider } from "./members/providers.js";

/** Anyone who can edit a machine group can name a new template kind, and each kind costs us a watch. */
const MOST_TEMPLATE_KINDS = 32;

/**
 * An install from before FleetQuotas has no right to read them, and must go on working. Any other error keeps the hub
 * from being CURRENT, or a new ledger could grant before it knows its limits.
 */
const FLEET_QUOTAS_UNREADABLE: Problem = {
  reason: "FleetQuotasUnreadable",
  message: "FleetQuotas that were read before stay in force as they were, and no other is enforced",
};

export interface HubOptions extends Omit<InformerOptions, "mirror" | "member"> {
  readonly mirror: FleetMirror;
  /** Members are watched only if this is given, though it may be empty. */
  readonly providers?: readonly Provider[];
  /** The only namespaces in which kubeconfig Secrets are read. */
  readonly secretNamespaces?: readonly string[];
  /** Each of Argo CD's cluster Secrets in this namespace is a member. It needs `providers`. */
  readonly argocdNamespace?: string;
  /** Is told of each cluster for as long as it is watched. */
  readonly connections?: Connections;
  /** Says which members are being asked about, so that they are read first. */
  readonly lastHeard?: LastHeard;
}

/** Resolves once the signal has aborted and nothing more can reach the mirror. */
export async function mirrorHub(
  { config, mirror, log, providers, connections = new Connections(), ...options }: HubOptions,
  signal: AbortSignal,
): Promise<void> {
  const timings = { ...TIMINGS, ...options.timings };
  await mirror.watchMembers(providers ? "all" : new Set());
  const directory = providers && new Directory(providers, config, options.secretNamespaces);
  // An earlier start may have had the flag.
  if (!options.argocdNamespace) await mirror.replace(["ArgoCluster"], []);

  const own = mirror.cluster(HUB);
  const informers = startInformers({ config, mirror: own, log, timings });
  const fleetQuotas = both(sinkFor(own, FLEET_QUOTAS), informers.fleetQuotas);
  informers.add(FLEET_QUOTAS, fleetQuotas, { ifRefused: FLEET_QUOTAS_UNREADABLE });
  connections.add(HUB, informers);
  const watchTemplateOf = templateWatcher(informers, mirror);
  for (const resource of HUB_RESOURCES) {
    const sink = sinkFor(mirror, { ...resource, project: (json) => watchTemplateOf(resource.project(json)) });
    // No grant depends on assignments, so the hub stays CURRENT if they cannot be read.
    const ifUnreadable = resource === ASSIGNMENTS ? "AssignmentsUnreadable" : undefined;
    if (directory && resource.kind === "ClusterProfile")
      informers.add(resource, both(directory.profiles, sink));
    else informers.add(resource, sink, { ifUnreadable });
  }
  for (const [namespace, kubeconfigs] of directory?.kubeconfigs ?? [])
    informers.add(kubeconfigSecretsIn(namespace), kubeconfigs, { ifUnreadable: "SecretsUnreadable" });
  if (directory && options.argocdNamespace) {
    // These Secrets say which clusters there are, so the hub is not CURRENT without them.
    const sink = sinkFor(mirror, { kind: "ArgoCluster", project: projectArgoCluster });
    informers.add(argoSecretsIn(options.argocdNamespace), both(directory.argoClusters, sink));
  }

  const members =
    directory && new Members(directory, { mirror, connections, timings, log }, options.lastHeard).run(signal);
  await aborted(signal);
  connections.remove(HUB);
  await Promise.all([informers.stop(), members]);
}

/** Each infrastructure provider has its own template kinds, so a kind is watched once a group names it. */
function templateWatcher(informers: Informers, mirror: FleetMirror): (object: HubObject) => HubObject {
  const kinds = new Set<string>();
  return (object) => {
    if (!("template" in object)) return object;
    const { kind, group } = typeOfTemplate(object.template);
    if (!isTemplate(group, kind) || kinds.has(kind) || kinds.size >= MOST_TEMPLATE_KINDS) return object;
    kinds.add(kind);
    const resource = { group, versions: [], plural: `${kind.toLowerCase()}s` };
    const sink = sinkFor(mirror, { kind: "Template", project: projectTemplate }, `${kind}.${group}/`);
    informers.add(resource, sink, { ifUnreadable: "TemplatesUnreadable" });
    return object;
  };
}
