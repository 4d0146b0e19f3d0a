import { once } from "node:events";
import type { RequestListener } from "node:http";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { presenting, type Certificate } from "../../runtime/certificate.js";
import { SECOND } from "../../model/limits.js";
import type { Address, Listener } from "../../runtime/listener.js";

/** An API server gives a webhook 30 seconds at most, and keeps an idle connection for 90. */
const TIMEOUTS = { requestTimeout: 30 * SECOND, headersTimeout: 30 * SECOND, keepAliveTimeout: 120 * SECOND };

export async function listenForReviews(
  address: Address,
  certificate: Certificate,
  handler: RequestListener,
): Promise<Listener> {
  const server = presenting(certificate, createServer(TIMEOUTS, handler));
  await once(server.listen(address), "listening");
  return {
    address: { ...address, port: (server.address() as AddressInfo).port },
    async close(graceMs) {
      const closed = once(server.close(), "close");
      const sweeping = setInterval(() => server.closeIdleConnections(), 50);
      const timer = setTimeout(() => server.closeAllConnections(), graceMs);
      await closed;
      clearInterval(sweeping);
      clearTimeout(timer);
    },
  };
}
