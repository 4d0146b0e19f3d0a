// Reaches a member with the credentials that an access provider's program prints.
import type { KubeConfig } from "@kubernetes/client-node";
import { usePlugin } from "../../apiserver/exec.js";
import { Field } from "../../kube/fields.js";
import { SECOND } from "../../model/limits.js";
import { quote } from "../../model/text.js";
import { kubeconfigOf, RefusedCredentials } from "./inline.js";
import { matchesUrl } from "./patterns.js";
import type { Provider } from "./providers.js";

/** `endpoint` is a kubeconfig's `cluster`. `signal` ends the program. Throws RefusedCredentials. */
export function execKubeconfig(provider: Provider, endpoint: unknown, signal: AbortSignal): KubeConfig {
  const cluster = new Field(endpoint);
  const config = kubeconfigOf(cluster);
  requireAllowed(provider, cluster);
  usePlugin(config, {
    title: `the program of the access provider ${quote(provider.name)}`,
    execConfig: provider.execConfig,
    cluster,
    timeout: 15 * SECOND,
    // A member's credentials are opened afresh after any failure.
    keepFor: Infinity,
    showsErrors: false,
    signal,
  });
  return config;
}

/** The program's credentials are the hub's own, so the provider has the last word on where they go. */
function requireAllowed({ name, servers, proxies = [] }: Provider, cluster: Field): void {
  if (!servers) return;
  const allow = (what: string, url: string, key: string, patterns: readonly string[]) => {
    if (patterns.some((pattern) => matchesUrl(pattern, url))) return;
    throw new RefusedCredentials(`its ${what} is not among the ${key} of the access provider ${quote(name)}`);
  };
  const server = cluster.at("server").text();
  allow("server", server, "servers", servers);

  // A load balancer that many clusters share picks the cluster by this name.
  const serverName = cluster.at("tls-server-name").text();
  if (serverName !== "") {
    const url = Object.assign(new URL(server), { hostname: serverName });
    allow("TLS server name", url.hostname === serverName.toLowerCase() ? url.href : "", "servers", servers);
  }

  // Whoever names both the proxy and the certificate authority can read what passes through.
  const proxy = cluster.at("proxy-url").text();
  if (proxy !== "") allow("proxy", proxy, "proxies", proxies);
}
