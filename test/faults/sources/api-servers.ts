// The fleet as real API servers, each with its own etcd, behind proxies that can be cut.
import assert from "node:assert/strict";
import { eventually } from "../../support/eventually.js";
import { aCapiCluster, aNamespace } from "../../support/fleet-objects.js";
import { startKube } from "../../support/kube.js";
import { aSecret, endpointOf } from "../../support/members.js";
import { tcpProxy } from "../../support/tcp-proxy.js";
import { MEMBERS } from "../fleet.js";

/** Longer than any fault keeps an API server from writing. */
const WRITE_WITHIN_MS = 180_000;

export async function openApiServers(replicaNames) {
  const hub = await startKube({ crds: ["CapacityQuota", "FleetQuota", "Cluster"] });
  const kubes = { local: hub };
  /** Each replica has its own way to the hub. A member has one, since its address comes from the hub. */
  const paths = {};

  async function openPath(name, kube) {
    paths[name] = await tcpProxy(new URL(kube.url).host);
    return { ...endpointOf(kube), server: `https://${paths[name].address}` };
  }

  const kubeconfigs = {};
  for (const name of replicaNames)
    kubeconfigs[name] = hub.writeKubeconfig({ cluster: await openPath(name, hub) });
  for (const member of MEMBERS) {
    const kube = (kubes[member] = await startKube({ crds: ["CapacityQuota"] }));
    const secret = aSecret(member, kube, undefined, await openPath(member, kube));
    await hub.apply(aNamespace(secret.metadata.namespace), secret, aCapiCluster(member));
  }

  const insist = (write) => eventually(write, WRITE_WITHIN_MS);
  const unless = (status) => (error) => assert.match(error.message, new RegExp(`: ${status} `));
  return {
    flagsFor: (replica) => ["--kubeconfig", kubeconfigs[replica], "--watch-members"],

    put(cluster, object) {
      const kube = kubes[cluster];
      if (object.kind === "Node") return insist(() => kube.create(object).catch(unless(409)));
      // The API server gives the uid, and counts the generations.
      return insist(() =>
        kube.apply({ ...object, metadata: { name: object.metadata.name }, status: undefined }),
      );
    },
    remove: (cluster, object) => insist(() => kubes[cluster].delete(object).catch(unless(404))),

    /** The proxy between a replica and a cluster. */
    pathOf: (replica, cluster) => paths[cluster === "local" ? replica.name : cluster],

    async withoutEtcd(cluster, meanwhile) {
      const [, etcd] = kubes[cluster].pids;
      process.kill(etcd, "SIGSTOP");
      await meanwhile().finally(() => process.kill(etcd, "SIGCONT"));
    },

    async stop() {
      for (const path of Object.values(paths)) path.stop();
      await Promise.all(Object.values(kubes).map((kube) => kube.stop()));
    },
  };
}
