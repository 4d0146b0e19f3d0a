// Cluster Autoscaler's plug-ins, in process or as the built program.
import { credentials, ServerCredentials } from "@grpc/grpc-js";
import { Quorate } from "../../clients/typescript/index.js";
import { startExpander } from "../../src/adapters/cluster-autoscaler/expander.js";
import { Gate } from "../../src/adapters/cluster-autoscaler/gate.js";
import { startProxy } from "../../src/adapters/cluster-autoscaler/proxy/proxy.js";
import { MINUTE } from "../../src/model/limits.js";
import { formatAddress } from "../../src/runtime/listener.js";
import { QUIET } from "./cluster.js";
import { startProcess } from "./processes.js";
import { cleanEnvironment, QUORATE } from "./service.js";

/** Unlike the command, it enforces unless told not to. `server`, `cluster` and `tls` are for its client. */
async function inProcess(start, { server, cluster, tls, log = QUIET, ...more }) {
  const client = new Quorate({ address: server, cluster, tls });
  const mode = { enforce: true, whenUnavailable: "allow", autoscaler: "cluster-autoscaler", ...more };
  const port = { address: { host: "127.0.0.1", port: 0 }, credentials: ServerCredentials.createInsecure() };
  const listener = await start(new Gate(client, mode, log), { ...port, ...more });
  return {
    address: formatAddress(listener.address),
    stop: () => listener.close(0).finally(() => client.close()),
  };
}

/** Needs `server` and `provider`, each as HOST:PORT. */
export function aProxy(settings) {
  const providerSecurity = { credentials: credentials.createInsecure() };
  return inProcess(startProxy, { ttl: 20 * MINUTE, providerSecurity, ...settings });
}

export function anExpander(settings) {
  return inProcess(startExpander, settings);
}

/** Runs `quorate expander` or `quorate proxy` on a free port, until it listens. */
export async function runPlugIn(command, args) {
  const running = startProcess(process.execPath, [QUORATE, command, "--listen", "127.0.0.1:0", ...args], {
    env: cleanEnvironment(),
  });
  const { grpc } = await running.until(() =>
    JSON.parse(/^.*"msg":"listening".*$/m.exec(running.output())[0]),
  );
  return { ...running, address: grpc };
}

/** Call it in a `describe`. What the returned function is given is stopped or closed after the test. */
export function stoppedAfterEach() {
  const parts = [];
  afterEach(async () => {
    for (const part of parts.splice(0).reverse()) await (part.stop ?? part.close)();
  });
  return (part) => (parts.push(part), part);
}
