// One caller reserves a node and gives it back, under a FleetQuota with two shares. Each cluster has two nodes, from
// files. The CPU time is that of the service and Redis. It includes following the files and confirming each cluster,
// so it is compared between fleets of one size, and the median between a large fleet and a small one.
import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CapacityService } from "../../src/gen/quorate/v1/capacity_pb.js";
import { QuotaService } from "../../src/gen/quorate/v1/quota_pb.js";
import { aFleetQuota } from "../../test/support/builders.js";
import { aProfile } from "../../test/support/fleet-objects.js";
import { compare } from "../support/measure.js";
import { aLeanNode, ASK } from "../support/objects.js";
import { range } from "../support/rig.js";
import { ID, wireTo } from "../support/wire.js";

const { reserve, releaseReservation } = CapacityService.method;
const SHARES = ["pool-1", "pool-2"].map((name) => ({
  name,
  select: { "karpenter.sh/nodepool": name },
  guaranteed: { cpu: 1e4 },
}));

/** Each inventory has 10 clusters. */
async function aSide(rig, size, covered) {
  const names = range(size, (index) => `inventory-${Math.floor(index / 10)}/cluster-${index}`);
  const clusters = { inventories: range(covered / 10, (index) => `inventory-${index}`) };
  const quota = aFleetQuota("all", { cpu: 1e7, nodes: 1e6 }, { clusters, shares: SHARES });
  const [flag, folder] = rig.manifests([quota, ...names.map((name) => aProfile(name))]);
  for (const name of names) {
    mkdirSync(join(folder, "members", name), { recursive: true });
    writeFileSync(join(folder, "members", name, "nodes.json"), JSON.stringify(range(2, aLeanNode)));
  }
  const redis = await rig.redis();
  const service = await rig.serve(...redis.flags, flag, folder);

  const wire = rig.keep(wireTo(service.addresses));
  const got = await wire.prepare(QuotaService.method.getQuota, { cluster: "*", name: "all" })();
  assert.equal(got.decode().quota.usage.used.nodes, String(2 * covered));
  const grant = wire.prepare(reserve, { cluster: names[0], id: ID, autoscaler: "bench", asks: [ASK] });
  const release = wire.prepare(releaseReservation, { cluster: names[0], id: ID });
  async function call(turn) {
    assert.ok((await grant(String(turn))).decode().granted);
    await release(String(turn));
  }
  return { call, pids: [service.pid, redis.pid], calls: 1500 };
}

export async function fleet(rig, report) {
  const sides = {
    "Reserve and release, under a FleetQuota over 10 of 10 clusters": await aSide(rig, 10, 10),
    "The same over 10 of 1,000": await aSide(rig, 1000, 10),
    "The same over 1,000 of 1,000": await aSide(rig, 1000, 1000),
  };
  const [small, few, all] = Object.values(report.measured("gRPC", await compare(sides, { rounds: 15 })));
  report.ratio(
    "Reserve and release under a FleetQuota: median in a fleet of 1,000 clusters, over that in one of 10",
    "gRPC",
    all.p50 / small.p50,
    { atMost: 1.2 },
  );
  report.ratio(
    "The same: CPU time when it covers all of 1,000 clusters, over that when it covers 10 of them",
    "gRPC",
    all.cpu / few.cpu,
    { atMost: 1.2 },
  );
}
