// The ways in which a hub says how a member is reached.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { aProfile } from "./fleet-objects.js";

export function endpointOf(kube) {
  return { server: kube.url, "certificate-authority-data": btoa(readFileSync(kube.caFile, "utf8")) };
}

export function aKubeconfig(cluster, user) {
  return JSON.stringify({
    clusters: [{ name: "c", cluster }],
    users: [{ name: "u", user }],
    contexts: [{ name: "x", context: { cluster: "c", user: "u" } }],
    "current-context": "x",
  });
}

/** Cluster API's Secret for the cluster at `place`. */
export function aSecret(place, kube, user = { token: kube.tokenOf("admin") }, cluster = endpointOf(kube)) {
  const [namespace, name] = place.split("/");
  return {
    apiVersion: "v1",
    kind: "Secret",
    type: "cluster.x-k8s.io/secret",
    metadata: { namespace, name: `${name}-kubeconfig` },
    data: { value: btoa(aKubeconfig(cluster, user)) },
  };
}

/** Argo CD's Secret for the cluster at `server`. `config` is an object, or else text. */
export function anArgoSecret(place, server, config, labels = {}) {
  const [namespace, name] = place.split("/");
  const json = typeof config === "string" ? config : JSON.stringify(config);
  return {
    apiVersion: "v1",
    kind: "Secret",
    metadata: { namespace, name, labels: { "argocd.argoproj.io/secret-type": "cluster", ...labels } },
    data: {
      name: btoa(`arn:aws:eks:eu-west-1:111122223333:cluster/${name}`),
      server: btoa(server),
      config: btoa(json),
    },
  };
}

/** A ClusterProfile for the program of `writeProviders`. */
export function aReachableProfile(place, kube, { user = "admin", ...rest } = {}) {
  const extensions = [{ name: "client.authentication.k8s.io/exec", extension: { user } }];
  return aProfile(place, {
    accessProviders: [{ name: "tokens", cluster: { ...endpointOf(kube), extensions } }],
    ...rest,
  });
}

/** It picks the token by the server and the user that KUBERNETES_EXEC_INFO names. */
const PROGRAM = `
  const { apiVersion, spec: { cluster } } = JSON.parse(process.env.KUBERNETES_EXEC_INFO);
  const token = JSON.parse(process.env.TOKENS)[cluster.server][cluster.config.user];
  console.log(JSON.stringify({ apiVersion, kind: "ExecCredential", status: { token } }));`;

/** Gives the path of a file for --clusterprofile-provider-file, with a provider for these clusters. */
export function writeProviders(folder, kubes) {
  const tokens = kubes.map((kube) => [
    kube.url,
    { admin: kube.tokenOf("admin"), limited: kube.tokenOf("limited") },
  ]);
  const execConfig = {
    apiVersion: "client.authentication.k8s.io/v1",
    command: process.execPath,
    args: ["-e", PROGRAM],
    env: [{ name: "TOKENS", value: JSON.stringify(Object.fromEntries(tokens)) }],
    provideClusterInfo: true,
  };
  writeFileSync(
    join(folder, "providers.json"),
    JSON.stringify({ providers: [{ name: "tokens", execConfig }] }),
  );
  return join(folder, "providers.json");
}
