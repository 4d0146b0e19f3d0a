// The machines that would be billed. Stories judge a limit by these, and never by Quorate's count.
import { EventEmitter } from "node:events";
import { TYPE } from "../../support/builders.js";
import { COST } from "../../support/prices.js";
import { CAPACITY_TYPE } from "../../support/stand-ins/karpenter.js";
import { typeNamed } from "./instance-types.js";

/** It emits "launch" with each new machine. */
export class Cloud extends EventEmitter {
  #running = new Map();
  /** The cloud of the whole fleet, if there is one. It has this one's machines too. */
  fleet;
  /** Each launch and termination in order, as `{ at, machine, change }`, where `change` is 1 or -1. */
  history = [];
  /** No machine registers before this resolves, except those of the real Karpenter, which go by the clock. */
  mayBoot = Promise.resolve();

  /** A machine has the size of its type, whatever its claim or Node says. */
  launch(id, labels) {
    if (this.#running.has(id)) return;
    this.#add({ id, labels, type: typeNamed(labels[TYPE]), booted: false });
  }

  #add(machine) {
    if (this.fleet) this.fleet.#add(machine);
    this.#running.set(machine.id, machine);
    this.history.push({ at: Date.now(), machine, change: 1 });
    this.emit("launch", machine);
  }

  terminate(id) {
    this.fleet?.terminate(id);
    const machine = this.#running.get(id);
    if (this.#running.delete(id)) this.history.push({ at: Date.now(), machine, change: -1 });
  }

  machine(id) {
    return this.#running.get(id);
  }

  machines(selector = {}) {
    return [...this.#running.values()].filter((machine) => matches(machine, selector));
  }

  total(resource, selector = {}) {
    return this.machines(selector).reduce((sum, machine) => sum + amountOf(machine, resource), 0);
  }

  /** The most that there has ever been at one time. */
  peak(resource, selector = {}) {
    let [total, peak] = [0, 0];
    for (const { machine, change } of this.history) {
      if (matches(machine, selector)) total += change * amountOf(machine, resource);
      peak = Math.max(peak, total);
    }
    return peak;
  }

  /** The times of the launches (1) or terminations (-1) of these machines. */
  timesOf(change, selector = {}) {
    return this.history
      .filter((each) => each.change === change && matches(each.machine, selector))
      .map(({ at }) => at);
  }

  output() {
    const line = ({ at, machine, change }) =>
      `${new Date(at).toISOString()} ${change > 0 ? "+" : "-"} ${machine.type.name} ${machine.id}`;
    return this.history.map(line).join("\n");
  }
}

function matches({ labels }, selector) {
  return Object.entries(selector).every(([key, value]) => labels[key] === value);
}

function amountOf({ type, labels }, resource) {
  if (resource === COST) return labels[CAPACITY_TYPE] === "spot" ? type.spotPrice : type.price;
  return resource === "nodes" ? 1 : (type.capacity[resource] ?? 0);
}
