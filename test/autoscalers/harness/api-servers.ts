// The stories' API servers. Starting one is most of what a story costs, so a driver may have them emptied and reused.
import { NODE_CLAIMS, NODES, QUOTAS } from "../../support/kube-objects.js";
import { startKube } from "../../support/kube.js";

/** Collecting garbage less often spares the Go programs much of their CPU time. */
export const GO_ENV = { GOGC: "400" };
const FLAGS = ["--enable-priority-and-fairness=false", "--profiling=false"];
const CRDS = ["CapacityQuota", "NodeClaim", "NodePool", "KWOKNodeClass"];

/** Every collection that a story writes to. */
const WRITTEN = [
  "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations",
  "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations",
  "/apis/apps/v1/namespaces/default/deployments",
  "/apis/apps/v1/namespaces/default/replicasets",
  "/api/v1/namespaces/default/pods",
  "/api/v1/namespaces/default/events",
  "/apis/karpenter.sh/v1/nodepools",
  "/apis/karpenter.kwok.sh/v1alpha1/kwoknodeclasses",
  ...[NODE_CLAIMS, NODES, QUOTAS],
];
const STATUS = {
  apiVersion: "v1",
  kind: "ConfigMap",
  metadata: { namespace: "kube-system", name: "cluster-autoscaler-status" },
};

export function someApiServers({ reuse }) {
  const idle = [];
  return {
    /** Gives a `kube`, and a `stop` for the end of the story. One with other `crds` is always new. */
    async take(crds = CRDS) {
      const isReusable = reuse && crds === CRDS;
      const kube = (isReusable && idle.pop()) || (await startKube({ crds, flags: FLAGS, env: GO_ENV }));
      const stop = async () =>
        isReusable && (await empty(kube).catch(() => false)) ? idle.push(kube) : kube.stop();
      return { kube, stop };
    },
    stop: () => Promise.all(idle.splice(0).map((kube) => kube.stop())),
  };
}

/** Says whether all is gone, which a finalizer can prevent. */
async function empty(kube) {
  for (const path of WRITTEN) await kube.call("DELETE", `${path}?gracePeriodSeconds=0`);
  if (await kube.get(STATUS)) await kube.delete(STATUS);
  const left = await Promise.all(WRITTEN.map((path) => kube.call("GET", path)));
  return left.every(({ items }) => items.length === 0);
}
