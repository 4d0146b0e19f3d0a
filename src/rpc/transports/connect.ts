import type { DescMethodServerStreaming, DescMethodUnary } from "@bufbuild/protobuf";
import {
  Code,
  ConnectError,
  createConnectRouter,
  createContextKey,
  createContextValues,
  type HandlerContext,
} from "@connectrpc/connect";
import {
  createAsyncIterable,
  readAllBytes,
  uResponseUnsupportedMediaType,
  type UniversalHandler,
  type UniversalHandlerFn,
  type UniversalServerRequest,
} from "@connectrpc/connect/protocol";
import { ErrorInfoSchema } from "../../gen/google/rpc/error_details_pb.js";
import { LIMITS } from "../../model/limits.js";
import { invalid, messageOf, Refusal } from "../../model/refusal.js";
import type { Dispatcher } from "../dispatcher.js";
import type { Body, Incoming } from "../running-call.js";
import type { Failure } from "../errors.js";

const ENVELOPE_BYTES = 5;

/** The request as it came, with its body still unread. */
const ORIGINAL = createContextKey<UniversalServerRequest | undefined>(undefined);

/** The API in the Connect and gRPC-Web protocols, by path. */
export function connectHandlers(dispatcher: Dispatcher): Map<string, UniversalHandlerFn> {
  const router = createConnectRouter({ jsonOptions: { alwaysEmitImplicit: true } });
  for (const route of dispatcher.routes) {
    const fail = (error: unknown) => connectError(dispatcher.failure(route, error));
    if (route.method.methodKind === "unary") {
      router.rpc(route.method as DescMethodUnary, (_, context) =>
        dispatcher.unary(route, incoming(context)).catch((error: unknown) => Promise.reject(fail(error))),
      );
    } else {
      router.rpc(route.method as DescMethodServerStreaming, async function* (_, context) {
        try {
          yield* dispatcher.stream(route, incoming(context));
        } catch (error) {
          throw fail(error);
        }
      });
    }
  }
  return new Map(router.handlers.map((handler) => [handler.requestPath, withBodySetAside(handler)]));
}

function incoming({ url, signal, requestHeader, values }: HandlerContext): Incoming {
  return {
    authority: new URL(url).host,
    authorization: () => requestHeader.get("authorization") ?? "",
    body: () => bodyOf(values.get(ORIGINAL) as UniversalServerRequest),
    onCancel(listener) {
      if (signal.aborted) listener();
      else signal.addEventListener("abort", listener);
    },
  };
}

function connectError({ code, message, info }: Failure): ConnectError {
  return new ConnectError(message, code, undefined, [{ desc: ErrorInfoSchema, value: info }]);
}

/**
 * Connect decodes a request before any handler or interceptor can ask who sent it. So it is given an empty one, and the
 * dispatcher reads the real one later.
 */
function withBodySetAside(handler: UniversalHandler): UniversalHandlerFn {
  return (request) => {
    const contextValues = createContextValues().set(ORIGINAL, request);
    if (request.method === "GET") {
      const url = new URL(request.url);
      if (url.searchParams.get("encoding") !== "json" || url.searchParams.has("base64"))
        return Promise.resolve(uResponseUnsupportedMediaType);
      url.searchParams.set("message", "{}");
      return handler({ ...request, url: url.href, contextValues });
    }
    const { format, isEnveloped } = framingOf(request);
    const empty = Buffer.from(format === "json" ? "{}" : "");
    const envelope = Buffer.from(isEnveloped ? [0, 0, 0, 0, empty.length] : []);
    const header = new Headers(request.header);
    header.delete("content-length");
    const body = createAsyncIterable([Buffer.concat([envelope, empty])]);
    return handler({ ...request, header, body, contextValues });
  };
}

function framingOf({ header }: UniversalServerRequest): Pick<Body, "format"> & { isEnveloped: boolean } {
  const type = header.get("content-type")?.toLowerCase() ?? "";
  return {
    format: type.includes("json") ? "json" : "binary",
    isEnveloped: /^application\/(grpc|connect)/.test(type),
  };
}

async function bodyOf(request: UniversalServerRequest): Promise<Body> {
  if (request.method === "GET")
    return { bytes: Buffer.from(new URL(request.url).searchParams.get("message") ?? ""), format: "json" };

  const { format, isEnveloped } = framingOf(request);
  const skipped = isEnveloped ? ENVELOPE_BYTES : 0;
  const bytes = await readAllBytes(
    request.body as AsyncIterable<Uint8Array>,
    LIMITS.requestBytes + skipped,
    request.header.get("content-length"),
  ).catch((error: unknown) => {
    throw ConnectError.from(error).code === Code.ResourceExhausted
      ? new Refusal("TOO_MANY", `request: is over the limit of ${LIMITS.requestBytes} bytes`)
      : invalid("request", messageOf(error));
  });
  if (isEnveloped) requireOneEnvelope(bytes);
  return { bytes: bytes.subarray(skipped), format };
}

function requireOneEnvelope(bytes: Uint8Array): void {
  const head = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  if (bytes.length >= ENVELOPE_BYTES && bytes[0] === 0 && head.getUint32(1) === bytes.length - ENVELOPE_BYTES)
    return;
  throw invalid("request", "must be one uncompressed message, after a zero byte and its length in four");
}
