// One cluster of a story: a real control plane over a pretend cloud, and what a story does to it and expects of it.
import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";
import { aCache } from "../../support/kube-cache.js";
import { NODE_CLAIMS, NODES, quotaObject } from "../../support/kube-objects.js";
import { pathOf } from "../../support/kube.js";
import { Cloud } from "./cloud.js";
import { sizeOf } from "./instance-types.js";
import { startKubelet } from "./kubelet.js";
import { aDeployment } from "./objects.js";

/** The longest wait is for the room of a failed increase, which the expander keeps for two minutes. */
const TIMEOUT = 180_000;

export class Cluster {
  cloud = new Cloud();
  /** How long the slowest of its autoscalers takes to try again. Each raises it as it starts. */
  retryMs = 0;
  #world;

  /** `name` is the one that Quorate knows it by. */
  constructor(world, name, kube) {
    this.#world = world;
    this.name = name;
    this.kube = kube;
  }

  keep(name, part) {
    return this.#world.keep(`${name} of ${this.name}`, part);
  }

  /** Starts the cloud and the kubelets. A hub can do without. */
  async startMachines() {
    const { kube, cloud } = this;
    // The kwok provider has no cloud to call, so its launches are read from its claims and Nodes.
    const seen = new Set();
    const account = (id, { labels }, isGone) => {
      if (!id) return;
      if (isGone) cloud.terminate(id);
      else if (!seen.has(id)) cloud.launch(id, labels);
      seen.add(id);
    };
    const follow = async (path, onChange) => this.keep(path, await aCache(kube, path, onChange));
    this.claims = await follow(NODE_CLAIMS, (it, gone) => account(it.status?.providerID, it.metadata, gone));
    this.nodes = await follow(NODES, (it, gone) => account(it.spec.providerID, it.metadata, gone));
    this.pods = await follow("/api/v1/pods");
    this.keep("machines", cloud);
    this.keep("kubelet", startKubelet(this));
  }

  /** Launches a machine now. It registers as a Node after `bootMs`, and then this resolves. */
  async boot(name, providerID, labels, bootMs, annotations = {}) {
    this.cloud.launch(providerID, labels);
    await delay(bootMs, undefined, { ref: false });
    await this.cloud.mayBoot;
    const machine = this.cloud.machine(providerID);
    if (!machine || this.#world.stopped) return;
    const node = {
      metadata: { name, labels, annotations },
      spec: { providerID },
      status: sizeOf(machine.type),
    };
    await this.kube.call("POST", NODES, node).catch((error) => this.#world.note(error.message));
  }

  /** Keeps machines from registering during `act`, and until every autoscaler has tried again. */
  whileBooting(act) {
    const acted = act().then(() => delay(this.retryMs));
    this.cloud.mayBoot = acted.catch(() => undefined);
    return acted;
  }

  async terminate(providerID) {
    this.cloud.terminate(providerID);
    const node = this.nodes.list().find(({ spec }) => spec.providerID === providerID);
    if (node) await this.kube.call("DELETE", `${NODES}/${node.metadata.name}`);
  }

  /** Creates or changes a quota. */
  limit(name, resources, selector = {}) {
    this.#world.note(`quota ${name} allows ${JSON.stringify(resources)}`);
    return this.kube.apply(quotaObject(name, resources, selector));
  }

  /** Creates or scales a Deployment. `pod` has its `requests`, and the labels of the nodes to run `on`. */
  async deploy(name, replicas, pod) {
    this.#world.note(`${name} has ${replicas} pods`);
    const deployment = aDeployment(name, replicas, pod);
    if (await this.kube.get(deployment)) await this.kube.call("PATCH", pathOf(deployment), deployment);
    else await this.kube.create(deployment);
  }

  /** Changes a pool's template, and gives a selector for the machines that are made from the new one. */
  async drift(pool) {
    const labels = { "example.com/image": "patched" };
    const spec = { template: { metadata: { labels } } };
    await this.kube.call("PATCH", `/apis/karpenter.sh/v1/nodepools/${pool}`, { spec });
    return labels;
  }

  async pool(name) {
    return this.kube.call("GET", `/apis/karpenter.sh/v1/nodepools/${name}`);
  }

  /** The messages of the Events from one component about one object. */
  async events(component, kind, name) {
    const selector = `involvedObject.kind=${kind},involvedObject.name=${name}`;
    const { items } = await this.kube.call("GET", `/api/v1/events?fieldSelector=${selector}`);
    return items
      .filter(({ source }) => source?.component === component)
      .map(({ reason, message }) => `${reason}: ${message}`)
      .join("\n");
  }

  podsIn(phase) {
    return this.pods.list().filter(({ status }) => status.phase === phase);
  }

  /** Retries `check` until it passes, for longer than any story needs. */
  async until(check, isHopeless = () => false) {
    for (const deadline = Date.now() + TIMEOUT; ; await delay(250)) {
      try {
        return await check();
      } catch (error) {
        if (isHopeless() || Date.now() > deadline) throw error;
      }
    }
  }

  runs(count) {
    return this.until(() => assert.equal(this.podsIn("Running").length, count, "running pods"));
  }

  /** Waits until the selected machines add up to `amounts`. It fails as soon as they have passed `peak`. */
  async reaches(amounts, selector = {}, { peak = amounts } = {}) {
    const measure = (how, which) =>
      Object.fromEntries(Object.keys(which).map((each) => [each, this.cloud[how](each, selector)]));
    const hasOvershot = () => Object.entries(measure("peak", peak)).some(([each, most]) => most > peak[each]);
    const say = JSON.stringify;
    await this.until(() => {
      assert.ok(!hasOvershot(), `the machines peaked at ${say(measure("peak", peak))}, past ${say(peak)}`);
      const total = measure("total", amounts);
      assert.deepEqual(total, amounts, `the machines add up to ${say(total)}, and not ${say(amounts)}`);
    }, hasOvershot);
    this.#world.note(`the machines add up to ${say(amounts)}`);
  }

  /** Waits until every machine has booted, and then until every autoscaler has tried again and changed nothing. */
  async settles() {
    await this.until(async () => {
      assert.deepEqual(
        this.cloud.machines().filter(({ booted }) => !booted),
        [],
        "machines are booting",
      );
      const changes = this.cloud.history.length;
      await delay(this.retryMs);
      assert.equal(this.cloud.history.length, changes, "machines still come and go");
    });
  }

  /** Like `reaches`, and it must still be so once an overshoot has had time to show. */
  async endsAt(amounts, selector = {}, options = {}) {
    await this.reaches(amounts, selector, options);
    await this.settles();
    for (const [resource, amount] of Object.entries(amounts))
      assert.equal(this.cloud.total(resource, selector), amount, `${resource} in the end`);
    await this.reaches(amounts, selector, options);
  }
}
