import assert from "node:assert/strict";
import { timestampFromMs, timestampMs } from "@bufbuild/protobuf/wkt";
import fc from "fast-check";
import { aFleetQuota, anAsk, aNode, aQuota, GPU, someNodes, TYPE } from "../support/builders.js";
import { aCluster } from "../support/cluster.js";
import { aFleet } from "../support/fleet.js";
import { aProfile } from "../support/fleet-objects.js";
import { withHistory } from "../support/history.js";
import { listPrices } from "../support/prices.js";

const START = Date.UTC(2026, 0, 1);
const [cluster, quota] = ["local", "all"];
const startTime = timestampFromMs(START);

/** Each period as [minute, limit, peak, mean, minutes recorded]. */
function periodsOf({ periods }) {
  return periods.map(({ startTime, resources: [{ limit, peak, mean, recordedSeconds }] }) => [
    ...[(timestampMs(startTime) - START) / 60_000, limit, peak, mean, recordedSeconds / 60],
  ]);
}

describe("the history of use", () => {
  it("has each period's limit, peak and mean, reservations included", async () => {
    const hub = await aCluster([aQuota(quota, { nodes: 4 }), ...someNodes(2)]);
    const history = await withHistory(hub);
    await history.pass(6);
    await hub.api.reserve({ cluster, id: "r", asks: [anAsk(2)] });
    await history.pass(1);
    await hub.api.releaseReservation({ cluster, id: "r" });
    await history.pass(4);
    await hub.apply(aQuota(quota, { nodes: 8 }, { generation: 2 }));
    await history.pass(1);
    await history.record();

    assert.deepEqual(periodsOf(await history.api.getUsageHistory({ cluster, quota })), [
      [0, 4, 2, 2, 5],
      [5, 4, 4, 2.4, 5],
      [10, 8, 2, 2, 2],
    ]);
    const [{ use, coveringLimit }] = (await history.api.listQuotaReports({})).reports;
    assert.deepEqual(
      [use.limit, use.peak, use.fullSeconds, use.recordedSeconds, coveringLimit],
      [8, 4, 60, 720, 4],
    );
  });

  it("shows an outage and a stale cluster as gaps, and an empty quota as zero", async () => {
    const hub = await aCluster([aQuota(quota, { nodes: 4 })]);
    const history = await withHistory(hub);
    await history.pass(5);
    await hub.apply(...someNodes(1));
    hub.clock.time += 12 * 60_000;
    await hub.confirm();
    await history.pass(3);
    await hub.mirror.reportError({ message: "nodes is forbidden", permanent: true });
    let count = 0;
    await history.pass(6, () => hub.apply(aQuota("other", { nodes: 1 }, { generation: ++count })));
    await history.record();

    assert.deepEqual(
      periodsOf(await history.api.getUsageHistory({ cluster, quota })).filter((period) => period.at(-1) > 0),
      [
        [0, 4, 0, 0, 5],
        [15, 4, 1, 1, 3],
      ],
    );
    const [row] = (await history.api.listShowback({})).rows;
    assert.deepEqual([row.nodeHours, row.recordedSeconds], [3 / 60, 8 * 60]);
  });

  it("goes by the hour beyond two days, forgets after 35, and is paged", async () => {
    const hub = await aCluster([aQuota(quota, { nodes: 4 }), ...someNodes(1)]);
    const history = await withHistory(hub);
    await history.pass(130);
    hub.clock.time += 3 * 24 * 3600_000;
    await hub.confirm();
    await history.record();

    const first = await history.api.getUsageHistory({ cluster, quota, startTime, pageSize: 2 });
    const second = await history.api.getUsageHistory({
      cluster,
      quota,
      startTime,
      pageToken: first.nextPageToken,
    });
    assert.deepEqual([first.stepSeconds, second.nextPageToken], [3600, ""]);
    assert.deepEqual(periodsOf(first), [
      [0, 4, 1, 1, 60],
      [60, 4, 1, 1, 60],
    ]);
    assert.deepEqual(periodsOf(second)[0], [120, 4, 1, 1, 10]);

    hub.clock.time += 36 * 24 * 3600_000;
    assert.deepEqual((await history.api.getUsageHistory({ cluster, quota, startTime })).periods, []);
  });

  it("gives showback by cluster and by label, at the prices of the time", async () => {
    const gpu = { labels: { team: "ml", [TYPE]: "gpu" }, capacity: { cpu: 8, pods: 110, [GPU]: 2 } };
    const hub = await aCluster([aNode("a", gpu), aNode("b", gpu), aNode("c")]);
    await listPrices(hub, [["gpu", 3]]);
    const history = await withHistory(hub);
    await history.pass(60);
    await hub.delete("Node", "b");
    await listPrices(hub, [["gpu", 5]]);
    await history.pass(30);
    await history.record();

    const rowsBy = async (label) =>
      (await history.api.listShowback({ label })).rows.map((row) => [
        row.name,
        row.nodeHours,
        { ...row.resourceHours },
        { ...row.cost },
        row.unpricedNodeHours,
      ]);
    assert.deepEqual(await rowsBy(""), [["local", 4, { cpu: 26, [GPU]: 5 }, { USD: 8.5 }, 1.5]]);
    assert.deepEqual(await rowsBy("team"), [
      ["", 1.5, { cpu: 6 }, {}, 1.5],
      ["ml", 2.5, { cpu: 20, [GPU]: 5 }, { USD: 8.5 }, 0],
    ]);
    await assert.rejects(rowsBy("owner"), /"owner" is not recorded; serve with --report-label/);
  });

  it("shows a tenant its own clusters, and the FleetQuotas over them", async () => {
    const fleet = await aFleet([aProfile("eu/a"), aProfile("us/secret")]);
    for (const name of ["eu/a", "us/secret"])
      await fleet.watch(name, [aQuota("own", { nodes: 5 }), aNode("n", { labels: { team: name.slice(3) } })]);
    const history = await withHistory(fleet.hub);
    await fleet.hub.apply(
      aFleetQuota("shared", { nodes: 2 }),
      aFleetQuota("secret", { nodes: 1 }, { clusters: { inventories: ["us"] } }),
    );
    await history.api.reserve({ cluster: "us/secret", id: "r", autoscaler: "secret", asks: [anAsk(1)] });
    await history.api.startBypass({ cluster: "us/*", duration: { seconds: 60n }, reason: "secret" });
    await history.pass(0.5);
    await history.record();

    const heardBy = async (api) => {
      const answers = [
        ...["", "*"].flatMap((cluster) => [api.listQuotaReports({ cluster }), api.listEvents({ cluster })]),
        ...["", "team"].map((label) => api.listShowback({ label })),
      ];
      return JSON.stringify(await Promise.all(answers), (_, each) => (typeof each === "bigint" ? 0 : each));
    };
    const tenant = history.seenBy({ sees: (scope) => /^(eu\/|\*$)/.test(scope) });
    assert.match(await heardBy(tenant), /"eu\/a"/);
    assert.match(await heardBy(tenant), /"shared"/);
    assert.doesNotMatch(await heardBy(tenant), /secret|us\//);
    assert.ok((await heardBy(history.api)).split("secret").length > 8);
    const periodsFor = async (api, quota) =>
      (await api.getUsageHistory({ cluster: "*", quota })).periods.length;
    assert.deepEqual(
      await Promise.all([
        periodsFor(tenant, "shared"),
        periodsFor(tenant, "secret"),
        periodsFor(history.api, "secret"),
      ]),
      [1, 0, 1],
    );
  });

  it("equals a script's own sums, wherever the lease changes hands", async () => {
    const step = fc.record({
      nodes: fc.nat(6),
      halfMinutes: fc.integer({ min: 1, max: 50 }),
      then: fc.constantFrom("", "record", "die"),
    });
    await fc.assert(
      fc.asyncProperty(fc.array(step, { minLength: 1, maxLength: 8 }), async (script) => {
        const hub = await aCluster([aQuota(quota, { nodes: 4 })]);
        const history = await withHistory(hub);
        for (const { nodes, halfMinutes, then } of script) {
          for (let at = 6; at >= nodes; at--) await hub.delete("Node", `node-${at}`);
          await hub.apply(...someNodes(nodes));
          await history.pass(halfMinutes / 2);
          if (then === "record") await history.record();
          if (then === "die") await history.handOver();
        }
        await history.record();

        const seconds = (weight) =>
          script.reduce((sum, each) => sum + weight(each) * each.halfMinutes * 30, 0);
        const [{ use }] = (await history.api.listQuotaReports({})).reports;
        const [{ nodeHours }] = (await history.api.listShowback({})).rows;
        assert.deepEqual(
          [use.peak, use.recordedSeconds, use.fullSeconds, Math.round(nodeHours * 3600)],
          [
            Math.max(...script.map(({ nodes }) => nodes)),
            seconds(() => 1),
            seconds(({ nodes }) => Number(nodes >= 4)),
            seconds(({ nodes }) => nodes),
          ],
        );
      }),
      { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? 20) },
    );
  });

  it("takes nothing from a former lease holder", async () => {
    const hub = await aCluster(someNodes(1));
    const history = await withHistory(hub);
    const former = await history.handOver();
    await history.pass(6);
    await history.record();
    await assert.rejects(former.record(), /another replica has recorded it/);
    assert.equal((await history.api.listShowback({})).rows[0].nodeHours, 0.1);
  });
});
