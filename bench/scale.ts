// How starting and deciding grow with the number of nodes, against a real kube-apiserver with 100 quotas.
import { anAsk } from "../test/support/builders.js";
import { nodeObject, quotaObject } from "../test/support/kube-objects.js";
import { startKube } from "../test/support/kube.js";
import { serve } from "../test/support/service.js";
import { mediansMs, round } from "./timing.js";

const SIZES = [50, 5000];
const range = (from, to) => Array.from({ length: to - from }, (_, index) => from + index);

function labelsOf(index) {
  return {
    pool: `pool-${index % 50}`,
    "topology.kubernetes.io/zone": `zone-${index % 3}`,
    "kubernetes.io/hostname": `node-${index}`,
    ...Object.fromEntries(range(0, 15).map((each) => [`example.com/label-${each}`, "some-value"])),
  };
}

async function start(nodes, running) {
  const kube = await startKube();
  running.push(kube);
  const limits = { cpu: 1e6, nodes: 1e6 };
  await kube.create(
    ...range(0, 100).map((n) => quotaObject(`quota-${n}`, limits, { pool: `pool-${n % 50}` })),
  );
  await kube.create(...range(0, nodes).map((n) => nodeObject(`node-${n}`, labelsOf(n))));
  const begun = performance.now();
  const service = await serve(["--kubeconfig", kube.kubeconfig]);
  running.push(service);
  return { service, ready: performance.now() - begun };
}

function row([few, many]) {
  return {
    [`${SIZES[0]} nodes (ms)`]: round(few),
    [`${SIZES[1]} nodes (ms)`]: round(many),
    ratio: round(many / few),
  };
}

const running = [];
try {
  const services = [await start(SIZES[0], running), await start(SIZES[1], running)];
  const request = { cluster: "local", asks: [anAsk(1, { labels: labelsOf(1) })] };
  console.table({
    "Start to ready": row(services.map(({ ready }) => ready)),
    CheckCapacity: row(await mediansMs(services, (client) => client.checkCapacity(request))),
    Reserve: row(await mediansMs(services, (client, turn) => client.reserve({ ...request, id: `r${turn}` }))),
  });
} finally {
  for (const each of running.reverse()) await each.stop();
}
