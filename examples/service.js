// The real service, on free ports, following a folder of manifests.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

const QUORATE = fileURLToPath(new URL("../dist/src/cli/main.js", import.meta.url));

export async function startService(folder) {
  const flags = ["--manifests", folder, "--grpc-listen", "127.0.0.1:0", "--http-listen", "127.0.0.1:0"];
  const service = spawn(process.execPath, [QUORATE, "serve", ...flags], {
    stdio: ["ignore", "ignore", "pipe"],
  });
  process.on("exit", () => service.kill());
  return {
    address: await readyAddress(service.stderr),
    async stop() {
      service.kill();
      await once(service, "exit");
    },
  };
}

async function readyAddress(log) {
  let address;
  for await (const line of createInterface(log)) {
    if (!line.startsWith("{")) throw new Error(line);
    const { msg, grpc } = JSON.parse(line);
    address ??= grpc;
    if (msg === "ready") return address;
  }
  throw new Error("the service did not start");
}
