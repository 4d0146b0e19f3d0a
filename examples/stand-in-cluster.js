// A folder of manifests in place of a cluster, with the real service following it.
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Kind, Quorate } from "quorate/client";
import { startService } from "./service.js";

export async function startCluster() {
  const folder = await mkdtemp(join(tmpdir(), "quorate-example-"));
  const { address, stop } = await startService(folder);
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
      await stop();
      await rm(folder, { recursive: true });
    },
  };
}
