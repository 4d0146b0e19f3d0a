const HUB_KINDS = ["Machine", "MachineDeployment", "TestMachineTemplate"];

/** Cluster API keeps a member's objects on the hub. */
export const isOnHub = ({ object }) => HUB_KINDS.includes(object.kind);

/** One cluster's objects. Changes of one kind reach Quorate in order, but each kind has its own watch, which may stall. */
export class Watches {
  stalled = new Set();
  /** Quorate has no connection to the cluster, and will list it again when it has one. */
  cut = false;
  #stored = new Map();
  #queues = new Map();

  constructor(service, cluster) {
    Object.assign(this, { service, cluster });
  }

  /** Makes `objects` all that there are of this machine, group or quota. */
  store(subject, objects) {
    const before = this.#stored.get(subject) ?? [];
    const after = objects.map((object) => ({ object, text: JSON.stringify(object) }));
    this.#stored.set(subject, after);
    for (const { object, text } of after)
      if (!before.some((old) => old.text === text)) this.#send({ subject, object });
    for (const { object } of before)
      if (!objects.some(({ kind }) => kind === object.kind)) this.#send({ subject, object, deleted: true });
  }

  #send(event) {
    const { kind } = event.object;
    if (!this.#queues.has(kind)) this.#queues.set(kind, []);
    this.#queues.get(kind).push({ ...event, time: this.service.now });
  }

  /** The changes that Quorate has yet to see. */
  get waiting() {
    return [...this.#queues.values()].flat();
  }

  /** Passes on the oldest changes of a kind, and gives them. */
  async deliver(kind, count = Infinity) {
    const events = this.#queues.get(kind)?.splice(0, count) ?? [];
    if (events.length > 0) await this.service.see(events, this.cluster);
    return events;
  }

  /** Drops the changes that wait, and gives all that is in the cluster now in their place. */
  reconnect() {
    this.cut = false;
    for (const kind of this.#queues.keys()) if (!HUB_KINDS.includes(kind)) this.#queues.delete(kind);
    return [...this.#stored]
      .flatMap(([subject, stored]) => stored.map(({ object }) => ({ subject, object })))
      .filter((event) => !isOnHub(event));
  }

  /** The kinds of which changes wait, and could come. */
  get behind() {
    return [...this.#queues.keys()].filter(
      (kind) => this.#queues.get(kind).length > 0 && (!this.cut || HUB_KINDS.includes(kind)),
    );
  }

  get flowing() {
    return this.behind.filter((kind) => !this.stalled.has(kind));
  }
}
