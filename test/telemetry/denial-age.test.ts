import assert from "node:assert/strict";
import { Metrics } from "../../src/telemetry/metrics.js";
import { anAsk, aQuota, someNodes } from "../support/builders.js";
import { aCluster } from "../support/cluster.js";

describe("quorate_denial_age_seconds", () => {
  it("tells a quota that refuses from one that is full and idle, and goes with the quota", async () => {
    const cluster = await aCluster([aQuota("full", { nodes: 1, cpu: 4 }), ...someNodes(1)]);
    const metrics = new Metrics(cluster.ledger);
    const ages = async () =>
      (await metrics.page()).text.match(/(?<=^quorate_denial_age_seconds).*/gm)?.sort() ?? [];
    assert.deepEqual(await ages(), []);

    await cluster.reserve(anAsk(1), { group: "b" });
    await cluster.reserve(anAsk(1), { group: "shadow", dryRun: true });
    await cluster.pass(30_000);
    await cluster.reserve(anAsk(1), { group: "a" });
    await cluster.pass(5000);
    assert.deepEqual(await ages(), [
      '{cluster="local",quota="full",dry_run="false"} 5',
      '{cluster="local",quota="full",dry_run="true"} 35',
    ]);
    await cluster.delete("CapacityQuota", "full");
    assert.deepEqual(await ages(), []);
  });
});
