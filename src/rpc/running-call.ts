import { ANONYMOUS } from "../model/caller.js";
import { FULL_VISIBILITY } from "./access/authorizer.js";
import type { Call } from "./handler.js";

/** What a transport knows of a call besides its request. */
export interface Incoming {
  readonly authority: string;
  /** The header of that name, or empty. */
  authorization(): string;
  onCancel(listener: () => void): void;
}

/** The calls that wait for something, and must be told when the service stops. */
export class Waiting extends Set<AbortController> {
  stopping = false;

  stop(): void {
    this.stopping = true;
    for (const controller of this) controller.abort();
  }
}

export class RunningCall implements Call {
  caller = ANONYMOUS;
  visibility = FULL_VISIBILITY;
  /** Its code, for the metrics. */
  outcome = "OK";
  #controller: AbortController | undefined;

  constructor(
    private readonly incoming: Incoming,
    private readonly waiting: Waiting,
    private readonly onEnd?: (outcome: string) => void,
  ) {}

  get signal(): AbortSignal {
    return this.#control().signal;
  }

  abort(reason?: unknown): void {
    this.#control().abort(reason);
  }

  end(): void {
    if (this.#controller) this.waiting.delete(this.#controller);
    this.onEnd?.(this.outcome);
  }

  /** Most calls never wait, so it is made on first use. */
  #control(): AbortController {
    if (this.#controller) return this.#controller;
    const controller = (this.#controller = new AbortController());
    this.waiting.add(controller);
    this.incoming.onCancel(() => controller.abort());
    if (this.waiting.stopping) controller.abort();
    return controller;
  }
}
