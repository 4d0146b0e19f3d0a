/** The API servers. Changes of one kind reach Quorate in order, but each kind has its own watch, which may stall. */
export class Watches {
  stalled = new Set();
  #stored = new Map();
  #queues = new Map();

  constructor(service) {
    this.service = service;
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
    if (events.length > 0) await this.service.see(events);
    return events;
  }

  get flowing() {
    return [...this.#queues.keys()].filter((kind) => !this.stalled.has(kind));
  }
}
