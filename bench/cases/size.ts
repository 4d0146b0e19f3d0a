// One caller and 100 quotas, in a small cluster and a large one, with nodes from files. A start lasts from the
// spawn until the service is ready. The CPU time is that of the service and Redis.
import assert from "node:assert/strict";
import { CapacityService } from "../../src/gen/quorate/v1/capacity_pb.js";
import { compare, cpuOf, percentiles } from "../support/measure.js";
import { aLeanNode, ASK, someQuotas } from "../support/objects.js";
import { forEach, range } from "../support/rig.js";
import { ID, PROTOCOLS, wireTo } from "../support/wire.js";

const { checkCapacity, reserve, releaseReservation } = CapacityService.method;
const RESERVE = { cluster: "local", id: ID, autoscaler: "bench", asks: [ASK] };

async function aLedger(rig, nodes, reservations) {
  const redis = await rig.redis();
  const service = await rig.serve(
    ...redis.flags,
    ...rig.manifests([...someQuotas(), ...range(nodes, aLeanNode)]),
  );
  const call = rig.keep(wireTo(service.addresses)).prepare(reserve, RESERVE);
  await forEach(range(reservations), async (index) =>
    assert.ok((await call(`open-${index}`)).decode().granted),
  );
  return { redis, service, nodes: nodes.toLocaleString("en") };
}

export async function size(rig, report) {
  const [small, medium, large] = [
    await aLedger(rig, 500, 100),
    await aLedger(rig, 5000, 1000),
    await aLedger(rig, 50_000, 10_000),
  ];

  const works = {
    CheckCapacity: (wire) => wire.prepare(checkCapacity, { cluster: "local", asks: [ASK] }),
    // Each grant is given back, so that the number of open reservations stays as it is.
    "Reserve and release"(wire, protocol) {
      const calls = [
        wire.prepare(reserve, RESERVE),
        wire.prepare(releaseReservation, { cluster: "local", id: ID }),
      ];
      return async (turn) => {
        for (const call of calls) await call(`${protocol[0]}${turn}`);
      };
    },
  };
  for (const [work, callOn] of Object.entries(works)) {
    for (const protocol of PROTOCOLS) {
      const side = ({ redis, service, nodes }) => [
        `${work}, ${nodes} nodes`,
        {
          call: callOn(rig.keep(wireTo(service.addresses, protocol)), protocol),
          pids: [service.pid, redis.pid],
          calls: protocol === "gRPC" ? 1500 : 400,
        },
      ];
      const [few, many] = Object.values(
        report.measured(
          protocol,
          await compare(Object.fromEntries([small, large].map(side)), { rounds: 10 }),
        ),
      );
      report.ratio(
        `${work}: median at 50,000 nodes and 10,000 reservations, over that at 500 and 100`,
        protocol,
        many.p50 / few.p50,
        { atMost: 1.2 },
      );
    }
  }

  // The first replica keeps the lease, so all that these know comes from Redis.
  const starts = {};
  for (const { redis, nodes } of [medium, large]) {
    const [times, cpus] = [[], []];
    for (let turn = 0; turn < 3; turn++) {
      const begun = performance.now();
      const replica = await rig.serve(...redis.flags, ...rig.manifests([]));
      times.push(performance.now() - begun);
      cpus.push(cpuOf([replica.pid]));
      await replica.stop();
    }
    starts[`A replica's start, ${nodes} nodes`] = { p50: percentiles(times).p50, cpu: percentiles(cpus).p50 };
  }
  const [few, many] = Object.values(report.measured("", starts));
  report.ratio(
    "A replica's start from Redis at 50,000 nodes, over that at 5,000",
    "gRPC",
    many.p50 / few.p50,
    { atMost: 12 },
  );
}
