// The part of the case "karpenter" that runs in a network namespace. It prints each side's times as JSON.
import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";
import { real } from "../../test/autoscalers/drivers/real.js";
import { someControlPlanes } from "../../test/autoscalers/harness/control-planes.js";
import { World } from "../../test/autoscalers/harness/world.js";
import { PLAIN } from "../../test/autoscalers/variants.js";

const [NODES, ROUNDS, TIMEOUT] = [50, 3, 120_000];
const controlPlanes = someControlPlanes();

async function timeWith(service) {
  const world = new World({ driver: real, controlPlanes, inTurn: (start) => start() });
  try {
    const { cluster } = await world.setUp({
      quotas: { all: [PLAIN.machines(2 * NODES)] },
      service,
      karpenter: { pools: [PLAIN.pool()] },
    });
    const begun = performance.now();
    await cluster.deploy("web", NODES, PLAIN.forKarpenter);
    while (cluster.nodes.list().length < NODES) {
      assert.ok(performance.now() - begun < TIMEOUT, world.logs(20, 400));
      await setTimeout(10);
    }
    const time = performance.now() - begun;
    const isReserved = ({ metadata }) => metadata.annotations?.["quorate.dev/reservation"] !== undefined;
    assert.equal(cluster.claims.list().every(isReserved), service !== false);
    return time;
  } finally {
    await world.stop();
  }
}

const times = { guarded: [], alone: [] };
try {
  for (let round = 0; round < ROUNDS; round++) {
    times.guarded.push(await timeWith({}));
    times.alone.push(await timeWith(false));
  }
} finally {
  await controlPlanes.stop();
}
console.log(JSON.stringify(times));
