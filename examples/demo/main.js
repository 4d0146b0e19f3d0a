// The real service, with a made-up fleet and simulated autoscalers. Run it with `npm run demo`.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startService } from "../service.js";
import { simulate } from "./autoscaler.js";
import { writeFleet } from "./fleet.js";

const AUTOSCALERS = [
  { kind: "karpenter", cluster: "eu/prod", team: "web", type: "standard-8", wave: [8, 22, 140] },
  { kind: "cluster-autoscaler", cluster: "eu/prod", team: "search", type: "memory-16", wave: [2, 6, 200] },
  { kind: "karpenter", cluster: "eu/prod", team: "inference", type: "gpu-8", wave: [1, 3, 170] },
  { kind: "cluster-autoscaler", cluster: "eu/staging", team: "web", type: "standard-8", wave: [1, 5, 110] },
  { kind: "karpenter", cluster: "us/prod", team: "web", type: "standard-8", wave: [12, 34, 160] },
  { kind: "karpenter", cluster: "us/research", team: "training", type: "gpu-8", wave: [2, 8, 120] },
  { kind: "cluster-autoscaler", cluster: "us/research", team: "search", type: "memory-16", wave: [1, 5, 90] },
];

const root = mkdtempSync(join(tmpdir(), "quorate-demo-"));
process.on("exit", () => rmSync(root, { recursive: true, force: true }));
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit());

const folder = join(root, "fleet");
const { address, http } = await startService(folder, writeFleet(root));
console.log(`The clusters, autoscalers and prices are simulated. The service is the real one.

  The console:  http://${http}/ui/
  Or ask why:   npx quorate why -A --server ${address}

Bars fill at once, and refusals come within a minute. Ctrl-C stops it.`);
await Promise.all(AUTOSCALERS.map((each) => simulate({ address, folder }, each)));
