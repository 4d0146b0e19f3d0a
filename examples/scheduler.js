// A scheduler picks a cluster with room for each job, and reserves there. Run it with `npm run example:scheduler`.
import { fileURLToPath } from "node:url";
import { Quorate } from "quorate/client";
import { startService } from "./service.js";

const service = await startService(fileURLToPath(new URL("fleet", import.meta.url)));
const quorate = new Quorate({ address: service.address, autoscaler: "scheduler" });

const ask = { count: 3, node: { labels: { pool: "gpu" }, capacity: { cpu: "48", "nvidia.com/gpu": "4" } } };

/** The clusters with room for the job, the roomiest first. */
async function shortlist(job) {
  const { eligible, excluded } = await quorate.listEligibleClusters({
    clusterSet: "production",
    roomFor: ask,
    order: [{ by: { case: "room", value: true }, descending: true }],
    explain: true,
  });
  const offers = eligible.map(({ cluster, room }) => `${cluster.name} (room for ${room ?? "any number"})`);
  console.log(`${job} needs ${ask.count} nodes, and finds ${offers.join(" and ") || "no cluster:"}`);
  if (eligible.length === 0)
    for (const { cluster, reasons } of excluded) console.log(`  ${cluster}: ${reasons[0].reason}`);
  return eligible.map(({ cluster }) => cluster.name);
}

/** A shortlist holds nothing, so the room may be gone by now. Only a grant settles it. */
async function place(job, clusters) {
  for (const cluster of clusters) {
    // Claimable, because it is the cluster's autoscaler that will add the nodes.
    const { granted } = await quorate.reserve({ cluster, id: job, asks: [ask], claimable: true });
    console.log(granted ? `${job} reserves in ${cluster}` : `${job} is too late for ${cluster}`);
    if (granted) return;
  }
}

try {
  // Both look before either reserves, as two schedulers might.
  const [first, second] = [await shortlist("train-1"), await shortlist("train-2")];
  await place("train-1", first);
  await place("train-2", second);
  await place("train-3", await shortlist("train-3"));
} finally {
  quorate.close();
  await service.stop();
}
