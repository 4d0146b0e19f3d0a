import { ANONYMOUS, type Caller } from "../model/caller.js";
import type { Log } from "../model/log.js";
import { Refusal } from "../model/refusal.js";
import { quote } from "../model/text.js";
import { failureOf, type Failure } from "./errors.js";
import { shuttingDown, type AnyRequest, type AnyResponse, type Call, type Route } from "./handler.js";
import { isLoopbackAuthority } from "../model/loopback.js";

/** What a transport knows of a call besides its request. */
export interface Incoming {
  readonly authority: string;
  onCancel(listener: () => void): void;
}

/** All that both transports do around a handler: who is calling, when to stop, and what an error means. */
export class Dispatcher {
  readonly #waiting = new Set<AbortController>();
  #stopping = false;

  constructor(
    readonly routes: readonly Route[],
    private readonly options: { readonly localOnly: boolean; readonly log: Log },
  ) {}

  async unary(route: Route, request: AnyRequest, incoming: Incoming): Promise<AnyResponse> {
    const call = this.#begin(incoming);
    try {
      return await (route.handle(request, call) as Promise<AnyResponse>);
    } finally {
      call.end();
    }
  }

  async *stream(route: Route, request: AnyRequest, incoming: Incoming): AsyncIterable<AnyResponse> {
    const call = this.#begin(incoming);
    try {
      yield* route.handle(request, call) as AsyncIterable<AnyResponse>;
      if (this.#stopping) throw shuttingDown();
    } finally {
      call.end();
    }
  }

  /** A web page can be made to send requests to loopback, but only under its own host name. */
  requireAllowedHost(authority: string): void {
    if (!this.options.localOnly || isLoopbackAuthority(authority)) return;
    throw new Refusal(
      "HOST_NOT_LOCAL",
      `the host ${quote(authority)} is not local; call 127.0.0.1 or localhost`,
    );
  }

  failure({ method }: Route, error: unknown): Failure {
    if (!(error instanceof Refusal))
      this.options.log.error({ err: error, method: method.name }, "a call failed");
    return failureOf(error);
  }

  /** Ends streams and waits, so that their callers go elsewhere. Other calls finish as usual. */
  stop(): void {
    this.#stopping = true;
    for (const controller of this.#waiting) controller.abort();
  }

  #identify(incoming: Incoming): Caller {
    this.requireAllowedHost(incoming.authority);
    return ANONYMOUS;
  }

  #begin(incoming: Incoming): Call & { end(): void } {
    let controller: AbortController | undefined;
    // Most calls never wait, so the signal is made on first use.
    const signal = () => {
      if (controller) return controller.signal;
      const made = (controller = new AbortController());
      this.#waiting.add(made);
      incoming.onCancel(() => made.abort());
      if (this.#stopping) made.abort();
      return made.signal;
    };
    return {
      caller: this.#identify(incoming),
      get signal() {
        return signal();
      },
      end: () => controller && this.#waiting.delete(controller),
    };
  }
}
