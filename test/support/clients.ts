import assert from "node:assert/strict";
import { Code, ConnectError, createClient } from "@connectrpc/connect";
import { createConnectTransport, createGrpcTransport, Http2SessionManager } from "@connectrpc/connect-node";
import { ErrorInfoSchema } from "../../src/gen/google/rpc/error_details_pb.js";
import { AdminService } from "../../src/gen/quorate/v1/admin_pb.js";
import { CapacityService } from "../../src/gen/quorate/v1/capacity_pb.js";
import { FeedService } from "../../src/gen/quorate/v1/feed_pb.js";
import { HistoryService } from "../../src/gen/quorate/v1/history_pb.js";
import { InventoryService } from "../../src/gen/quorate/v1/inventory_pb.js";
import { QuotaService } from "../../src/gen/quorate/v1/quota_pb.js";
import { ValidatorService } from "../../src/gen/quorate/v1/validator_pb.js";

export const TRANSPORTS = ["grpc", "connect"];

/** Clients of every service. `addresses` has `grpc` and `http`, each as HOST:PORT. */
export function connectTo(addresses, protocol = "grpc", token = undefined) {
  const interceptors = [
    (next) => (request) => (token && request.header.set("authorization", `Bearer ${token}`), next(request)),
  ];
  const sessionManager = new Http2SessionManager(`http://${addresses.grpc}`);
  const transport =
    protocol === "grpc"
      ? createGrpcTransport({ baseUrl: `http://${addresses.grpc}`, sessionManager, interceptors })
      : createConnectTransport({
          baseUrl: `http://${addresses.http}`,
          httpVersion: "1.1",
          useBinaryFormat: false,
          interceptors,
        });
  return {
    transport,
    quota: createClient(QuotaService, transport),
    validator: createClient(ValidatorService, transport),
    capacity: createClient(CapacityService, transport),
    inventory: createClient(InventoryService, transport),
    admin: createClient(AdminService, transport),
    history: createClient(HistoryService, transport),
    feed: createClient(FeedService, transport),
    disconnect: () => sessionManager.abort(),
  };
}

/** Asserts that a call fails with this code, such as "NotFound", and optionally this reason and message. */
export async function refused(call, code, reason, message) {
  const error = await call.then(
    () => assert.fail(`expected ${code}, but the call succeeded`),
    (thrown) => ConnectError.from(thrown),
  );
  assert.equal(Code[error.code], code, error.message);
  if (reason) assert.equal(error.findDetails(ErrorInfoSchema)[0]?.reason, reason);
  if (message) assert.match(error.rawMessage, message);
}

/** Reads a stream in the background. `open` is given call options; `ended` settles when the stream does. */
export function collect(open) {
  const controller = new AbortController();
  const messages = [];
  const ended = (async () => {
    for await (const message of open({ signal: controller.signal })) messages.push(message);
  })();
  ended.catch(() => undefined);
  return { messages, ended, cancel: () => controller.abort() };
}
