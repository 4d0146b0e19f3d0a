// Two autoscalers with different policies share one quota. Run it with `npm run example`.
import { Quorate, Validity } from "quorate/client";
import { startCluster } from "./stand-in-cluster.js";

const cluster = await startCluster();
const karpenter = new Quorate({ address: cluster.address, autoscaler: "karpenter" });
const clusterAutoscaler = new Quorate({ address: cluster.address, autoscaler: "cluster-autoscaler" });

// One gives the service a policy to evaluate. The other judges in its own code.
const policy = { deniedLabelKeys: ["kubernetes.io/hostname"] };
await karpenter.registerValidator({
  validator: { cluster: "local", name: "karpenter", kind: { case: "policy", value: policy } },
});
await new Promise((resolve) => {
  clusterAutoscaler.runValidator({
    name: "cluster-autoscaler",
    judge: ({ spec }) =>
      Number(spec.limits.resources.nodes) <= 50
        ? { valid: true }
        : { valid: false, message: "my node groups stop at 50" },
    onStatus: resolve,
  });
});

const node = { labels: { "node.kubernetes.io/instance-type": "c5.large" }, capacity: { cpu: "2" } };
let edits = 0n;

async function setLimit(nodes) {
  await cluster.applyQuota("c5-large", node.labels, { nodes });
  const subject = { case: "generation", value: ++edits };
  const { generation, enforced } = await karpenter.validateQuota({
    name: "c5-large",
    subject,
    wait: { seconds: 30n },
  });
  const validity = Validity[generation.validity].toLowerCase();
  console.log(
    `\nThe limit is set to ${nodes}: ${validity}, so ${enforced.spec.limits.resources.nodes} is enforced.`,
  );
  for (const { validator, message } of generation.verdicts)
    if (message) console.log(`  ${validator}: ${message}`);
}

async function scaleUp(name, autoscaler, count) {
  const { allowances, reservation } = await autoscaler.reserve({ asks: [{ node, count, minCount: 1 }] });
  const [{ count: granted, shortfalls }] = allowances;
  const why = shortfalls.map(({ quota, headroom }) => ` (${quota} had room for ${headroom})`).join("");
  console.log(`  ${name} asks for ${count} and gets ${granted}${why}`);
  // A node that names its reservation fills it, so there is nothing to release.
  if (reservation) await cluster.addNodes(granted, node, reservation.id);
}

try {
  await setLimit(10);
  await scaleUp("karpenter", karpenter, 6);
  await scaleUp("cluster-autoscaler", clusterAutoscaler, 6);
  await setLimit(1000);
  await scaleUp("karpenter", karpenter, 6);
  await setLimit(12);
  await scaleUp("karpenter", karpenter, 6);

  const { used, reserved, limits } = (await karpenter.getQuota({ name: "c5-large" })).quota.usage;
  console.log(
    `\n${used.nodes} nodes are running and ${reserved.nodes} are on their way, of ${limits.nodes}.`,
  );
} finally {
  karpenter.close();
  clusterAutoscaler.close();
  await cluster.stop();
}
