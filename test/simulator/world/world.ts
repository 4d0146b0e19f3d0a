// The truth: every machine that runs or is still to come, and how much of it Quorate has been shown.
import { COST, GPU, MODELS, nominalSize, quantities, trueLabels, trueSize, TYPE } from "./cloud.js";
import { Cluster } from "./cluster.js";
import { nodeObjects } from "./node.js";
import { priceOf } from "./prices.js";
import { quotaObject } from "./quotas.js";
import { isOnHub } from "./watches.js";

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
/** A Node has this long to report its labels and devices. */
export const START_UP = 20 * MINUTE;

export class World {
  /** Also those that are `gone`. */
  machines = [];
  /** The reservations of callers. */
  reservations = [];
  /** Each ask that was granted to a caller or the proxy, with its `machines` and its `reservation`. */
  grants = [];
  quotas = [];
  /** The replacements that are known to have needed surge, under limits that have shares. */
  surges = [];
  /** Machines that were granted, and that the Safe check has yet to look at. */
  unchecked = [];
  /** The list in force, if the service has one. */
  prices;

  constructor(setting, service, count) {
    const clusters = setting.clusters.map(({ name }) => new Cluster(name, service));
    Object.assign(this, { setting, service, count, clusters });
  }

  cluster(name) {
    return this.clusters.find((cluster) => cluster.name === name);
  }

  /** Those that Quorate has read. In any other, autoscalers get no decision and add nothing. */
  get reachable() {
    return this.clusters.filter(({ loaded }) => loaded);
  }

  get fleetQuotas() {
    return this.quotas.filter(({ clusters }) => clusters);
  }

  get readableQuotas() {
    return this.quotas.filter(({ clusters, cluster }) => clusters || this.cluster(cluster).loaded);
  }

  usageOf({ name, clusters, cluster }) {
    return this.service.usageOf(clusters ? "*" : this.cluster(cluster).knownAs, name);
  }

  get now() {
    return this.service.now;
  }

  get alive() {
    return this.machines.filter(({ gone }) => !gone);
  }

  /** How much of a limit a machine takes now. One without a price is free, and a virtual node is no machine. */
  measure(machine, resource) {
    if (resource !== COST) return machine.size[resource] ?? 0;
    return machine.size.nodes ? (priceOf(machine, this.prices, this.setting) ?? 0) : 0;
  }

  hasPrice(machine) {
    return priceOf(machine, this.prices, this.setting) !== undefined;
  }

  /**
   * `facts.unforetold` has the keys of the labels that nothing says it will have, and `facts.unsized` is set if nothing
   * says how large it will be.
   */
  addMachine(name, cluster, place, facts = {}) {
    const [size, labels] = [trueSize(place.model, this.setting), trueLabels(place, this.setting)];
    const grantedUnder = {
      quotas: this.quotas
        .filter((quota) => cluster.sharesUnder(quota) && !cluster.isUnreadFor(quota))
        .map(({ name }) => name),
      prices: this.prices,
    };
    const machine = {
      name,
      cluster,
      model: place.model,
      size,
      labels,
      unforetold: [],
      grantedUnder,
      ...facts,
    };
    this.machines.push(machine);
    if (!machine.stranger) this.unchecked.push(machine);
    return machine;
  }

  /** Whether the catalogue or one of the cluster's nodes has told Quorate what this model's type is like. */
  knows(cluster, model) {
    return this.setting.catalogue.includes(model) || cluster.reportedTypes.has(MODELS[model].type);
  }

  /** The excused node from which Quorate may have learnt that this model has no GPUs, if it knows no better. */
  misleaderOn(cluster, model) {
    const { type, gpus } = MODELS[model];
    if (gpus === 0 || this.setting.catalogue.includes(model)) return undefined;
    const ofType = this.machines.filter(
      (each) => each.cluster === cluster && each.shown?.metadata.labels[TYPE] === type,
    );
    if (!this.knows(cluster, model)) return ofType.find(({ stranger, late }) => stranger || late);
    // What is learnt follows the nodes that exist, so one whose GPUs never came outweighs those that have gone.
    return ofType.some(({ seen, gone }) => seen && !gone)
      ? undefined
      : ofType.find(({ seen, late }) => late && !seen);
  }

  register(machine, lacks = []) {
    if (!machine.launched?.registered) machine.unannounced = machine.stranger || machine.late;
    machine.launched = { registered: true };
    machine.node = {
      uid: `${machine.name}-${this.now}`,
      time: this.now,
      creationTimestamp: new Date(this.now).toISOString(),
      lacks: lacks.filter((piece) => piece !== "devices" || machine.size[GPU] > 0),
    };
    this.publish(machine);
  }

  /** Writes a machine's objects to the API servers. `objects` gives those that its autoscaler keeps. */
  publish(machine) {
    const objects = [...(machine.objects?.(machine) ?? []), ...nodeObjects(machine, this.setting)];
    machine.cluster.watches.store(machine, machine.gone ? [] : objects);
    machine.group?.publish?.();
  }

