import { once } from "node:events";
import type { IncomingMessage, RequestListener, ServerResponse } from "node:http";
import { createSecureServer } from "node:http2";
import type { AddressInfo, Server, Socket } from "node:net";
import { codeToHttpStatus } from "@connectrpc/connect/protocol-connect";
import { universalRequestFromNodeRequest, universalResponseToNodeResponse } from "@connectrpc/connect-node";
import { createServer } from "@httptoolkit/httpolyglot";
import { presenting, type Certificate } from "../../runtime/certificate.js";
import { messageOf } from "../../model/refusal.js";
import { printable } from "../../model/text.js";
import type { Dispatcher } from "../dispatcher.js";
import { failureOf } from "../errors.js";
import { connectHandlers } from "./connect.js";
import { serveConsole } from "./console.js";
import type { Address, Listener } from "../../runtime/listener.js";

/** Paths that other programs insist on. */
const ALIASES = new Map([["/api/v1/getparams.execute", "/quorate.v1.ApplicationSetService/GetParams"]]);

/** Serves Connect, gRPC-Web, the console, the probes and the metrics, over HTTP/1.1 and HTTP/2. `whyNotReady` gives nothing once it is. */
export async function listenHttp(
  address: Address,
  dispatcher: Dispatcher,
  whyNotReady: () => string | undefined,
  certificate?: Certificate,
): Promise<Listener> {
  const handlers = connectHandlers(dispatcher);
  const running = new Set<Promise<void>>();

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const [path = ""] = (request.url ?? "").split("?", 1);
    const handler = handlers.get(ALIASES.get(path) ?? path);
    if (handler) {
      const reply = await handler(universalRequestFromNodeRequest(request, response, undefined, undefined));
      return universalResponseToNodeResponse(reply, response);
    }
    try {
      dispatcher.requireAllowedHost(String(request.headers[":authority"] ?? request.headers.host));
      if (serveConsole(path, request, response)) return;
      const page = path === "/metrics" && (await dispatcher.metrics(request.headers.authorization ?? ""));
      if (page) response.writeHead(200, { "content-type": page.type }).end(page.text);
      else sendText(response, ...probe(path));
    } catch (error) {
      sendText(response, codeToHttpStatus(failureOf(error).code), messageOf(error));
    }
  }

  function probe(path: string): [status: number, text: string] {
    if (path === "/healthz") return [200, "ok"];
    if (path !== "/readyz") return [404, "not found; a call is POST /quorate.v1.SERVICE/METHOD"];
    const cause = whyNotReady();
    return cause === undefined ? [200, "ok"] : [503, cause];
  }

  const server = serverFor(certificate, (request, response) => {
    const call = new Promise<void>((resolve) => response.once("close", resolve));
    running.add(call);
    void call.then(() => running.delete(call));
    answer(request, response).catch((error: unknown) => {
      // Either the request was not HTTP as we know it, or its caller has gone.
      if (response.headersSent) response.destroy();
      else sendText(response, 400, messageOf(error));
    });
  });
  const sockets = new Set<Socket>();
  server.on("connection", (socket: Socket) => {
    // Nobody else does it for HTTP/2 without TLS, where each answer would then wait 40 ms for an acknowledgement.
    socket.setNoDelay();
    sockets.add(socket);
    socket.once("close", () => sockets.delete(socket));
  });

  await once(server.listen(address), "listening");
  return {
    address: { ...address, port: (server.address() as AddressInfo).port },
    async close(graceMs) {
      const closed = new Promise((resolve) => server.close(resolve));
      const timer = setTimeout(() => sockets.forEach((socket) => socket.destroy()), graceMs);
      await Promise.race([Promise.all(running), closed]);
      for (const socket of sockets) socket.destroySoon();
      await closed;
      clearTimeout(timer);
    },
  };
}

function serverFor(certificate: Certificate | undefined, listener: RequestListener): Server {
  if (!certificate) return createServer(listener);
  return presenting(certificate, createSecureServer({ allowHTTP1: true })).on("request" as string, listener);
}

function sendText(response: ServerResponse, status: number, text: string): void {
  response.writeHead(status, { "content-type": "text/plain; charset=utf-8" }).end(`${printable(text)}\n`);
}
