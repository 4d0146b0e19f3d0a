// What must happen to the machines, whether the autoscalers are real or stand-ins. Long stories come first, so
// that the short ones fill the gaps.
import assert from "node:assert/strict";
import { once } from "node:events";
import { ZONE } from "../support/builders.js";
import { quorate } from "../support/service.js";
import { POOL } from "../support/stand-ins/karpenter.js";
import { COST_STORIES } from "./cost-stories.js";
import { FLEET_STORIES } from "./fleet-stories.js";
import { ZONES } from "./harness/instance-types.js";
import { aPool, CLUSTER_AUTOSCALER, KARPENTER } from "./harness/objects.js";
import { EVERY_WAY, GPUS, PLAIN, story, SURGE } from "./variants.js";

const ONE_CPU = { requests: { cpu: 1 }, on: KARPENTER };
const PLUG_INS = { proxy: "the proxy", hold: "a built-in provider" };
const eachPlugIn = (make) => Object.entries(PLUG_INS).flatMap(([plugIn, name]) => make(plugIn, name));

/** Each machine was launched within 30 seconds of the time at which there came to be room for it. */
function assertPrompt(world, launches, roomTimes) {
  const waits = launches.map((at, index) => at - roomTimes[index]);
  world.note(`the machines came after ${waits.join(", ")} ms`);
  assert.equal(launches.length, roomTimes.length);
  assert.ok(Math.max(...waits) <= 30_000, `the machines came after ${waits.join(", ")} ms`);
}

/** One autoscaler asks for 8 machines of the 10 allowed. While they boot, the other asks for 8. */
async function contend(world, way, { first, plugIn, service, total = 10 }) {
  const { cluster, cloud } = await world.setUp({
    quotas: { all: [way.machines(10)] },
    service,
    karpenter: { pools: [way.pool()], slowBoot: first === KARPENTER },
    autoscaler: { groups: [way.group()], plugIn, slowBoot: first === CLUSTER_AUTOSCALER },
  });
  // The first pods ask for no GPU: while any pending pod does, Cluster Autoscaler waits 30 seconds before it acts.
  const second = first === KARPENTER ? way.forAutoscaler : way.forKarpenter;
  await cluster.whileBooting(async () => {
    await cluster.deploy("first", 8, { ...way.forAutoscaler, on: first });
    await cluster.reaches(way.machines(8));
    await cluster.deploy("second", 8, second);
    await cluster.reaches(way.machines(total));
    assert.ok(!cloud.machines(first).some(({ booted }) => booted), "the second came too late to contend");
  });
  await cluster.endsAt(way.machines(total));
  await cluster.runs(total);
}

