// Each member's credentials, as the hub's informers bring them. They stay in this process.
import type { KubeConfig } from "@kubernetes/client-node";
import type { ContactError } from "../../fleet/inventory/contacts.js";
import type { Listing } from "../../fleet/observed.js";
import { projectKubeconfig, projectProfileAccess, SECRET_ANNOTATION } from "../../kube/access.js";
import { IN_CLUSTER, projectArgoConnection } from "../../kube/argocd.js";
import { isDnsSubdomain } from "../../model/names.js";
import { inventoryOf } from "../../model/scope.js";
import { quote } from "../../model/text.js";
import { Cache } from "../../apiserver/cache.js";
import { argoContext } from "./argocd.js";
import { execKubeconfig } from "./exec.js";
import { currentContext } from "./inline.js";
import type { Provider } from "./providers.js";
import { secretKubeconfig } from "./secret.js";

export interface Credentials {
  /** Where they come from, for messages. */
  readonly origin: string;
  /** When this changes, they have been rotated. */
  readonly material: string;
  /** Throws RefusedCredentials. */
  open(signal: AbortSignal): KubeConfig;
}

export type Access = Credentials | ContactError;

/** Credentials, or else the reason why there are none. Undefined while an informer is loading. */
type Found = Credentials | string | undefined;

export class Directory {
  readonly profiles = new Cache(projectProfileAccess);
  readonly argoClusters = new Cache(projectArgoConnection);
  /** One for each namespace whose Secrets are read, or else one for all under `undefined`. */
  readonly kubeconfigs: ReadonlyMap<string | undefined, Cache<string>>;

  constructor(
    private readonly providers: readonly Provider[],
    private readonly hub: KubeConfig,
    secretNamespaces: readonly (string | undefined)[] = [undefined],
  ) {
    this.kubeconfigs = new Map(secretNamespaces.map((each) => [each, new Cache(projectKubeconfig)]));
  }

  /** Increases with every change. */
  get version(): number {
    const caches = [this.profiles, this.argoClusters, ...this.kubeconfigs.values()];
    return caches.reduce((sum, { version }) => sum + version, 0);
  }

  /** Cluster API's admin kubeconfig is the last resort. Undefined while the informers are loading. */
  accessTo(name: string, listings: readonly Listing[]): Access | undefined {
    const ways = {
      ClusterProfile: () => this.#ofProfile(name),
      ArgoCluster: () => this.#ofArgo(name),
      Cluster: () => this.#ofSecret(`${name}-kubeconfig`),
    };
    const lacks: string[] = [];
    for (const [kind, find] of Object.entries(ways)) {
      if (!listings.some((each) => each.kind === kind)) continue;
      const found = find();
      if (typeof found !== "string") return found;
      lacks.push(found);
      // Whoever named a Secret does not want stronger credentials to be used while it is missing.
      if (this.profiles.get(name)?.secret) break;
    }
    return { reason: "NoCredentials", message: lacks.join(", and "), lasting: true };
  }

  #ofProfile(name: string): Found {
    const profile = this.profiles.get(name);
    if (!profile) return undefined;
    const { secret, endpoints } = profile;
    if (isDnsSubdomain(secret)) return this.#ofSecret(`${inventoryOf(name)}/${secret}`);
    if (secret !== "")
      return `its annotation ${SECRET_ANNOTATION} must be the bare name of a Secret in its own namespace`;

    const provider = this.providers.find((each) => endpoints.has(each.name));
    if (provider) return throughProvider(provider, endpoints.get(provider.name));
    return endpoints.size === 0
      ? `its ClusterProfile has no status.accessProviders, and no annotation ${SECRET_ANNOTATION}`
      : `--clusterprofile-provider-file has none of its access providers, ${[...endpoints.keys()].slice(0, 10).map(quote).join(", ")}`;
  }

  #ofArgo(name: string): Found {
    const connection = this.argoClusters.get(name);
    if (!connection) return undefined;
    // Nothing else in such a Secret is used, so the hub's credentials go only to the hub's own address.
    if (connection.server === IN_CLUSTER)
      return { origin: "the hub's own credentials", material: IN_CLUSTER, open: () => this.hub };
    return {
      origin: `the Secret ${quote(name)}`,
      material: JSON.stringify(connection),
      open: (signal) => secretKubeconfig(argoContext(connection), this.providers, signal),
    };
  }

  /** `place` is the Secret's "namespace/name". */
  #ofSecret(place: string): Found {
    const origin = `the Secret ${quote(place)}`;
    const secrets = this.kubeconfigs.get(inventoryOf(place)) ?? this.kubeconfigs.get(undefined);
    if (!secrets) return `${origin} is not read, because --secret-namespaces leaves out its namespace`;
    if (!secrets.listed) return undefined;
    const text = secrets.get(place);
    if (text === undefined) return `${origin} is not there`;
    if (text === "") return `${origin} has no kubeconfig under the key "value" or "kubeconfig"`;
    return {
      origin,
      material: text,
      open: (signal) => secretKubeconfig(currentContext(text), this.providers, signal),
    };
  }
}

function throughProvider(provider: Provider, endpoint: unknown): Credentials {
  return {
    origin: `the access provider ${quote(provider.name)}`,
    material: JSON.stringify([provider.name, endpoint]),
    open: (signal) => execKubeconfig(provider, endpoint, signal),
  };
}
