import type { DescMethodServerStreaming, DescMethodUnary } from "@bufbuild/protobuf";
import { ConnectError, createConnectRouter, type HandlerContext } from "@connectrpc/connect";
import {
  readAllBytes,
  uResponseUnsupportedMediaType,
  type UniversalHandler,
  type UniversalHandlerFn,
} from "@connectrpc/connect/protocol";
import { ErrorInfoSchema } from "../../gen/google/rpc/error_details_pb.js";
import { LIMITS } from "../../model/limits.js";
import { invalid } from "../../model/refusal.js";
import type { Dispatcher } from "../dispatcher.js";
import type { Incoming } from "../running-call.js";
import { failureOf, type Failure } from "../errors.js";
import { decodeRequest } from "./decode.js";

/** The API in the Connect and gRPC-Web protocols, by path. */
export function connectHandlers(dispatcher: Dispatcher): Map<string, UniversalHandlerFn> {
  const router = createConnectRouter({
    readMaxBytes: LIMITS.requestBytes,
    jsonOptions: { alwaysEmitImplicit: true, ignoreUnknownFields: false },
  });
  for (const route of dispatcher.routes) {
    const fail = (error: unknown) => connectError(dispatcher.failure(route, error));
    if (route.method.methodKind === "unary") {
      router.rpc(route.method as DescMethodUnary, (request, context) =>
        dispatcher
          .unary(route, request, incoming(context))
          .catch((error: unknown) => Promise.reject(fail(error))),
      );
    } else {
      router.rpc(route.method as DescMethodServerStreaming, async function* (request, context) {
        try {
          yield* dispatcher.stream(route, request, incoming(context));
        } catch (error) {
          throw fail(error);
        }
      });
    }
  }
  return new Map(router.handlers.map((handler) => [handler.requestPath, withCheckedBody(handler)]));
}

function incoming({ url, signal, requestHeader }: HandlerContext): Incoming {
  return {
    authority: new URL(url).host,
    authorization: () => requestHeader.get("authorization") ?? "",
    onCancel(listener) {
      if (signal.aborted) listener();
      else signal.addEventListener("abort", listener);
    },
  };
}

function connectError({ code, message, info }: Failure): ConnectError {
  return new ConnectError(message, code, undefined, [{ desc: ErrorInfoSchema, value: info }]);
}

const ENVELOPE_BYTES = 5;

/**
 * Connect has no hook for a request that does not decode. An error from the body does reach the
 * caller in the right protocol, so the body is tried here first.
 */
function withCheckedBody(handler: UniversalHandler): UniversalHandlerFn {
  return (request) => {
    if (request.method === "GET") {
      const query = new URL(request.url).searchParams;
      const isJson = query.get("encoding") === "json" && !query.has("base64");
      return isJson ? handler(request) : Promise.resolve(uResponseUnsupportedMediaType);
    }
    const type = request.header.get("content-type")?.toLowerCase() ?? "";
    const skipped = /^application\/(grpc|connect)/.test(type) ? ENVELOPE_BYTES : 0;
    async function* body() {
      const bytes = await readAllBytes(
        request.body as AsyncIterable<Uint8Array>,
        LIMITS.requestBytes + skipped,
      );
      try {
        if (skipped > 0) requireOneEnvelope(bytes);
        decodeRequest(
          handler.method.input,
          bytes.subarray(skipped),
          type.includes("json") ? "json" : "binary",
        );
      } catch (error) {
        throw connectError(failureOf(error));
      }
      yield bytes;
    }
    return handler({ ...request, body: body() });
  };
}

function requireOneEnvelope(bytes: Uint8Array): void {
  const head = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  if (bytes.length >= ENVELOPE_BYTES && bytes[0] === 0 && head.getUint32(1) === bytes.length - ENVELOPE_BYTES)
    return;
  throw invalid("request", "must be one uncompressed message, after a zero byte and its length in four");
}