export const STORIES = [
  FLEET_STORIES,

  eachPlugIn((plugIn, name) =>
    story(
      `The room of an increase that fails with ${name} goes to Karpenter`,
      [PLAIN],
      async (world, way) => {
        const { cluster, provider } = await world.setUp({
          quotas: { all: [way.machines(4)] },
          karpenter: { pools: [way.pool()] },
          autoscaler: { groups: [way.group()], plugIn },
        });
        provider.runOutOfStock();
        await cluster.deploy("unlucky", 4, way.forAutoscaler);
        await cluster.until(() => assert.ok(provider.hasRefused()));
        await cluster.deploy("web", 6, way.forKarpenter);
        await cluster.endsAt(way.machines(4));
      },
    ),
  ),

  story(
    "The part of a hold that Cluster Autoscaler does not use goes to Karpenter",
    [PLAIN],
    async (world, way) => {
      const { cluster } = await world.setUp({
        quotas: { all: [way.machines(4)] },
        karpenter: { pools: [way.pool()] },
        // It asks the expander about 4 machines, and only then applies its own limit of 2.
        autoscaler: { groups: [way.group()], plugIn: "hold", maxCores: 8 },
      });
      await cluster.deploy("capped", 4, way.forAutoscaler);
      await cluster.reaches(way.machines(2));
      await cluster.deploy("web", 4, way.forKarpenter);
      await cluster.reaches(way.machines(2), KARPENTER);
      await cluster.endsAt(way.machines(4));
    },
  ),

  story(
    "Karpenter replaces drifted nodes at a full quota, one at a time",
    [PLAIN, GPUS],
    async (world, way) => {
      const { cluster } = await world.setUp({
        quotas: { all: [way.machines(3)] },
        service: { maxSurge: 1 },
        karpenter: { pools: [way.pool()] },
      });
      await cluster.deploy("web", 3, way.forKarpenter);
      await cluster.runs(3);
      await cluster.reaches(way.machines(3), await cluster.drift("default"));
      await cluster.endsAt(way.machines(3), {}, { peak: way.machines(4) });
      await cluster.runs(3);
    },
  ),

  story(
    "Cluster Autoscaler takes the room that Karpenter frees within 30 seconds",
    [PLAIN],
    async (world, way) => {
      const { cluster, cloud } = await world.setUp({
        quotas: { all: [way.machines(3)] },
        karpenter: { pools: [way.pool("default", { consolidate: true })] },
        autoscaler: { groups: [way.group()], plugIn: "hold", defaultPace: true },
      });
      await cluster.deploy("leaving", 3, way.forKarpenter);
      await cluster.runs(3);
      await cluster.deploy("waiting", 5, way.forAutoscaler);
      await cluster.deploy("leaving", 0, way.forKarpenter);
      await cluster.reaches(way.machines(3), CLUSTER_AUTOSCALER);
      assertPrompt(world, cloud.timesOf(1, CLUSTER_AUTOSCALER), cloud.timesOf(-1, KARPENTER));
      await cluster.endsAt(way.machines(3));
    },
  ),

  eachPlugIn((plugIn, name) =>
    story(
      `Cluster Autoscaler with ${name} follows a raise within 30 seconds`,
      [PLAIN],
      async (world, way) => {
        const { cluster, cloud } = await world.setUp({
          quotas: { all: [way.machines(2)] },
          autoscaler: { groups: [way.group()], plugIn, defaultPace: true },
        });
        await cluster.deploy("web", 8, way.forAutoscaler);
        await cluster.runs(2);
        await cluster.reaches(way.machines(2));
        const raised = Date.now();
        await cluster.limit("all", way.machines(5));
        await cluster.reaches(way.machines(5));
        assertPrompt(world, cloud.timesOf(1).slice(2), Array(3).fill(raised));
        await cluster.endsAt(way.machines(5));
      },
    ),
  ),

  story(
    "Karpenter takes the room that Cluster Autoscaler frees within 30 seconds",
    [PLAIN],
    async (world, way) => {
      const { cluster, cloud } = await world.setUp({
        quotas: { all: [way.machines(3)] },
        karpenter: { pools: [way.pool()] },
        autoscaler: { groups: [way.group()], plugIn: "hold", scaleDown: true },
      });
      await cluster.deploy("leaving", 3, way.forAutoscaler);
      await cluster.runs(3);
      await cluster.deploy("waiting", 5, way.forKarpenter);
      await cluster.endsAt(way.machines(3));
      await cluster.deploy("leaving", 0, way.forAutoscaler);
      await cluster.reaches(way.machines(3), KARPENTER);
      assertPrompt(world, cloud.timesOf(1, KARPENTER), cloud.timesOf(-1, CLUSTER_AUTOSCALER));
      await cluster.endsAt(way.machines(3));
    },
  ),

  COST_STORIES,

  story("Karpenter consolidates at a full quota", [SURGE], async (world) => {
    const { cluster } = await world.setUp({
      quotas: { all: [{ cpu: 16 }] },
      karpenter: { pools: [aPool("default", { consolidate: true })] },
    });
    await cluster.deploy("large", 1, { requests: { cpu: 12 }, on: KARPENTER });
    await cluster.runs(1);
    await cluster.deploy("small", 3, ONE_CPU);
    await cluster.runs(4);
    await cluster.reaches({ cpu: 16, nodes: 1 });
    await cluster.deploy("large", 0, { requests: { cpu: 12 }, on: KARPENTER });
    await cluster.endsAt({ cpu: 4, nodes: 1 }, {}, { peak: { cpu: 20, nodes: 2 } });
    await cluster.runs(3);
  }),

  eachPlugIn((plugIn, name) =>
    story(
      `Together, with ${name}, they end at the limit though the lease holder is killed`,
      [PLAIN],
      async (world, way) => {
        const { cluster, cloud, service } = await world.setUp({
          quotas: { all: [way.machines(10)] },
          service: { replicas: 2 },
          karpenter: { pools: [way.pool()] },
          // If Karpenter takes the room during a loop, the proxy refuses the increase. By default the autoscaler
          // then asks for the rest only after 5 minutes.
          autoscaler: { groups: [way.group()], plugIn, backOffMs: 10_000 },
        });
        const [holder, ...others] = service.leaseHolders();
        assert.deepEqual(others, []);
        const killed = once(cloud, "launch").then(() => holder.stop("SIGKILL"));
        await cluster.deploy("one", 8, way.forAutoscaler);
        await cluster.deploy("other", 8, way.forKarpenter);
        await cluster.until(() => assert.equal(service.leaseHolders().length, 2));
        assert.equal((await killed).signal, "SIGKILL");
        await cluster.endsAt(way.machines(10));
        await cluster.runs(10);
      },
    ),
  ),

  story("Together, without Quorate, they overshoot", [PLAIN, GPUS], (world, way) =>
    contend(world, way, { first: CLUSTER_AUTOSCALER, service: false, total: 16 }),
  ),

  eachPlugIn((plugIn, name) =>
    story(`Together, with ${name}, they end at the limit`, EVERY_WAY, (world, way) =>
      contend(world, way, { first: CLUSTER_AUTOSCALER, plugIn }),
    ),
  ),

  story("The other way round, with Karpenter first, they end at the limit", EVERY_WAY, (world, way) =>
    contend(world, way, { first: KARPENTER, plugIn: "hold" }),
  ),

  story(
    "Cluster Autoscaler on Cluster API fills the limit, and is not charged twice",
    [PLAIN, GPUS],
    async (world, way) => {
      const { cluster } = await world.setUp({
        quotas: { all: [way.machines(10)] },
        service: { flags: ["--watch-members"] },
        autoscaler: { provider: "clusterapi", groups: [way.group()], plugIn: "hold" },
      });
      // If both the expander and the webhook charged for these, they would not fit.
      await cluster.deploy("web", 6, way.forAutoscaler);
      await cluster.reaches(way.machines(6));
      await cluster.deploy("web", 12, way.forAutoscaler);
      await cluster.endsAt(way.machines(10));
      await cluster.runs(10);
    },
  ),

  story(
    "A raise reaches Karpenter within 30 seconds, and those who wait are told",
    EVERY_WAY,
    async (world, way) => {
      const { cluster, cloud, service } = await world.setUp({
        quotas: { all: [way.machines(2)] },
        karpenter: { pools: [way.pool()] },
      });
      await cluster.deploy("web", 5, way.forKarpenter);
      await cluster.endsAt(way.machines(2));
      await cluster.runs(2);
      assert.equal(cluster.podsIn("Pending").length, 3);
      await cluster.until(async () => {
        for (const { metadata } of cluster.podsIn("Pending"))
          assert.match(
            await cluster.events("karpenter", "Pod", metadata.name),
            /^FailedScheduling: .*limits.*default/m,
          );
        assert.match(await cluster.events("quorate", "CapacityQuota", "all"), /allows/);
        assert.match(await cluster.events("quorate", "NodePool", "default"), /"all"/);
      });
      assert.match((await service.why(cluster)).denials.join("\n"), /karpenter.*default.*all/);

      const raised = Date.now();
      await cluster.limit("all", way.machines(5));
      await cluster.runs(5);
      await cluster.reaches(way.machines(5));
      assertPrompt(world, cloud.timesOf(1).slice(2), Array(3).fill(raised));
    },
  ),

  story(
    "With --max-surge 0 a full quota blocks drift, and says which flag would help",
    [PLAIN],
    async (world, way) => {
      const { cluster, cloud, service } = await world.setUp({
        quotas: { all: [way.machines(2)] },
        karpenter: { pools: [way.pool()] },
      });
      await cluster.deploy("web", 2, way.forKarpenter);
      await cluster.runs(2);
      const patched = await cluster.drift("default");
      await cluster.until(async () =>
        assert.match(await cluster.events("quorate", "NodePool", "default"), /--max-surge/),
      );
      assert.match(JSON.stringify(await service.why(cluster)), /--max-surge/);
      await cluster.endsAt(way.machines(2));
      assert.deepEqual(cloud.machines(patched), []);
    },
  ),

  story("Published limits outlast the service, until quorate unpublish", [PLAIN], async (world, way) => {
    const { cluster, service } = await world.setUp({
      quotas: { all: [way.machines(2)] },
      karpenter: { pools: [way.pool()] },
    });
    await cluster.deploy("web", 4, way.forKarpenter);
    await cluster.runs(2);
    await service.stop();
    await service.removeWebhooks();
    await cluster.endsAt(way.machines(2));
    const { code, stderr } = await quorate(["unpublish", "--kubeconfig", cluster.kube.kubeconfig]);
    assert.equal(code, 0, stderr);
    await cluster.runs(4);
  }),

  story(
    "Of three balanced zones, the one with a quota is filled and not passed",
    [PLAIN, GPUS],
    async (world, way) => {
      const limited = { [ZONE]: ZONES[0] };
      const { cluster } = await world.setUp({
        quotas: { zone: [way.machines(2), limited] },
        autoscaler: { groups: ZONES.map((zone) => way.group(zone, { zone })), plugIn: "hold", balance: true },
      });
      await cluster.deploy("web", 12, way.forAutoscaler);
      await cluster.runs(12);
      await cluster.endsAt(way.machines(2), limited);
      await cluster.reaches(way.machines(12));
    },
  ),

  story("Karpenter falls back to a pool of less weight", EVERY_WAY, async (world, way) => {
    const [first, second] = [{ [POOL]: "first" }, { [POOL]: "second" }];
    const { cluster } = await world.setUp({
      quotas: { first: [way.machines(2), first] },
      karpenter: { pools: [way.pool("first", { weight: 100 }), way.pool("second", { weight: 1 })] },
    });
    await cluster.deploy("web", 6, way.forKarpenter);
    await cluster.runs(6);
    await cluster.endsAt(way.machines(2), first);
    await cluster.reaches(way.machines(4), second);
  }),

  story("Two pools that share a CPU quota end within one smallest machine of it", [PLAIN], async (world) => {
    const { cluster } = await world.setUp({
      quotas: { all: [{ cpu: 45 }] },
      karpenter: { pools: [aPool("one"), aPool("other")] },
    });
    for (const pool of ["one", "other"]) await cluster.deploy(pool, 40, { ...ONE_CPU, on: { [POOL]: pool } });
    await cluster.endsAt({ cpu: 44 });
  }),

  story("Published limits make no node drift", [PLAIN], async (world, way) => {
    const { cluster, cloud } = await world.setUp({
      quotas: { all: [way.machines(2)] },
      karpenter: { pools: [way.pool()] },
    });
    await cluster.deploy("web", 2, way.forKarpenter);
    await cluster.runs(2);
    // With this room, a drifted node would be replaced.
    await cluster.limit("all", way.machines(4));
    await cluster.until(async () =>
      assert.equal(Number((await cluster.pool("default")).spec.limits.nodes), 4),
    );
    await cluster.endsAt(way.machines(2));
    assert.deepEqual(cloud.timesOf(-1), []);
  }),

  story("A burst of small pods gets all 40 CPUs from Karpenter", [PLAIN, SURGE], async (world) => {
    const { cluster } = await world.setUp({
      quotas: { all: [{ cpu: 40 }] },
      karpenter: { pools: [aPool("default")] },
    });
    await cluster.deploy("web", 60, ONE_CPU);
    await cluster.endsAt({ cpu: 40 });
  }),

  story("Karpenter stops at the limit with one pod to a node", EVERY_WAY, async (world, way) => {
    const { cluster } = await world.setUp({
      quotas: { all: [way.machines(10)] },
      karpenter: { pools: [way.pool()] },
    });
    await cluster.deploy("web", 25, way.forKarpenter);
    await cluster.endsAt(way.machines(10));
    await cluster.runs(10);
  }),

  [
    ...eachPlugIn((plugIn, name) => [[plugIn, name, EVERY_WAY]]),
    // The autoscaler does not count GPUs, so this expander cannot hold a limit on them.
    ["allow-partial", "--allow-partial", [PLAIN]],
  ].flatMap(([plugIn, name, variants]) =>
    story(`Cluster Autoscaler with ${name} stops at the limit`, variants, async (world, way) => {
      const { cluster } = await world.setUp({
        quotas: { all: [way.machines(10)] },
        autoscaler: { groups: [way.group()], plugIn },
      });
      await cluster.deploy("web", 12, way.forAutoscaler);
      await cluster.endsAt(way.machines(10));
      await cluster.runs(10);
    }),
  ),
].flat();
