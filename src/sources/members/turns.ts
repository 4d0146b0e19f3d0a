import type { ClusterId } from "../../quota/clusters/clusters.js";

/** A cluster with several names is mirrored through one of them at a time: the first in its queue. */
export class Turns {
  readonly #queues = new Map<ClusterId, Set<string>>();

  /** Joins the queue if need be, and says whether it is this name's turn. */
  ask(id: ClusterId, name: string): boolean {
    const queue = (this.#queues.get(id) ?? new Set<string>()).add(name);
    this.#queues.set(id, queue);
    return queue.values().next().value === name;
  }

  isAwaited(id: ClusterId): boolean {
    return (this.#queues.get(id)?.size ?? 0) > 1;
  }

  leave(id: ClusterId, name: string): void {
    const queue = this.#queues.get(id);
    if (queue?.delete(name) && queue.size === 0) this.#queues.delete(id);
  }
}
