import { setMaxListeners } from "node:events";
import {
  create,
  fromBinary,
  toBinary,
  type DescMessage,
  type DescMethod,
  type DescMethodServerStreaming,
  type DescMethodUnary,
  type MessageInitShape,
  type MessageShape,
} from "@bufbuild/protobuf";
import type { ServiceError } from "@grpc/grpc-js";
import { BackOff } from "./back-off.js";
import { errorOf, isTransient, noAnswer, together, type QuorateError } from "./error.js";
import { Freshness } from "./freshness.js";
import { checkOptions } from "./names.js";
import { isOnThisMachine, Replicas, type Channel } from "./replicas.js";
import type { Tls } from "./tls.js";
import { headersWith, type Token } from "./token.js";

export const DEFAULT_ADDRESS = "127.0.0.1:7420";

/** An attempt that takes longer is given up, so that a dead connection does not use up a call's whole time. */
const ATTEMPT_MS = 5000;
/** The service sends something on every stream at least every 10 seconds. */
const SILENCE_MS = 15_000;

export interface CallOptions {
  /** For the call with all its retries. */
  readonly timeoutMs?: number;
  readonly signal?: AbortSignal;
}

/** Calls and streams by their descriptors, on whichever replica answers. */
export class Connection {
  readonly #closing = new AbortController();
  readonly #freshness = new Freshness();
  readonly #replicas: Replicas;
  /** Streams that have timed out since one last sent anything. */
  #streamTimeOuts = 0;

