// Passes the console's requests on with the user's token. Any page in the browser can reach loopback, so it takes
// only reads, and only from the console itself.
import {
  createServer,
  request as send,
  type IncomingMessage,
  type Server,
  type ServerResponse,
} from "node:http";
import { pipeline } from "node:stream";
import { MethodOptions_IdempotencyLevel as Idempotency } from "@bufbuild/protobuf/wkt";
import { CapacityService } from "../../gen/quorate/v1/capacity_pb.js";
import { FeedService } from "../../gen/quorate/v1/feed_pb.js";
import { HistoryService } from "../../gen/quorate/v1/history_pb.js";
import { InventoryService } from "../../gen/quorate/v1/inventory_pb.js";
import { QuotaService } from "../../gen/quorate/v1/quota_pb.js";
import { headersWith } from "../../../clients/typescript/token.js";
import { messageOf } from "../../model/refusal.js";
import { pathOf } from "../../runtime/grpc.js";
import { isLoopbackAuthority } from "../../runtime/loopback.js";
import type { Tunnel } from "../tunnel/tunnel.js";

const READS = new Set(
  [CapacityService, HistoryService, InventoryService, QuotaService]
    .flatMap(({ methods }) => methods)
    .filter(({ idempotency }) => idempotency === Idempotency.NO_SIDE_EFFECTS)
    .concat(FeedService.method.watch)
    .map(pathOf),
);

export function readingProxy(tunnel: Tunnel): Server {
  return createServer((request, response) => {
    const refusal = whyRefused(request);
    try {
      if (refusal === undefined) passOn(request, response, tunnel);
      else fail(response, 403, "permission_denied", refusal);
    } catch (error) {
      fail(response, 503, "unavailable", messageOf(error));
    }
  });
}

function whyRefused({
  method,
  url = "",
  headers: { host = "", origin },
}: IncomingMessage): string | undefined {
  if (!isLoopbackAuthority(host) || (origin !== undefined && origin !== `http://${host}`))
    return "only the console at this address may call";
  const isAllowed = method === "POST" ? READS.has(url) : method === "GET" && /^\/(ui\b|$)/.test(url);
  return isAllowed ? undefined : '"quorate ui" passes on only what the console reads';
}

function passOn(request: IncomingMessage, response: ServerResponse, { address, token }: Tunnel): void {
  const { method, url: path } = request;
  // A token that was typed into the console goes first. Files need none.
  const [ours] = method === "POST" ? headersWith(token).get("authorization") : [];
  const headers = { ...(ours && { authorization: String(ours) }), ...request.headers };
  const onward = send(`http://${address}`, { method, path, headers }, (answer) => {
    response.writeHead(answer.statusCode ?? 502, answer.headers).flushHeaders();
    pipeline(answer, response, () => undefined);
  });
  onward.on("error", (error) => {
    if (response.headersSent) response.destroy();
    else fail(response, 503, "unavailable", `the port-forward failed: ${error.message}`);
  });
  response.on("close", () => response.writableFinished || onward.destroy());
  request.pipe(onward);
}

/** As a Connect error, whose message the console shows. */
function fail(response: ServerResponse, status: number, code: string, message: string): void {
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify({ code, message }));
}
