// The stories' control planes. Starting one is half of what a story costs, so they are emptied and used again.
import assert from "node:assert/strict";
import { eventually } from "../../support/eventually.js";
import { NODE_CLAIMS, NODES, QUOTAS } from "../../support/kube-objects.js";
import { startKube } from "../../support/kube.js";
import { startProcess } from "../../support/processes.js";
import { program } from "../../support/programs.js";

/** Collecting garbage less often spares the Go programs much of their CPU time. */
export const GO_ENV = { GOGC: "400" };
const FLAGS = ["--enable-priority-and-fairness=false", "--profiling=false"];
const CRDS = ["CapacityQuota", "NodeClaim", "NodePool", "KWOKNodeClass"];
const CONTROLLERS = ["deployment", "replicaset", "serviceaccount"];

/** Every collection that a story writes to. Webhooks come first, as their service has stopped. */
const WRITTEN = [
  "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations",
  "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations",
  "/apis/apps/v1/namespaces/default/deployments",
  "/apis/apps/v1/namespaces/default/replicasets",
  "/api/v1/namespaces/default/pods",
  "/apis/karpenter.sh/v1/nodepools",
  "/apis/karpenter.kwok.sh/v1alpha1/kwoknodeclasses",
  ...[NODE_CLAIMS, NODES, QUOTAS],
  "/api/v1/namespaces/default/events",
];
const STATUS = {
  apiVersion: "v1",
  kind: "ConfigMap",
  metadata: { namespace: "kube-system", name: "cluster-autoscaler-status" },
};

export function anApiServer(crds) {
  return startKube({ crds, flags: FLAGS, env: GO_ENV });
}

export function someControlPlanes() {
  const [all, idle] = [[], []];
  return {
    /** Gives a `kube` that no other story is using, and a `stop` that gives it back. */
    async take() {
      const plane = idle.pop() ?? (await aControlPlane());
      if (all.includes(plane)) await eventually(() => empty(plane.kube), 60_000);
      else all.push(plane);
      return { kube: plane.kube, stop: () => idle.push(plane) };
    },
    stop: () => Promise.all(all.splice(0).map((plane) => plane.stop())),
  };
}

async function aControlPlane() {
  const kube = await anApiServer(CRDS);
  const own = [`--kubeconfig=${kube.kubeconfig}`, "--leader-elect=false", "--secure-port=0"];
  const run = async (name, ...flags) =>
    startProcess(await program(name), [...own, ...flags], { env: GO_ENV });
  const parts = [
    await run("kube-scheduler"),
    await run("kube-controller-manager", `--controllers=${CONTROLLERS}`, "--kube-api-qps=200"),
    kube,
  ];
  return { kube, stop: () => Promise.all(parts.map((part) => part.stop())) };
}

/** Fails if anything is left, as when a controller has replaced a pod meanwhile. */
async function empty(kube) {
  for (const path of WRITTEN) {
    const { items } = await kube.call("DELETE", `${path}?gracePeriodSeconds=0`);
    // Karpenter is no longer there to take its finalizers off.
    for (const { metadata } of (items ?? []).filter(({ metadata }) => metadata.finalizers))
      await kube.call("PATCH", `${path}/${metadata.name}`, { metadata: { finalizers: null } });
  }
  if (await kube.get(STATUS)) await kube.delete(STATUS);
  for (const path of WRITTEN) assert.equal((await kube.call("GET", path)).items.length, 0, path);
}
