// Each member's credentials, as the hub's informers bring them. They stay in this process.
import type { KubeConfig } from "@kubernetes/client-node";
import type { ContactError } from "../../fleet/inventory/contacts.js";
import type { Listing } from "../../fleet/observed.js";
import { projectEndpoints, projectKubeconfig } from "../../kube/access.js";
import { quote } from "../../model/text.js";
import { Cache } from "../../apiserver/cache.js";
import { execKubeconfig } from "./exec.js";
import { inlineKubeconfig } from "./inline.js";
import type { Provider } from "./providers.js";

export interface Credentials {
  /** Where they come from, for messages. */
  readonly origin: string;
  /** When this changes, they have been rotated. */
  readonly material: string;
  /** Throws RefusedCredentials. */
  open(signal: AbortSignal): KubeConfig;
}

export type Access = Credentials | ContactError;

export class Directory {
  readonly endpoints = new Cache(projectEndpoints);
  readonly kubeconfigs = new Cache(projectKubeconfig);

  constructor(private readonly providers: readonly Provider[]) {}

  /** Increases with every change. */
  get version(): number {
    return this.endpoints.version + this.kubeconfigs.version;
  }

  /** Prefers an access provider to Cluster API's admin kubeconfig. Undefined while the informers are loading. */
  accessTo(name: string, listings: readonly Listing[]): Access | undefined {
    const lacks: string[] = [];
    if (listings.some(({ kind }) => kind === "ClusterProfile")) {
      const endpoints = this.endpoints.get(name);
      if (!endpoints) return undefined;
      const provider = this.providers.find((each) => endpoints.has(each.name));
      if (provider) return throughProvider(provider, endpoints.get(provider.name));
      lacks.push(
        endpoints.size === 0
          ? "its ClusterProfile has no status.accessProviders"
          : `--clusterprofile-provider-file has none of its access providers, ${[...endpoints.keys()].slice(0, 10).map(quote).join(", ")}`,
      );
    }
    if (listings.some(({ kind }) => kind === "Cluster")) {
      if (!this.kubeconfigs.listed) return undefined;
      const origin = `the Secret ${quote(`${name}-kubeconfig`)}`;
      const text = this.kubeconfigs.get(name);
      if (text !== undefined) return { origin, material: text, open: () => inlineKubeconfig(text) };
      lacks.push(`${origin}, of the type cluster.x-k8s.io/secret, is not there`);
    }
    return { reason: "NoCredentials", message: lacks.join(", and "), lasting: true };
  }
}

function throughProvider(provider: Provider, endpoint: unknown): Credentials {
  return {
    origin: `the access provider ${quote(provider.name)}`,
    material: JSON.stringify([provider.name, endpoint]),
    open: (signal) => execKubeconfig(provider, endpoint, signal),
  };
}
