// The built program, run as users run it.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { connectTo } from "./clients.js";
import { startProcess } from "./processes.js";

export const QUORATE = fileURLToPath(new URL("../../dist/src/cli/main.js", import.meta.url));

/** Nothing here may sway the program, least of all the address of a cluster that the tests run in. */
export function cleanEnvironment(more = {}) {
  const kept = Object.entries(process.env).filter(([name]) => !/^(QUORATE|KUBERNETES)_/.test(name));
  return { ...Object.fromEntries(kept), ...more };
}

/** Starts `quorate serve` on free ports, and waits for nothing. */
export function launch(args, { env = {}, main = QUORATE } = {}) {
  const ports = ["--grpc-listen", "127.0.0.1:0", "--http-listen", "127.0.0.1:0"];
  return startProcess(process.execPath, [main, "serve", ...ports, ...args], { env: cleanEnvironment(env) });
}

/**
 * Runs `quorate serve` on free ports. Gives gRPC clients (`quota`, `validator`, `capacity`,
 * `inventory`, `feed`) once it is ready, or with `ready: false` as soon as it listens.
 */
export async function serve(args = [], { ready = true, timeoutMs = undefined, ...options } = {}) {
  const running = launch(args, options);
  const { grpc, http } = await running.until(
    () => JSON.parse(/^.*"msg":"listening".*$/m.exec(running.output())[0]),
    timeoutMs,
  );
  const readyz = async () => (await fetch(`http://${http}/readyz`)).status;
  if (ready) await running.until(async () => assert.equal(await readyz(), 200));

  const clients = connectTo({ grpc, http });
  return {
    ...clients,
    addresses: { grpc, http },
    process: running,
    /** The HTTP status of /readyz. */
    readyz,
    stop(signal = "SIGKILL") {
      clients.disconnect();
      return running.stop(signal);
    },
  };
}

/** Runs a command to its end. */
export function quorate(args, { input = "", env = {}, main = QUORATE, timeout = 15_000 } = {}) {
  return new Promise((resolve) => {
    const options = { env: cleanEnvironment(env), timeout };
    const child = execFile(process.execPath, [main, ...args], options, (_, stdout, stderr) =>
      resolve({ code: child.exitCode, stdout, stderr }),
    );
    child.stdin.on("error", () => undefined).end(input);
  });
}