  /** Quorate sees it at once, since a quota binds only from then on. */
  async applyQuota(quota) {
    this.quotas = [...this.quotas.filter(({ name }) => name !== quota.name), quota];
    if (quota.clusters) await this.service.applyFleetQuota(quotaObject(quota));
    else this.cluster(quota.cluster).watches.store(quota.name, [quotaObject(quota)]);
  }

  async applyPrices(prices) {
    this.prices = prices;
    await this.service.applyPrices(prices);
  }

  /** Timers do not fire. */
  tick(milliseconds) {
    this.service.now += milliseconds;
    for (const machine of this.alive) if (this.now >= dueTime(machine)) machine.late = true;
  }

  /** Each source vouches for the time up to the oldest change that it has yet to pass on, and timers fire. */
  async pass(milliseconds) {
    this.tick(milliseconds);
    const upTo = (events) => Math.min(this.now, ...events.map(({ time }) => time - 1));
    const ofHub = ({ isHub, watches }) => watches.waiting.filter((event) => isHub || isOnHub(event));
    await this.service.confirm(undefined, upTo(this.clusters.flatMap(ofHub)));
    for (const cluster of this.clusters) {
      const { watches, isHub, left } = cluster;
      if (!watches.cut) {
        cluster.confirmed = upTo(watches.waiting.filter((event) => !isOnHub(event)));
        if (!isHub) await this.service.confirm(cluster, cluster.confirmed);
      }
      cluster.stale = cluster.loaded && this.now > cluster.confirmed + MINUTE;
      if (left && this.now >= left.time + MINUTE) this.#forget(cluster);
    }
    await this.service.fireTimers();
  }

  /** The records of a cluster that has left may go. If it comes back, it brings its machines as strangers. */
  #forget(cluster) {
    cluster.left = undefined;
    cluster.reportedTypes.clear();
    const unknown = {
      stranger: true,
      unannounced: true,
      seen: false,
      shown: undefined,
      firstShown: undefined,
    };
    for (const machine of this.machines) if (machine.cluster === cluster) Object.assign(machine, unknown);
    for (const reservation of this.reservations)
      if (reservation.cluster === cluster) reservation.released = true;
    // To one who never saw its GPUs, a node whose plug-in is down is one that has yet to report them.
    for (const machine of this.alive.filter((each) => each.cluster === cluster && each.node?.plugInIsDown)) {
      Object.assign(machine.node, { plugInIsDown: false, lacks: ["devices"] });
      this.publish(machine);
    }
  }

  async flow() {
    for (const cluster of this.clusters)
      for (const kind of cluster.watches.flowing) await this.deliver(cluster, kind);
  }

  async deliver(cluster, kind, count) {
    const events = await cluster.watches.deliver(kind, count);
    if (["Node", "ResourceSlice"].includes(kind)) this.#noteShown(cluster, events);
  }

  async relist(cluster) {
    const events = cluster.watches.reconnect();
    await this.service.relist(events, cluster);
    this.#noteShown(
      cluster,
      events.filter(({ object }) => object.kind === "Node"),
    );
  }

  /** Whether a complete Node cannot be told from one that lacks some resource of a slot that it could be for. */
  #mayHaveMoreToReport({ cluster, grant: own, labels, size }) {
    const agrees = ({ node }) =>
      Object.entries(node.labels).every(([key, value]) => (labels[key] ?? value) === value);
    const grants = this.grants.filter(
      (each) => each === own || (each.reservation.cluster === cluster && agrees(each)),
    );
    const promised = grants.flatMap(({ node, models }) => [
      node.capacity,
      ...models
        .filter((model) => this.setting.catalogue.includes(model))
        .map((model) => quantities(nominalSize(model, this.setting))),
    ]);
    const isInDoubt = size[GPU] === 0 && grants.some((each) => each !== own);
    return isInDoubt || promised.flatMap(Object.keys).some((resource) => !(size[resource] > 0));
  }

  #noteShown(cluster, events) {
    const { waiting } = cluster.watches;
    for (const { subject: machine, object, deleted } of events) {
      if (object.kind === "Node" && !deleted)
        Object.assign(machine, { shown: object, firstShown: machine.firstShown ?? this.now });
      const isBehind = waiting.some(
        (each) => each.subject === machine && each.object.apiVersion !== "karpenter.sh/v1",
      );
      if (machine.node?.lacks.length !== 0 || machine.gone || isBehind) continue;
      Object.assign(machine, { seen: true, outlived: false });
      if (!this.#mayHaveMoreToReport(machine)) cluster.reportedTypes.add(machine.labels[TYPE]);
    }
    // Once a node of a slot with several types shows its own, that type sizes it.
    for (const machine of this.machines)
      if (machine.grant?.mayVary) machine.sizedLike ??= this.misleaderOn(machine.cluster, machine.model);
  }
}

/** By when its Node must have come and reported. A claim or a Machine waits for its Node for ever. */
function dueTime({ node, launched, grant, seen }) {
  if (seen || (node ? node.lacks.length === 0 : launched?.registered)) return Infinity;
  return Math.min(grant?.reservation.expires ?? Infinity, node ? node.time + START_UP : Infinity);
}
