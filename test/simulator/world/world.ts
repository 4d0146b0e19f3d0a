// The truth: every machine that runs or is still to come, and how much of it Quorate has been shown.
import { GPU, MODELS, quantities, trueLabels, trueSize, TYPE } from "./cloud.js";
import { nodeObjects } from "./node.js";
import { Watches } from "./watches.js";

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
  /** Machines that were granted, and that the Safe check has yet to look at. */
  unchecked = [];
  /** The types of which Quorate has seen a node that had reported in full. */
  reportedTypes = new Set();

  constructor(setting, service, count) {
    Object.assign(this, { setting, service, count, watches: new Watches(service) });
  }

  get now() {
    return this.service.now;
  }

  get alive() {
    return this.machines.filter(({ gone }) => !gone);
  }

  /** `facts.unforetold` has the keys of the labels that nothing says it will have. */
  addMachine(name, place, facts = {}) {
    const [size, labels] = [trueSize(place.model, this.setting), trueLabels(place, this.setting)];
    const machine = { name, model: place.model, size, labels, unforetold: [], ...facts };
    this.machines.push(machine);
    if (!machine.stranger) this.unchecked.push(machine);
    return machine;
  }

  /** Whether the catalogue or a node has told Quorate what this model's type is like. */
  knows(model) {
    return this.setting.catalogue.includes(model) || this.reportedTypes.has(MODELS[model].type);
  }

  /** The excused node from which Quorate may have learnt that this model has no GPUs, if it knows no better. */
  misleaderOn(model) {
    const { type, gpus } = MODELS[model];
    if (gpus === 0 || this.knows(model)) return undefined;
    return this.machines.find(
      ({ stranger, late, shown }) => (stranger || late) && shown?.metadata.labels[TYPE] === type,
    );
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
    this.watches.store(machine, machine.gone ? [] : objects);
    machine.group?.publish?.();
  }

  /** Quorate sees it at once, since a quota binds only from then on. */
  applyQuota(quota) {
    this.quotas = [...this.quotas.filter(({ name }) => name !== quota.name), quota];
    const spec = {
      selector: { matchExpressions: quota.terms },
      limits: { resources: quantities(quota.limits) },
    };
    const metadata = { name: quota.name, uid: quota.name, generation: quota.generation ?? 1 };
    this.watches.store(quota.name, [
      { apiVersion: "autoscaling.x-k8s.io/v1beta1", kind: "CapacityQuota", metadata, spec },
    ]);
  }

  /** Timers do not fire. */
  tick(milliseconds) {
    this.service.now += milliseconds;
    for (const machine of this.alive) if (this.now >= dueTime(machine)) machine.late = true;
  }

  async pass(milliseconds) {
    this.tick(milliseconds);
    await this.service.confirm(this.watches.waiting);
  }

  async flow() {
    for (const kind of this.watches.flowing) await this.deliver(kind);
  }

  async deliver(kind, count) {
    const events = await this.watches.deliver(kind, count);
    if (events.length === 0 || !["Node", "ResourceSlice"].includes(kind)) return;
    const { waiting } = this.watches;
    for (const { subject: machine, object, deleted } of events) {
      if (kind === "Node" && !deleted)
        Object.assign(machine, { shown: object, firstShown: machine.firstShown ?? this.now });
      const isBehind = waiting.some(
        (each) => each.subject === machine && each.object.apiVersion !== "karpenter.sh/v1",
      );
      if (machine.node?.lacks.length !== 0 || machine.gone || isBehind) continue;
      Object.assign(machine, { seen: true, outlived: false });
      // A node that lacks a resource of its slot cannot be told from one that has more to report.
      const promised = Object.keys(machine.grant?.node.capacity ?? {});
      if (promised.every((resource) => machine.size[resource] > 0))
        this.reportedTypes.add(machine.labels[TYPE]);
    }
    // Once a node of a slot with several types shows its own, that type sizes it.
    for (const machine of this.machines)
      if (machine.grant?.mayVary) machine.sizedLike ??= this.misleaderOn(machine.model);
  }
}

/** By when its Node must have come and reported. A claim or a Machine waits for its Node for ever. */
function dueTime({ node, launched, grant, seen }) {
  if (seen || (node ? node.lacks.length === 0 : launched?.registered)) return Infinity;
  return Math.min(grant?.reservation.expires ?? Infinity, node ? node.time + START_UP : Infinity);
}
