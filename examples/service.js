// The real service, on free ports, following a folder of manifests.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

const QUORATE = fileURLToPath(new URL("../dist/src/cli/main.js", import.meta.url));

export async function startService(folder, more = []) {
  const flags = ["--manifests", folder, "--grpc-listen", "127.0.0.1:0", "--http-listen", "127.0.0.1:0"];
  const service = spawn(process.execPath, [QUORATE, "serve", ...flags, ...more], {
    stdio: ["ignore", "ignore", "pipe"],
  });
  process.on("exit", () => service.kill());
  const { grpc, http } = await addressesOnceReady(service.stderr);
  // The service would wait for a log that nobody reads.
  service.stderr.resume();
  return {
    address: grpc,
    http,
    async stop() {
      service.kill();
      await once(service, "exit");
    },
  };
}

async function addressesOnceReady(log) {
  let addresses;
  for await (const line of createInterface(log)) {
    if (!line.startsWith("{")) throw new Error(line);
    const entry = JSON.parse(line);
    if (entry.msg === "listening") addresses = entry;
    if (entry.msg === "ready") return addresses;
  }
  throw new Error("the service did not start");
}
