import { startApi } from "../../src/server/api.js";
import { formatAddress } from "../../src/runtime/listener.js";
import { QUIET } from "./cluster.js";

/** Opens both ports for an in-process cluster. */
export async function listening({ ledger, maxSurge }, { grpcPort = 0, extras, ...more } = {}) {
  const at = (port) => ({ host: "127.0.0.1", port });
  const api = await startApi(
    { grpcListen: at(grpcPort), httpListen: at(0), maxSurge, ...more },
    ledger,
    QUIET,
    extras,
  );
  let stopped;
  return {
    addresses: { grpc: formatAddress(api.grpc), http: formatAddress(api.http) },
    stop: () => (stopped ??= api.stop()),
  };
}
