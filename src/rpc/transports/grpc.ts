import { create } from "@bufbuild/protobuf";
import { anyPack } from "@bufbuild/protobuf/wkt";
import * as grpc from "@grpc/grpc-js";
import { HealthImplementation } from "grpc-health-check";
import { ErrorInfoSchema } from "../../gen/google/rpc/error_details_pb.js";
import { StatusSchema } from "../../gen/google/rpc/status_pb.js";
import type { Certificate } from "../../runtime/certificate.js";
import { LIMITS } from "../../model/limits.js";
import { invalid } from "../../model/refusal.js";
import { asIs, encode, pathOf, serveGrpc, serverCredentials } from "../../runtime/grpc.js";
import type { Dispatcher } from "../dispatcher.js";
import type { Body, Incoming } from "../running-call.js";
import type { Failure } from "../errors.js";
import type { AnyResponse, Route } from "../handler.js";
import type { Address, Listener } from "../../runtime/listener.js";
import { reflectionOf } from "./reflection.js";

type UnaryCall = grpc.ServerReadableStream<Buffer, AnyResponse>;
type StreamCall = grpc.ServerDuplexStream<Buffer, AnyResponse>;

export interface GrpcListener extends Listener {
  setServing(serving: boolean): void;
}

/** Serves gRPC, with health and reflection. */
export async function listenGrpc(
  address: Address,
  dispatcher: Dispatcher,
  certificate?: Certificate,
): Promise<GrpcListener> {
  const services = [...new Set(dispatcher.routes.map(({ method }) => method.parent))];
  const health = new HealthImplementation();
  const setServing = (serving: boolean) => {
    for (const name of ["", ...services.map((service) => service.typeName)]) {
      health.setStatus(name, serving ? "SERVING" : "NOT_SERVING");
    }
  };
  setServing(false);

  const port = { address, credentials: serverCredentials(certificate) };
  const listener = await serveGrpc(
    port,
    { "grpc.max_receive_message_length": LIMITS.requestBytes },
    (server) => {
      for (const route of dispatcher.routes) register(server, route, dispatcher);
      reflectionOf(services).addToServer(server);
      health.addToServer(server);
    },
  );
  return { ...listener, setServing };
}

function register(server: grpc.Server, route: Route, dispatcher: Dispatcher): void {
  const { output, methodKind } = route.method;
  const serialize = (response: AnyResponse) => encode(output, response);
  // Every reader of the feed is sent the same message object, so it is encoded only once.
  const sent = new WeakMap<AnyResponse, Buffer>();
  const serializeOnce = (response: AnyResponse) => {
    const bytes = sent.get(response) ?? serialize(response);
    sent.set(response, bytes);
    return bytes;
  };

  const unary = async (call: UnaryCall, respond: grpc.sendUnaryData<AnyResponse>) => {
    try {
      respond(null, await dispatcher.unary(route, incoming(call)));
    } catch (error) {
      respond(statusOf(dispatcher.failure(route, error)));
    }
  };
  const stream = async (call: StreamCall) => {
    try {
      for await (const response of dispatcher.stream(route, incoming(call))) {
        if (!call.write(response)) await drained(call);
        if (call.cancelled) return;
      }
      call.end();
    } catch (error) {
      call.emit("error", statusOf(dispatcher.failure(route, error)));
    }
  };

  const path = pathOf(route.method);
  // grpc-js reads a single request before it calls the handler. One that may be a stream is read only on demand.
  const onUnary: grpc.handleClientStreamingCall<Buffer, AnyResponse> = (call, respond) =>
    void unary(call, respond);
  if (methodKind === "unary") server.register(path, onUnary, serialize, asIs, "clientStream");
  else server.register(path, (call: StreamCall) => void stream(call), serializeOnce, asIs, "bidi");
}

function incoming(call: UnaryCall | StreamCall): Incoming {
  return {
    authority: call.getHost(),
    authorization: () => String(call.metadata.get("authorization")[0] ?? ""),
    body: () => bodyOf(call),
    onCancel(listener) {
      if (call.cancelled) listener();
      else call.once("cancelled", listener);
    },
  };
}

function bodyOf(call: UnaryCall): Promise<Body> {
  return new Promise((resolve, reject) => {
    const fail = () => reject(invalid("request", "must be exactly one message"));
    if (call.cancelled) fail();
    let only: Buffer | undefined;
    call
      .on("data", (bytes: Buffer) => (only ? fail() : (only = bytes)))
      .once("cancelled", fail)
      .once("end", () => {
        // Every call ends with this event, and an error is costly to make.
        call.off("cancelled", fail);
        if (only) resolve({ bytes: only, format: "binary" });
        else fail();
      });
  });
}

function drained(call: StreamCall): Promise<void> {
  if (call.cancelled) return Promise.resolve();
  return new Promise((resolve) => {
    const done = () => {
      call.off("drain", done).off("cancelled", done);
      resolve();
    };
    call.on("drain", done).on("cancelled", done);
  });
}

function statusOf({ code, message, info }: Failure): Omit<grpc.StatusObject, "code"> & { code: number } {
  const status = create(StatusSchema, { code, message, details: [anyPack(ErrorInfoSchema, info)] });
  const metadata = new grpc.Metadata();
  metadata.set("grpc-status-details-bin", encode(StatusSchema, status));
  return { code: status.code, details: message, metadata };
}
