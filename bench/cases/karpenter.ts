// The real Karpenter, as KARPENTER_BIN names it, gets 50 pods that each need a node. The time is from the creation of
// their Deployment until 50 Nodes have registered, each a second after its launch. Quorate enforces a limit of 100 nodes
// with both webhooks and published limits. The sides take turns, each time in a new cluster.
import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { runIsolated } from "../../test/autoscalers/harness/isolation.js";
import { percentiles } from "../support/measure.js";

const ROUNDS = fileURLToPath(new URL("../support/karpenter-rounds.ts", import.meta.url));

export async function karpenter(_rig, report) {
  if (!process.env.KARPENTER_BIN)
    return report.note("Karpenter was NOT MEASURED, since KARPENTER_BIN is not set.");
  const options = { encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] };
  const { status, stdout } = await runIsolated([process.execPath, "--import", "tsx", ROUNDS], options);
  assert.equal(status, 0);
  const times = JSON.parse(stdout);
  const [guarded, alone] = Object.values(
    report.measured("", {
      "Karpenter brings 50 nodes, with Quorate": percentiles(times.guarded),
      "The same without": percentiles(times.alone),
    }),
  );
  const work = "Real Karpenter's time to bring 50 nodes that fit, with Quorate over without";
  report.ratio(work, "gRPC", guarded.p50 / alone.p50, { atMost: 1.1 });
}
