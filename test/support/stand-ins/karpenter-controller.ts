// Karpenter with its kwok provider, as far as a quota can tell, and about ten times as quick.
import { createHash } from "node:crypto";
import { setTimeout as delay } from "node:timers/promises";
import { HOSTNAME } from "../../../src/model/names.js";
import { textValues, TYPE, ZONE } from "../builders.js";
import { eventually } from "../eventually.js";
import { aCache, aLoop } from "../kube-cache.js";
import { NODE_CLAIMS, NODES } from "../kube-objects.js";
import { plan, remainingOf } from "./karpenter-plan.js";
import { aNewClaim, CAPACITY_TYPE, POOL, PRICE, requirementsOn } from "./karpenter.js";
import { isAwaited, podsOn, requestsOf, unschedulable } from "./packing.js";

export const PAUSE = 700;
const HASH = "karpenter.sh/nodepool-hash";
const DISRUPTED = { key: "karpenter.sh/disrupted", effect: "NoSchedule" };
const DRAIN_MS = 1000;

/** `claims`, `nodes` and `pods` are caches. `types` are as for `plan`, with a `price` and maybe a `spotPrice`. */
export async function aKarpenter({ kube, cloud, claims, nodes, pods }, { types, zones }) {
  const pools = await aCache(kube, "/apis/karpenter.sh/v1/nodepools");
  const nodeClass = await kube.call("GET", "/apis/karpenter.kwok.sh/v1alpha1/kwoknodeclasses/default");
  const bootMs = parseInt(nodeClass.spec.nodeRegistrationDelay);
  const leaving = new Set();
  /** Replacements, which stay empty until the machine that they replace has drained. */
  const promised = new Set();
  const told = new Set();
  const stopping = new AbortController();
  let batch = "";

  const patchClaim = async (name, part, body) =>
    claims.put(await kube.call("PATCH", `${NODE_CLAIMS}/${name}${part}`, body));
  const patchNode = async (name, body) => nodes.put(await kube.call("PATCH", `${NODES}/${name}`, body));
  const inBackground = (work) => void work.catch((error) => loop.log(error.message));
  const priceOf = (name) => types.find((type) => type.name === name).price;
  const cheapestOf = (some) => some.toSorted((a, b) => a.price - b.price)[0];

  /** Those that are staying. Until a Node reports its size, a machine counts as its claim says. */
  function machines() {
    return claims
      .list()
      .filter(({ metadata, status }) => status?.providerID && !leaving.has(metadata.name))
      .map(({ metadata, status }) => {
        const node = nodes.list().find(({ spec }) => spec.providerID === status.providerID);
        return {
          ...{ name: metadata.name, labels: metadata.labels, hash: metadata.annotations[HASH], node },
          ...{ capacity: (node?.status ?? status).capacity, allocatable: status.allocatable },
          pods: podsOn(pods.list(), node?.metadata.name),
          isReady: node?.status.phase === "Running" && !node.spec.taints,
        };
      });
  }

  async function create({ pool, labels, types: options, pods: own }) {
    const { name, uid } = pool.metadata;
    const { values: capacityTypes } = pool.spec.template.spec.requirements.find(
      ({ key }) => key === CAPACITY_TYPE,
    );
    const claim = aNewClaim(
      options.map((type) => type.name),
      { pool: name, labels, capacityTypes, annotations: { [HASH]: hashOf(pool) } },
    );
    claim.metadata.ownerReferences[0].uid = uid;
    claim.spec.nodeClassRef = pool.spec.template.spec.nodeClassRef;
    claim.spec.resources.requests = textValues({ ...requestsOf(own), pods: own.length });
    const [stored] = await kube.create(claim);
    await launch(stored);
    return stored.metadata.name;
  }

  /** Like kwok, it picks the cheapest offer, and gives the pods' requests as the capacity of the claim and the Node. */
  async function launch(claim) {
    const allows = (key, value) =>
      requirementsOn(claim, key).every(
        ([operator, ...values]) => values.includes(value) === (operator === "In"),
      );
    const type = cheapestOf(types.filter(({ name }) => allows(TYPE, name)));
    const { name } = claim.metadata;
    const [market, price] = allows(CAPACITY_TYPE, "spot")
      ? ["spot", type.spotPrice]
      : ["on-demand", type.price];
    const labels = {
      ...{ ...claim.metadata.labels, [TYPE]: type.name, [CAPACITY_TYPE]: market, [HOSTNAME]: name },
      [PRICE]: price.toFixed(6),
      [ZONE]: zones.find((zone) => allows(ZONE, zone)),
    };
    const size = { capacity: claim.spec.resources.requests, allocatable: type.allocatable };
    const providerID = `kwok://${name}`;
    await patchClaim(name, "", { metadata: { labels } });
    await patchClaim(name, "/status", { status: { providerID, ...size } });
    const register = async () => {
      await delay(bootMs, undefined, { signal: stopping.signal });
      await cloud.mayBoot;
      stopping.signal.throwIfAborted();
      const metadata = { name, labels, annotations: claim.metadata.annotations };
      await kube.call("POST", NODES, {
        metadata,
        spec: { providerID },
        status: { ...size, phase: "Pending" },
      });
      await patchClaim(name, "/status", { status: { nodeName: name } });
    };
    inBackground(register());
  }

  /** A pool that is already past a limit gets no claim, and one that is exactly at it does. */
  function isPastLimits({ pool }) {
    return Object.values(remainingOf(pool, machines())).some((left) => left < 0);
  }

  async function provision(log) {
    const waiting = unschedulable(pods.list());
    // It waits until no more pods arrive, so that a burst is planned as one.
    const [before, now] = [batch, (batch = waiting.map(({ metadata }) => metadata.uid).join())];
    if (before !== now) return;
    const planned = plan({ pods: waiting, pools: pools.list(), machines: machines(), types });
    const work = [
      ...planned.claims.filter((each) => !isPastLimits(each)).map(create),
      ...planned.failed.map(tell),
    ];
    await Promise.all(work.map((each) => each.catch((error) => log(error.message))));
  }

  /** Karpenter tells a pod once in five minutes, which is once in a story. */
  async function tell({ pod: { metadata }, reason }) {
    const { namespace, name, uid } = metadata;
    if (told.has(uid)) return;
    told.add(uid);
    const now = new Date().toISOString();
    await kube.create({
      ...{ apiVersion: "v1", kind: "Event", metadata: { namespace, generateName: `${name}.` } },
      involvedObject: { apiVersion: "v1", kind: "Pod", namespace, name, uid },
      ...{ type: "Warning", reason: "FailedScheduling", message: `Failed to schedule pod, ${reason}` },
      ...{ source: { component: "karpenter" }, reportingComponent: "karpenter" },
      ...{ count: 1, firstTimestamp: now, lastTimestamp: now },
    });
  }

  /** The claims that would replace a machine that has drifted or costs too much. Its own size is left out. */
  function disruptionOf(machine) {
    const pool = pools.list().find(({ metadata }) => metadata.name === machine.labels[POOL]);
    const hasDrifted = machine.hash !== hashOf(pool);
    if (!hasDrifted && pool.spec.disruption.consolidateAfter === "Never") return undefined;
    const others = machines().filter(({ name }) => name !== machine.name);
    // The spare room of a machine that is still booting is promised to other pods.
    const staying = others.map((each) => (each.isReady ? each : { ...each, allocatable: {} }));
    const { claims: wanted, failed } = plan({
      pods: machine.pods,
      pools: pools.list(),
      machines: staying,
      types,
    });
    if (failed.length > 0) return undefined;
    if (hasDrifted) return { reason: "Drifted", wanted };
    if (wanted.length === 0) return { reason: machine.pods.length > 0 ? "Underutilized" : "Empty", wanted };
    const cheaper = wanted[0].types.filter(({ price }) => price < priceOf(machine.labels[TYPE]));
    if (wanted.length > 1 || cheaper.length === 0) return undefined;
    return { reason: "Underutilized", wanted: [{ ...wanted[0], types: cheaper }] };
  }

  async function mark(name, reason) {
    const condition = { type: "DisruptionReason", status: "True", reason, message: reason };
    const conditions = reason ? [{ ...condition, lastTransitionTime: new Date().toISOString() }] : null;
    await patchNode(name, { spec: { taints: reason ? [DISRUPTED] : null } });
    await patchClaim(name, "/status", { status: { conditions } });
  }

  /** One machine a loop. It is marked before its replacement is made, and unmarked if that is refused. */
  async function disrupt() {
    for (const machine of machines().filter(({ isReady }) => isReady)) {
      if (promised.has(machine.name) || isAwaited(machine.node, pods.list())) continue;
      const { reason, wanted } = disruptionOf(machine) ?? {};
      if (!reason || wanted.some(isPastLimits)) continue;
      await mark(machine.name, reason);
      try {
        const replacements = await Promise.all(wanted.map(create));
        leaving.add(machine.name);
        for (const name of replacements) promised.add(name);
        return inBackground(retire(machine.name, replacements));
      } catch (error) {
        await mark(machine.name, undefined);
        throw error;
      }
    }
  }

  async function retire(name, replacements) {
    const isReady = (wanted) => machines().some((each) => each.name === wanted && each.isReady);
    await eventually(() => replacements.every(isReady) || Promise.reject(new Error("not ready")), 60_000);
    // A finalizer keeps both objects while the node drains.
    const finalize = async (finalizers) => {
      await patchNode(name, { metadata: { finalizers } });
      await patchClaim(name, "", { metadata: { finalizers } });
    };
    await finalize(["karpenter.sh/termination"]);
    for (const path of [NODE_CLAIMS, NODES]) await kube.call("DELETE", `${path}/${name}`);
    for (const { metadata } of podsOn(pods.list(), name))
      await kube.call("DELETE", `/api/v1/namespaces/${metadata.namespace}/pods/${metadata.name}`);
    await delay(DRAIN_MS);
    await finalize(null);
    for (const each of replacements) promised.delete(each);
  }

  const loop = aLoop(PAUSE, async (log) => {
    await provision(log);
    await disrupt();
  });
  return {
    output: loop.output,
    async stop() {
      await loop.stop();
      stopping.abort();
      pools.stop();
    },
  };
}

/** Limits and weight are outside the template, so they make no node drift. */
function hashOf({ spec }) {
  return createHash("sha256").update(JSON.stringify(spec.template)).digest("hex").slice(0, 16);
}
