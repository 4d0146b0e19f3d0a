// A folder of manifests in place of a cluster, with the real service following it.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { Kind, Quorate } from "quorate/client";

const QUORATE = fileURLToPath(new URL("../dist/src/cli/main.js", import.meta.url));

export async function startCluster() {
  const folder = await mkdtemp(join(tmpdir(), "quorate-example-"));
  const flags = ["--manifests", folder, "--grpc-listen", "127.0.0.1:0", "--http-listen", "127.0.0.1:0"];
  const service = spawn(process.execPath, [QUORATE, "serve", ...flags], {
    stdio: ["ignore", "ignore", "pipe"],
  });
  process.on("exit", () => service.kill());
  const address = await readyAddress(service.stderr);
  const client = new Quorate({ address });
  const write = (name, content) => writeFile(join(folder, `${name}.json`), JSON.stringify(content));

  return {
    address,

    applyQuota(name, matchLabels, resources) {
      const spec = { selector: { matchLabels }, limits: { resources } };
      return write(name, {
        apiVersion: "autoscaling.x-k8s.io/v1beta1",
        kind: "CapacityQuota",
        metadata: { name },
        spec,
      });
    },

    /** Resolves once the service has seen them. */
    async addNodes(count, { labels, capacity }, reservation) {
      const items = Array.from({ length: count }, (_, index) => ({
        metadata: {
          name: `${reservation}-${index}`,
          labels,
          annotations: { "quorate.dev/reservation": reservation },
        },
        status: { capacity },
      }));
      await write(reservation, { apiVersion: "v1", kind: "NodeList", items });
      for await (const { changes } of client.watch({ kinds: [Kind.NODE] })) {
        if (changes.some(({ object }) => object.value.reservation === reservation)) return;
      }
    },

    async stop() {
      client.close();
      service.kill();
      await Promise.all([once(service, "exit"), rm(folder, { recursive: true })]);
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
