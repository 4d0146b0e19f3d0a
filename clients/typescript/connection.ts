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
import * as grpc from "@grpc/grpc-js";
import { BackOff, pause } from "./back-off.js";
import { errorOf, isTransient, QuorateError } from "./error.js";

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

/** Calls and streams by their descriptors. */
export class Connection {
  readonly #closing = new AbortController();
  #client: grpc.Client | undefined;

  constructor(
    readonly address: string,
    private readonly timeoutMs: number,
  ) {
    // Every call under way listens, so their number is no sign of a leak.
    setMaxListeners(0, this.#closing.signal);
  }

  /** Aborts when the connection is closed. */
  get closed(): AbortSignal {
    return this.#closing.signal;
  }

  /** Every call of the API is safe to repeat. `waitMs` is time that the request itself asks the service to take. */
  async call<I extends DescMessage, O extends DescMessage>(
    method: DescMethodUnary<I, O>,
    request: MessageInitShape<I>,
    { timeoutMs = this.timeoutMs, signal }: CallOptions = {},
    waitMs = 0,
  ): Promise<MessageShape<O>> {
    const deadline = Date.now() + timeoutMs + waitMs;
    const bytes = encode(method, request);
    const backOff = new BackOff();
    let answered: QuorateError | undefined;
    for (;;) {
      try {
        const until = Math.min(deadline, Date.now() + ATTEMPT_MS + waitMs);
        return fromBinary(method.output, await this.#attempt(method, bytes, until, signal));
      } catch (error) {
        this.#throwIfEnded(signal);
        if (!isTransient(error)) throw error;
        // What the service said tells more than that the last attempt ran out of time.
        if (!error.unanswered) answered = error;
        const wait = backOff.next();
        if (Date.now() + wait >= deadline) throw answered ?? error;
        await pause(wait, signal);
      }
    }
  }

  /** One stream, with no retry. It ends quietly only when the signal aborts or the connection is closed. */
  async *stream<I extends DescMessage, O extends DescMessage>(
    method: DescMethodServerStreaming<I, O>,
    request: MessageInitShape<I>,
    signal: AbortSignal,
  ): AsyncGenerator<MessageShape<O>> {
    if (signal.aborted) return;
    const client = this.#connect();
    const call = client.makeServerStreamRequest(pathOf(method), asIs, asIs, encode(method, request));
    // A cancelled call reports an error, perhaps after we have stopped listening.
    call.on("error", () => undefined);
    const forget = this.#cancelOn(call, signal);
    const watch = () => setTimeout(() => call.cancel(), SILENCE_MS);
    let watchdog = watch();
    try {
      for await (const bytes of call as AsyncIterable<Buffer>) {
        // The time that the reader takes is not the server's silence.
        clearTimeout(watchdog);
        yield fromBinary(method.output, bytes);
        watchdog = watch();
      }
    } catch (error) {
      if (this.#hasEnded(signal)) return;
      throw isStatus(error) ? this.#failure(client, error) : error;
    } finally {
      clearTimeout(watchdog);
      forget();
      call.cancel();
    }
    throw new QuorateError("UNAVAILABLE", "", `${this.address}: the stream ended`);
  }

  close(): void {
    this.#closing.abort(new Error("the client is closed"));
    this.#client?.close();
  }

  #attempt(method: DescMethod, bytes: Buffer, deadline: number, signal?: AbortSignal): Promise<Buffer> {
    this.#throwIfEnded(signal);
    const client = this.#connect();
    return new Promise((resolve, reject) => {
      const call = client.makeUnaryRequest(
        pathOf(method),
        asIs,
        asIs,
        bytes,
        { deadline },
        (error, answer) => {
          forget();
          if (!error) resolve(answer ?? Buffer.alloc(0));
          else reject(signal?.aborted ? errorOf(error, this.address) : this.#failure(client, error));
        },
      );
      const forget = this.#cancelOn(call, signal);
    });
  }

  #connect(): grpc.Client {
    this.closed.throwIfAborted();
    return (this.#client ??= new grpc.Client(this.address, grpc.credentials.createInsecure(), {
      "grpc.max_receive_message_length": -1,
      // Or a new channel would be handed the very connection that we have given up on.
      "grpc.use_local_subchannel_pool": 1,
      // A proxy's loopback is not ours.
      "grpc.enable_http_proxy": Number(!/^(127\.|localhost:|\[::1\]:)/.test(this.address)),
    }));
  }

  /** A connection that gave no answer may be dead without knowing it, so the next call makes a new one. */
  #failure(client: grpc.Client, status: grpc.StatusObject): QuorateError {
    const error = errorOf(status, this.address);
    if (error.unanswered && client === this.#client) {
      this.#client = undefined;
      // Calls that are under way go on.
      client.close();
    }
    return error;
  }

  #cancelOn(call: { cancel(): void }, signal: AbortSignal | undefined): () => void {
    const cancel = () => call.cancel();
    for (const each of [signal, this.closed]) each?.addEventListener("abort", cancel);
    return () => {
      for (const each of [signal, this.closed]) each?.removeEventListener("abort", cancel);
    };
  }

  #hasEnded(signal: AbortSignal): boolean {
    return signal.aborted || this.closed.aborted;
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

function isStatus(error: unknown): error is grpc.ServiceError {
  return error instanceof Error && "metadata" in error;
}
