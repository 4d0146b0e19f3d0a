import type { Authority } from "../runtime/access.js";
import { LIMITS, SECOND } from "../model/limits.js";
import type { Log } from "../runtime/logging.js";
import { isLoopbackAuthority } from "../runtime/loopback.js";
import type { Meters } from "../runtime/meters.js";
import type { View } from "../model/records.js";
import { Refusal } from "../model/refusal.js";
import { quote } from "../model/text.js";
import { PIECE_BYTES } from "../runtime/decode-binary.js";
import { InFlight } from "../runtime/in-flight.js";
import { inSlices, nextTurn } from "../runtime/slices.js";
import { pause } from "../runtime/waiting.js";
import { Authorizer } from "./access/authorizer.js";
import { codeNameOf, failureOf, type Failure } from "./errors.js";
import { shuttingDown, type AnyRequest, type AnyResponse, type Route } from "./handler.js";
import { RunningCall, Waiting, type Incoming } from "./running-call.js";
import { decodeRequest } from "./transports/decode.js";

const RECHECK_EVERY = 20 * SECOND;

export interface Access {
  readonly authority: Authority;
  /** How often a stream's caller is checked again, in milliseconds. */
  readonly recheck?: number;
}

export interface DispatcherOptions {
  readonly localOnly: boolean;
  readonly log: Log;
  readonly view: () => View;
  /** Without it, every caller is one anonymous administrator. */
  readonly access?: Access;
  readonly meters?: Meters;
}

/** All that both transports do around a handler: who is calling, when to stop, and what an error means. */
export class Dispatcher {
  readonly #waiting = new Waiting();
  readonly #calls = new InFlight("calls", LIMITS.callsInFlight);
  readonly #streams = new InFlight("streams", LIMITS.streamsInFlight);

  constructor(
    readonly routes: readonly Route[],
    private readonly options: DispatcherOptions,
  ) {}

  async unary(route: Route, incoming: Incoming): Promise<AnyResponse> {
    const call = this.#begin(route, incoming);
    try {
      const { request, authorizer } = await this.#admit(route, incoming, call);
      for (;;) {
        const response = await (route.handle(request, call) as Promise<AnyResponse>);
        // If the answer hid an inventory that the caller may see, run the call again. Every call is idempotent.
        if (!authorizer || !(await authorizer.hasMissedAny())) return response;
      }
    } catch (error) {
      call.outcome = codeNameOf(error);
      throw error;
    } finally {
      call.end();
    }
  }

  async *stream(route: Route, incoming: Incoming): AsyncIterable<AnyResponse> {
    const { access } = this.options;
    const call = this.#begin(route, incoming);
    try {
      const { request, authorizer } = await this.#admit(route, incoming, call);
      if (access && authorizer) void keepChecking(authorizer, call, access);
      for await (const response of route.handle(request, call) as AsyncIterable<AnyResponse>) {
        if (call.signal.reason instanceof Refusal) break;
        yield response;
      }
      if (call.signal.reason instanceof Refusal) throw call.signal.reason;
      if (this.#waiting.stopping) throw shuttingDown();
    } catch (error) {
      call.outcome = codeNameOf(error);
      throw error;
    } finally {
      call.abort();
      call.end();
    }
  }

  /** Stops DNS rebinding: a web page can reach loopback, but its requests carry its own host name. */
  requireAllowedHost(authority: string): void {
    if (!this.options.localOnly || isLoopbackAuthority(authority)) return;
    throw new Refusal(
      "HOST_NOT_LOCAL",
      `the host ${quote(authority)} is not local; call 127.0.0.1 or localhost`,
    );
  }

  /** They show every inventory, so they take a permission of their own. */
  async metrics(authorization: string): Promise<{ type: string; text: string } | undefined> {
    const { access, meters } = this.options;
    if (access)
      await (await Authorizer.of(access.authority, authorization)).require({ verb: "get", path: "/metrics" });
    return meters?.page();
  }

  failure({ method }: Route, error: unknown): Failure {
    if (!(error instanceof Refusal))
      this.options.log.error({ err: error, method: method.name }, "a call failed");
    return failureOf(error);
  }

  /** Ends streams and waits, so that their callers go elsewhere. Other calls finish as usual. */
  stop(): void {
    this.#waiting.stop();
  }

  /** In order of cost: nothing is read from a stranger, and nothing is decoded for a caller who is over its limits. */
  async #admit(
    { method, guard }: Route,
    incoming: Incoming,
    call: RunningCall,
  ): Promise<{ request: AnyRequest; authorizer?: Authorizer }> {
    this.requireAllowedHost(incoming.authority);
    const { access, view } = this.options;
    const authorizer = access && (await Authorizer.of(access.authority, incoming.authorization()));
    const { identity } = authorizer ?? call.caller;
    const isUnary = method.methodKind === "unary";
    const seat = (call.seat = (isUnary ? this.#calls : this.#streams).seat(identity));

    const body = await incoming.body();
    seat.hold(body.bytes.length);
    // A request takes many times its size once it is decoded. So large ones wait as bytes, and run one at a time.
    const isLarge = body.bytes.length > PIECE_BYTES;
    if (isLarge && isUnary) await seat.alone();
    await seat.turn();
    const request = await inSlices(identity, () => decodeRequest(method.input, body));
    if (isLarge) await nextTurn();

    if (authorizer) {
      call.caller = { identity, administrator: await guard(request, authorizer, view()) };
      call.visibility = authorizer;
    }
    return { request, authorizer };
  }

  #begin({ method }: Route, incoming: Incoming): RunningCall {
    return new RunningCall(incoming, this.#waiting, this.options.meters?.call(method.name));
  }
}

async function keepChecking(
  authorizer: Authorizer,
  call: RunningCall,
  { recheck = RECHECK_EVERY }: Access,
): Promise<void> {
  while (await pause(recheck, call.signal))
    await authorizer.requireUnchanged().catch((error: unknown) => call.abort(error));
}
