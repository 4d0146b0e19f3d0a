// Passing calls on as bytes, with their metadata, deadline, cancellation and status.
import type { Writable } from "node:stream";
import {
  Metadata,
  status,
  type Client,
  type Server,
  type ServerDuplexStream,
  type ServerUnaryCall,
  type StatusObject,
} from "@grpc/grpc-js";
import { asIs } from "../../../runtime/grpc.js";

export type UnaryCall = ServerUnaryCall<Buffer, Buffer>;
type StreamCall = ServerDuplexStream<Buffer, Buffer>;

/** How a unary call ends. It has a message if its code is OK. */
export interface Outcome extends StatusObject {
  readonly message?: Buffer;
}

export function failure(code: status, details: string): Outcome {
  return { code, details, metadata: new Metadata() };
}

/** Sends the provider's headers back at once, and leaves the rest of its answer to the caller. */
export function forward(provider: Client, call: UnaryCall): Promise<Outcome> {
  if (call.cancelled) return Promise.resolve(failure(status.CANCELLED, "the caller has gone"));
  return new Promise((resolve) => {
    let message: Buffer | undefined;
    let fault: StatusObject | null = null;
    provider
      .makeUnaryRequest(
        call.getPath(),
        asIs,
        asIs,
        call.request,
        call.metadata,
        { parent: call },
        (error, answer) => {
          [fault, message] = [error, answer];
        },
      )
      .on("metadata", (headers: Metadata) => call.sendMetadata(endToEnd(headers)))
      .on("status", (ending: StatusObject) => {
        const { code, details, metadata } = fault ?? ending;
        resolve({ code, details, metadata: endToEnd(metadata), message });
      });
  });
}

/** Relays every method that has no handler, of any service. On the wire, any call is a two-way stream. */
export function relayTheRest(server: Server, provider: Client): void {
  const anyPath = "*";
  server.register(anyPath, (call: StreamCall) => relay(provider, call), asIs, asIs, "bidi");

  // grpc-js has no public way to serve a method that it was not told of.
  const router = server as unknown as { _retrieveHandler(path: string): object | null };
  const find = router._retrieveHandler.bind(server);
  router._retrieveHandler = (path) => find(path) ?? { ...find(anyPath), path };
}

function relay(provider: Client, call: StreamCall): void {
  const onward = provider.makeBidiStreamRequest(call.getPath(), asIs, asIs, call.metadata, { parent: call });
  const drained = new Promise((resolve) => onward.on("end", resolve));
  onward
    .on("metadata", (headers: Metadata) => call.sendMetadata(endToEnd(headers)))
    // Ignored, because the "status" event below carries the same error.
    .on("error", () => undefined)
    .on("status", ({ code, details, metadata }: StatusObject) => {
      void drained.then(() => {
        if (code === status.OK) call.end(endToEnd(metadata));
        else call.emit("error", { code, details, metadata: endToEnd(metadata) });
      });
    })
    .pipe<Writable>(call, { end: false });
  call.pipe<Writable>(onward);
}

/** Without the headers that each hop writes for itself. */
function endToEnd(metadata: Metadata): Metadata {
  for (const key of ["content-type", "date"]) metadata.remove(key);
  return metadata;
}