  constructor(
    addresses: readonly string[],
    private readonly timeoutMs: number,
    tls: Tls,
    private readonly token?: Token,
  ) {
    if (token !== undefined && tls === false && !addresses.every(isOnThisMachine)) {
      throw new TypeError("a token is sent to another machine only over TLS");
    }
    this.#replicas = new Replicas(addresses, tls);
    // Every call under way listens, so their number is no sign of a leak.
    setMaxListeners(0, this.#closing.signal);
  }

  /** Aborts when the connection is closed. */
  get closed(): AbortSignal {
    return this.#closing.signal;
  }

  backOff(): BackOff {
    return new BackOff(this.#replicas.addresses.length);
  }

  /**
   * Every call of the API is safe to repeat. `waitMs` is time that the request asks the service to
   * take, and `request` is told how much of it is left for each attempt.
   */
  async call<I extends DescMessage, O extends DescMessage>(
    method: DescMethodUnary<I, O>,
    request: (waitMs: number) => MessageInitShape<I>,
    options: CallOptions = {},
    waitMs = 0,
  ): Promise<MessageShape<O>> {
    checkOptions("a call", options, { timeoutMs: true, signal: true });
    const { timeoutMs = this.timeoutMs, signal } = options;
    const waitEnd = Date.now() + waitMs;
    const deadline = waitEnd + timeoutMs;
    const backOff = this.backOff();
    const unanswered = new Map<string, QuorateError>();
    let refusal: QuorateError | undefined;
    let timeOuts = 0;
    for (;;) {
      this.#throwIfEnded(signal);
      const channel = this.#replicas.current();
      const waitLeft = Math.max(0, waitEnd - Date.now());
      const until = Math.min(deadline, Date.now() + waitLeft + this.#attemptTimeout(timeoutMs, timeOuts));
      const attempt = this.#freshness.prepare(create(method.input, request(waitLeft)));
      try {
        const bytes = await this.#send(channel, method, attempt.request, until, signal);
        const answer = fromBinary(method.output, bytes);
        attempt.answered(answer);
        return answer;
      } catch (error) {
        this.#throwIfEnded(signal);
        if (attempt.recovers(error)) continue;
        if (!isTransient(error)) throw error;
        if (error.ofReplica) this.#replicas.moveOnFrom(channel);
        if (error.code === "DEADLINE_EXCEEDED") timeOuts++;
        // Keep the most useful error: the service's own refusal, or else each replica's first failure.
        if (!error.unanswered) refusal = error;
        else if (!unanswered.has(channel.address)) unanswered.set(channel.address, error);
        const wait = backOff.next(error);
        if (Date.now() + wait >= deadline) {
          const errors = this.#replicas.addresses.flatMap((each) => unanswered.get(each) ?? []);
          throw refusal ?? together(error.code, errors);
        }
        await this.pause(wait, signal);
      }
    }
  }

  /** One stream, with no retry. It ends quietly only when the signal aborts or the connection is closed. */
  async *stream<I extends DescMessage, O extends DescMessage>(
    method: DescMethodServerStreaming<I, O>,
    request: MessageInitShape<I>,
    signal: AbortSignal,
  ): AsyncGenerator<MessageShape<O>> {
    if (this.#hasEnded(signal)) return;
    const channel = this.#replicas.current();
    const call = channel.client.makeServerStreamRequest(
      pathOf(method),
      asIs,
      asIs,
      encode(method, request),
      headersWith(this.token),
    );
    // A cancelled call reports an error, perhaps after we have stopped listening.
    call.on("error", () => undefined);
    const forget = this.#whenEnded(signal, () => call.cancel());
    const watch = (milliseconds: number) =>
      setTimeout(() => {
        this.#streamTimeOuts++;
        call.destroy(noAnswer("DEADLINE_EXCEEDED", channel.address, "timed out"));
      }, milliseconds);
    // The first message is due at once, like the answer to a call.
    let watchdog = watch(Math.min(this.#attemptTimeout(this.timeoutMs, this.#streamTimeOuts), SILENCE_MS));
    try {
      for await (const bytes of call as AsyncIterable<Buffer>) {
        // The time that the reader takes is not the server's silence.
        clearTimeout(watchdog);
        this.#streamTimeOuts = 0;
        if (this.#hasEnded(signal)) return;
        yield fromBinary(method.output, bytes);
        watchdog = watch(SILENCE_MS);
      }
      throw noAnswer("UNAVAILABLE", channel.address, "the stream ended");
    } catch (thrown) {
      if (this.#hasEnded(signal)) return;
      const error = isStatus(thrown) ? errorOf(thrown, channel) : thrown;
      if (isTransient(error) && error.ofReplica) this.#replicas.moveOnFrom(channel);
      throw error;
    } finally {
      clearTimeout(watchdog);
      forget();
      call.cancel();
    }
  }

  /** Ends early, and quietly, when the signal aborts or the connection is closed. */
  async pause(milliseconds: number, signal?: AbortSignal): Promise<void> {
    if (this.#hasEnded(signal)) return;
    await new Promise<void>((resolve) => {
      const finish = () => {
        clearTimeout(timer);
        forget();
        resolve();
      };
      const timer = setTimeout(finish, milliseconds);
      const forget = this.#whenEnded(signal, finish);
    });
  }

  close(): void {
    this.#closing.abort(new Error("the client is closed"));
    this.#replicas.close();
  }

  /** Splits the timeout so that every replica gets a try. It doubles once all have timed out, in case they are slow. */
  #attemptTimeout(timeoutMs: number, timeOuts: number): number {
    const { length } = this.#replicas.addresses;
    return Math.min(ATTEMPT_MS, timeoutMs / length) * 2 ** Math.floor(timeOuts / length);
  }

  #send(
    channel: Channel,
    method: DescMethod,
    request: MessageInitShape<DescMessage>,
    deadline: number,
    signal: AbortSignal | undefined,
  ): Promise<Buffer> {
    return new Promise((resolve, reject) => {
      const bytes = encode(method, request);
      const call = channel.client.makeUnaryRequest(
        pathOf(method),
        asIs,
        asIs,
        bytes,
        headersWith(this.token),
        { deadline },
        (error, answer) => {
          forget();
          if (error) reject(errorOf(error, channel));
          else resolve(answer ?? Buffer.alloc(0));
        },
      );
      const forget = this.#whenEnded(signal, () => call.cancel());
    });
  }

  /** Returns the way to stop listening. */
  #whenEnded(signal: AbortSignal | undefined, listener: () => void): () => void {
    for (const each of [signal, this.closed]) each?.addEventListener("abort", listener);
    return () => {
      for (const each of [signal, this.closed]) each?.removeEventListener("abort", listener);
    };
  }

  #hasEnded(signal: AbortSignal | undefined): boolean {
    return signal?.aborted === true || this.closed.aborted;
  }

  #throwIfEnded(signal: AbortSignal | undefined): void {
    signal?.throwIfAborted();
    this.closed.throwIfAborted();
  }
}

function pathOf({ parent, name }: DescMethod): string {
  return `/${parent.typeName}/${name}`;
}

function encode({ input }: DescMethod, request: MessageInitShape<DescMessage>): Buffer {
  return Buffer.from(toBinary(input, create(input, request)));
}

function asIs(bytes: Buffer): Buffer {
  return bytes;
}

function isStatus(error: unknown): error is ServiceError {
  return error instanceof Error && "metadata" in error;
}
