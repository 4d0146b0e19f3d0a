// All that one story starts: clusters, Quorate and autoscalers. The driver says whether those are real.
import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { aCapiCluster, aNamespace } from "../../support/fleet-objects.js";
import { QUOTAS } from "../../support/kube-objects.js";
import { aSecret } from "../../support/members.js";
import { startCaller } from "./caller.js";
import { CLUSTER_API_CRDS, startClusterApi } from "./cluster-api.js";
import { Cluster } from "./cluster.js";
import { anApiServer } from "./control-planes.js";
import { aNodeClass } from "./objects.js";
import { startProvider } from "./provider.js";
import { startService } from "./service.js";

const QUICK_BOOT = 1000;

export class World {
  folder = mkdtempSync(join(tmpdir(), "quorate-story-"));
  stopped = false;
  #parts = [];
  #notes = [];
  #driver;
  #serviceOptions;
  #inTurn;
  #controlPlanes;

  /** `inTurn` runs a start-up when few others are under way, so that they do not starve the running stories. */
  constructor({ driver, controlPlanes, inTurn }, serviceOptions) {
    this.#controlPlanes = controlPlanes;
    this.#driver = driver;
    this.#serviceOptions = serviceOptions;
    this.#inTurn = inTurn;
  }

  /**
   * The usual story has one cluster. `quotas` maps a name to the limits and a selector. `service`, `karpenter`
   * and `autoscaler` are for the methods that start them, and `service: false` leaves Quorate out. With Cluster
   * API the cluster is a member, and the service runs on a hub.
   */
  setUp({ quotas, service: options, karpenter, autoscaler }) {
    return this.#inTurn(async () => {
      const hub = autoscaler?.provider === "clusterapi" ? await this.aHub() : undefined;
      const cluster = await (hub ? this.aMember(hub, "fleet/member") : this.aCluster());
      for (const [name, [limits, selector]] of Object.entries(quotas))
        await cluster.limit(name, limits, selector);
      const service = options === false ? undefined : await this.aService(hub ?? cluster, options);
      if (hub) await service?.guard(hub, ["cluster-api"]);
      await service?.guard(cluster, ["karpenter"]);
      const [, provider] = await Promise.all([
        karpenter && this.startKarpenter(cluster, karpenter),
        autoscaler && this.startAutoscaler(cluster, { hub, service, ...autoscaler }),
      ]);
      this.note("set up");
      return { cluster, cloud: cluster.cloud, service, provider, hub };
    });
  }

  /**
   * A hub with a FleetQuota and two replicas, and a member each for Karpenter, Cluster Autoscaler and a caller of
   * the API. The hub's cloud has the machines of them all.
   */
  setUpFleet({ quota, karpenter, autoscaler, caller: group }) {
    return this.#inTurn(async () => {
      const hub = await this.aHub(["FleetQuota", "Cluster"]);
      const members = [];
      for (const name of ["eu/karpenter", "us/autoscaler", "asia/caller"])
        members.push(await this.aMember(hub, name));
      for (const { cloud } of members) cloud.fleet = hub.cloud;
      await hub.kube.apply(quota);
      const service = await this.aService(hub, { replicas: 2, flags: ["--watch-members"] });
      const [eu, us, asia] = members;
      await Promise.all([
        service.guard(hub, []),
        ...members.map((each) => service.guard(each, ["karpenter"])),
      ]);
      await Promise.all([
        this.startKarpenter(eu, karpenter),
        this.startAutoscaler(us, { service, ...autoscaler }),
      ]);
      const caller = asia.keep("caller", startCaller(asia, service.clientFor(asia), group, QUICK_BOOT));
      for (const member of members) this.#adopt(hub, member);
      this.note("set up");
      return { hub, eu, us, asia, caller, service };
    });
  }

  async aCluster(name = "local") {
    const { kube } = this.keep("control plane", await this.#controlPlanes.take());
    const cluster = new Cluster(this, name, kube);
    await cluster.startMachines();
    return cluster;
  }

  async aHub(crds = CLUSTER_API_CRDS) {
    const kube = this.keep("hub", await anApiServer(["CapacityQuota", ...crds]));
    return new Cluster(this, "local", kube);
  }

  /** A cluster that the hub lists as "inventory/name". Its service needs `--watch-members`. */
  async aMember(hub, name) {
    const cluster = await this.aCluster(name);
    await hub.kube.apply(aNamespace(name.split("/")[0]), aCapiCluster(name), aSecret(name, cluster.kube));
    return cluster;
  }

  /** `options` are `replicas`, `maxSurge` and further `flags`. */
  aService(hub, options) {
    return startService(this, hub, { ...this.#serviceOptions, ...options });
  }

  /** With `slowBoot`, machines take long enough to register for another autoscaler to act meanwhile. */
  async startKarpenter(cluster, { pools, slowBoot, ...settings }) {
    await cluster.kube.apply(aNodeClass(this.#bootMs(slowBoot)), ...pools);
    this.#adopt(cluster, await this.#driver.karpenter(this, cluster, settings));
  }

  /**
   * Starts Cluster Autoscaler, and gives its provider. `plugIn` is "proxy", "hold" or "allow-partial", or left
   * out. The rest is for the driver: `balance`, `scaleDown`, `maxCores`, `backOffMs` and `defaultPace`.
   */
  async startAutoscaler(cluster, { hub, service, groups, provider: kind, plugIn, slowBoot, ...rest }) {
    const bootMs = this.#bootMs(slowBoot);
    const isClusterApi = kind === "clusterapi";
    const provider = cluster.keep(
      "provider",
      await (isClusterApi
        ? startClusterApi(hub, cluster, groups, bootMs)
        : startProvider(cluster, groups, bootMs)),
    );
    const settings = { ...rest, ...(isClusterApi ? { hub } : { address: provider.address }) };
    if (plugIn === "proxy") {
      settings.address = await service.plugIn(cluster, "proxy", ["--provider", provider.address]);
    } else if (plugIn) {
      const flags =
        plugIn === "hold" ? ["--hold", "--kubeconfig", cluster.kube.kubeconfig] : ["--allow-partial"];
      settings.expander = {
        address: await service.plugIn(cluster, "expander", flags),
        ...service.certificate,
      };
    }
    // The proxy must hold a limit with no help from the autoscaler's own reading of the quotas.
    settings.capacityQuotas = plugIn !== "proxy";
    this.#adopt(cluster, await this.#driver.clusterAutoscaler(this, cluster, settings));
    // It ignores a quota until it has marked it valid, which its first loop does not wait for.
    if (settings.capacityQuotas) await cluster.until(() => assertValidated(cluster.kube));
    return provider;
  }

  /** The part's `stop` is called when the story ends, and its `output` is shown if the story fails. */
  keep(name, part) {
    this.#parts.push([name, part]);
    return part;
  }

  /** Writes a file, as JSON unless it is text, and gives its path. */
  write(name, content) {
    writeFileSync(join(this.folder, name), typeof content === "string" ? content : JSON.stringify(content));
    return join(this.folder, name);
  }

  note(text) {
    this.#notes.push(`${new Date().toISOString()} ${text}`);
  }

  /** The last lines of every part's output. */
  logs(lines = Infinity, width = Infinity) {
    const outputs = this.#parts.map(([name, part]) => [name, part.output?.().trim()]);
    const tail = (text) =>
      text
        .split("\n")
        .slice(-lines)
        .map((line) => line.slice(0, width));
    return [["the story", this.#notes.join("\n")], ...outputs]
      .flatMap(([name, text]) => (text ? [`--- ${name}`, ...tail(text)] : []))
      .join("\n");
  }

  async stop() {
    this.stopped = true;
    for (const [, part] of this.#parts.toReversed()) await part.stop?.();
    rmSync(this.folder, { recursive: true, force: true });
  }

  #bootMs(isSlow) {
    return isSlow ? this.#driver.slowBootMs : QUICK_BOOT;
  }

  #adopt(cluster, autoscaler) {
    cluster.retryMs = Math.max(cluster.retryMs, autoscaler.retryMs);
  }
}

async function assertValidated(kube) {
  for (const { metadata, status } of (await kube.call("GET", QUOTAS)).items) {
    const isValid = status?.conditions?.some(({ type, status }) => /valid$/i.test(type) && status === "True");
    assert.ok(isValid, `Cluster Autoscaler has not marked the quota ${metadata.name} valid`);
  }
}
