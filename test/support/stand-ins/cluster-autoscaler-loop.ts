// Cluster Autoscaler's main loop, as far as a quota can tell, with a short scan interval.
import { credentials } from "@grpc/grpc-js";
import { dump } from "js-yaml";
import { aCache, aLoop } from "../kube-cache.js";
import { allowance, areSimilar, cap, estimate } from "./cluster-autoscaler-plan.js";
import { clusterApi, externalGrpc } from "./cluster-autoscaler-providers.js";
import { A_POD, anAutoscaler, spread } from "./cluster-autoscaler.js";
import { isAwaited, leftOver, podsOn, unschedulable } from "./packing.js";

export const SCAN_INTERVAL = 700;
const QUOTAS = "/apis/autoscaling.x-k8s.io/v1alpha1/capacityquotas";
const VALID = "Valid";
/** The real one allows 5 seconds, but every story's stand-ins share one busy process. */
const CALL_TIMEOUT = 30_000;

/**
 * `nodes` and `pods` are caches. The provider is at `address`, or is Cluster API in a `namespace` of the `hub`.
 * `expander` has an `address` and a `cert`. The other settings stand for the flags of like names.
 */
export async function aClusterAutoscaler({ kube, nodes, pods }, settings) {
  const { address, hub, namespace, expander, capacityQuotas, balance, scaleDown, maxCores } = settings;
  const { backOffMs = 5 * 60_000 } = settings;
  const calls = anAutoscaler({
    // With Cluster API only the expander is called.
    address: address ?? expander.address,
    timeoutMs: CALL_TIMEOUT,
    expander: expander && {
      timeoutMs: CALL_TIMEOUT,
      address: expander.address.replace("127.0.0.1", "localhost"),
      credentials: credentials.createSsl(Buffer.from(expander.cert)),
    },
  });
  const provider = hub ? clusterApi(hub, namespace) : externalGrpc(calls);
  const quotas = await aCache(kube, QUOTAS);
  const backedOff = new Map();
  let batch = "";

  const isValid = ({ status }) =>
    status?.conditions?.some((each) => each.type === VALID && each.status === "True");
  const isReady = ({ spec, status }) => status.phase === "Running" && !spec.taints;
  const nodesOf = (group) => nodes.list().filter(({ spec }) => group.machines.includes(spec.providerID));

  /** Like the real one, it replaces the conditions of every other writer. */
  async function validate() {
    for (const { metadata } of quotas.list().filter((quota) => !isValid(quota))) {
      const condition = {
        ...{ type: VALID, status: "True", reason: "ValidationSucceeded", message: "CapacityQuota is valid" },
        ...{ observedGeneration: metadata.generation, lastTransitionTime: new Date().toISOString() },
      };
      await kube.call("PATCH", `${QUOTAS}/${metadata.name}/status`, { status: { conditions: [condition] } });
    }
  }

  /** Every Node, and a template for each machine of its own groups that is not a ready Node yet. */
  function snapshot(groups) {
    const booting = new Set(groups.flatMap(nodesOf).filter((node) => !isReady(node)));
    const present = nodes
      .list()
      .filter((node) => !booting.has(node))
      .map(({ metadata, status }) => ({
        ...status,
        labels: metadata.labels,
        pods: podsOn(pods.list(), metadata.name),
      }));
    const upcoming = groups.flatMap((group) =>
      Array(Math.max(0, group.size - nodesOf(group).filter(isReady).length)).fill({
        ...{ labels: group.labels, capacity: group.capacity },
        ...{ allocatable: group.capacity, pods: [] },
      }),
    );
    return [...present, ...upcoming];
  }

  /** If the expander fails, the autoscaler goes on without it. It picks at random among equals. */
  async function choose(groups, waiting) {
    const options = groups
      .map((group) => ({ group: group.id, count: estimate(group, waiting), pods: [A_POD] }))
      .filter(({ count }) => count > 0);
    const templates = Object.fromEntries(groups.map(({ id, template }) => [id, template]));
    if (options.length === 0) return undefined;
    const answer = await calls.expander?.bestOptions({ options, templates }).catch(() => undefined);
    const left = options.filter(({ group }) => answer?.options.some((each) => each.group === group) ?? true);
    return left[Math.floor(Math.random() * left.length)];
  }

  async function scaleUp(groups, log) {
    const pending = unschedulable(pods.list());
    // It leaves new pods for a moment, so that a burst is planned as one.
    const [before, now] = [batch, (batch = pending.map(({ metadata }) => metadata.uid).join())];
    if (before !== now) return;

    // The quotas are read before the expander is asked, so one that is made meanwhile has no effect on this loop.
    const limits = quotas.list().flatMap((quota) => (isValid(quota) ? quota.spec : []));
    if (maxCores) limits.push({ limits: { resources: { cpu: maxCores } } });
    const counted = snapshot(groups);
    const open = groups.filter(
      (group) =>
        group.size < group.maxSize && !backedOff.has(group.id) && allowance(group, limits, counted) > 0,
    );
    const option = await choose(open, leftOver(pending, counted));
    if (!option) return;

    const best = open.find(({ id }) => id === option.group);
    const count = Math.min(option.count, allowance(best, limits, counted));
    const among = [best, ...open.filter((group) => balance && group !== best && areSimilar(group, best))];
    const shares = [...spread(count, among)].map(([id, share]) => [
      among.find((group) => group.id === id),
      share,
    ]);
    for (const [group, delta] of cap(shares, limits, counted)) {
      log(`asked about ${option.count} of ${best.id}, and adds ${delta} to ${group.id}`);
      try {
        await provider.increase(group, delta);
        group.size += delta;
      } catch (error) {
        backedOff.set(group.id, error.message);
        setTimeout(() => backedOff.delete(group.id), backOffMs).unref();
        return log(error.message);
      }
    }
  }

  async function removeEmpty(groups) {
    for (const group of groups) {
      for (const node of nodesOf(group).filter(isReady)) {
        const { metadata, spec } = node;
        if (isAwaited(node, pods.list()) || podsOn(pods.list(), metadata.name).length > 0) continue;
        await provider.remove(group, { name: metadata.name, providerId: spec.providerID });
      }
    }
  }

  /** It is written as a loop ends, and its probe times are those of the loop's start. */
  function writeStatus(groups, lastProbeTime) {
    const statusOf = (group) => {
      const [total, ready] = [nodesOf(group).length, nodesOf(group).filter(isReady).length];
      const nodeCounts = { registered: { total, ready, notStarted: total - ready }, longUnregistered: 0 };
      const scaling = backedOff.has(group.id)
        ? {
            status: "Backoff",
            backoffInfo: { errorCode: "cloudProviderError", errorMessage: backedOff.get(group.id) },
          }
        : { status: group.size > ready ? "InProgress" : "NoActivity" };
      return {
        name: group.id,
        health: {
          ...{
            status: "Healthy",
            nodeCounts: { ...nodeCounts, unregistered: Math.max(0, group.size - total) },
          },
          ...{ cloudProviderTarget: group.size, minSize: 0, maxSize: group.maxSize, lastProbeTime },
        },
        scaleUp: { ...scaling, lastProbeTime },
      };
    };
    const time = lastProbeTime.replace("T", " ").replace("Z", " +0000 UTC");
    const clusterWide = { health: { status: "Healthy", lastProbeTime } };
    const annotations = { "cluster-autoscaler.kubernetes.io/last-updated": time };
    return kube.apply({
      ...{ apiVersion: "v1", kind: "ConfigMap" },
      metadata: { namespace: "kube-system", name: "cluster-autoscaler-status", annotations },
      data: {
        status: dump({ time, autoscalerStatus: "Running", clusterWide, nodeGroups: groups.map(statusOf) }),
      },
    });
  }

  const validator = aLoop(100, async () => capacityQuotas && validate());
  const loop = aLoop(SCAN_INTERVAL, async (log) => {
    const start = new Date().toISOString();
    const groups = await provider.groups();
    await scaleUp(groups, log);
    if (scaleDown) await removeEmpty(groups);
    await writeStatus(groups, start);
  });
  return {
    output: () => `${validator.output()}\n${loop.output()}`,
    async stop() {
      await Promise.all([validator.stop(), loop.stop()]);
      quotas.stop();
      calls.close();
    },
  };
}
