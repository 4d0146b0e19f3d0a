import { ANONYMOUS } from "../model/caller.js";
import type { Seat } from "../runtime/in-flight.js";
import { FULL_VISIBILITY } from "./access/authorizer.js";
import type { Call } from "./handler.js";

export interface Body {
  readonly bytes: Uint8Array;
  readonly format: "binary" | "json";
}

/** What a transport knows of a call. */
export interface Incoming {
  readonly authority: string;
  /** The header of that name, or empty. */
  authorization(): string;
  /** Reads the request, of which nothing is taken in before. Fails only with a Refusal. */
  body(): Promise<Body>;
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
  seat: Seat | undefined;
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
    this.seat?.leave();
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
