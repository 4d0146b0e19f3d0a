// 16 callers reserve a node, under more quotas or under a richer one. The CPU time is that of the service and Redis.
import assert from "node:assert/strict";
import { CapacityService } from "../../src/gen/quorate/v1/capacity_pb.js";
import { aFleetQuota, aQuota, TYPE } from "../../test/support/builders.js";
import { COST } from "../../test/support/prices.js";
import { compare } from "../support/measure.js";
import { ASK } from "../support/objects.js";
import { range } from "../support/rig.js";
import { ID, wireTo } from "../support/wire.js";

const POOL = "karpenter.sh/nodepool";
const LIMITS = { cpu: 1e7, nodes: 1e6 };

async function under(rig, objects, ...flags) {
  const redis = await rig.redis();
  const service = await rig.serve(...redis.flags, ...rig.manifests(objects), ...flags);
  const request = { cluster: "local", id: ID, autoscaler: "bench", asks: [ASK] };
  const reserve = rig.keep(wireTo(service.addresses)).prepare(CapacityService.method.reserve, request);
  const call = async (turn) => assert.ok((await reserve(String(turn))).decode().granted);
  return { call, pids: [service.pid, redis.pid], calls: 8000, stop: service.stop };
}

/** Three of them select the node. */
const poolQuotas = (count) =>
  range(count, (index) =>
    aQuota(`quota-${index}`, LIMITS, { select: { [POOL]: `pool-${index < 3 ? 1 : index}` } }),
  );

export async function quotas(rig, report) {
  async function ratio(work, atMost, sides) {
    const [plain, more] = Object.values(report.measured("gRPC", await compare(sides, { callers: 16 })));
    report.ratio(work, "gRPC", more.cpu / plain.cpu, { atMost });
    for (const { stop } of Object.values(sides)) await stop();
  }

  await ratio("`Reserve`: CPU time under 10,000 quotas of which 3 select the node, over under 100", 1.5, {
    "Reserve under 100 quotas": await under(rig, poolQuotas(100)),
    "Reserve under 10,000 quotas": await under(rig, poolQuotas(10_000)),
  });

  const shares = [1, 2].map((pool) => ({
    name: `pool-${pool}`,
    select: { [POOL]: `pool-${pool}` },
    guaranteed: { cpu: 1e4 },
  }));
  const prices = { currency: "USD", prices: [{ instanceType: ASK.node.labels[TYPE], hourly: "0.384" }] };
  const fleetQuota = aFleetQuota("all", { ...LIMITS, [COST]: 1e6 }, { shares });
  await ratio(
    "`Reserve`: CPU time under a FleetQuota with shares and a cost limit, over a plain quota",
    1.3,
    {
      "Reserve under a plain quota": await under(rig, [aQuota("all", LIMITS)]),
      "Reserve under a FleetQuota with shares and a cost limit": await under(
        rig,
        [fleetQuota],
        "--prices",
        rig.write(prices),
      ),
    },
  );
}
