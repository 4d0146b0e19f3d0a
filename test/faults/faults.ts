// What can go wrong. `inject` makes it happen, undoes it, and says whether it took effect.
//
// `weight` is how often it comes. `meanwhile(...kinds)` waits for a grant from the other replicas and then
// lets one more fault happen, of those kinds. That grant shows that a replica which is left alone has every
// acknowledged commit, so the design promises no loss whatever Redis forgets next.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { eventually } from "../support/eventually.js";
import { STALE_WITHIN_MS } from "./checks/blindness.js";
import { loseAllAndRestore } from "./disaster.js";
import { CLUSTERS, QUOTAS } from "./fleet.js";
import { limitJustPassed, padHistory, withMaxMemory } from "./full-redis.js";
import { now, Stall } from "./history.js";
import { nextGrant, nextVerdict } from "./progress.js";

/** Longer than a replica tries to learn what became of an append, so that its callers go elsewhere. */
const PAST_PATIENCE_MS = 1300;

const CUTS = ["cut before append", "cut after append", "late append"];
const OF_REDIS = ["restart Redis", "fail over", "crash primary", "flush Redis"];
const ANY = [...CUTS, ...OF_REDIS, "pause replica"];

/** How long callers go on asking a cluster that must be STALE by then. */
const PAST_STALE_MS = 4000;

const leaseHolder = (replicas) => replicas.find((replica) => replica.holdsLease());

async function untilReplaced(holder, { replicas }, history) {
  const isReplaced = () => replicas.some((other) => other !== holder && other.holdsLease());
  // Without a message, a failing assert.ok searches the source for one, which under tsx can block for minutes.
  await eventually(() => assert.ok(isReplaced(), "not replaced"), history.timeoutMs).catch(() => {
    throw new Stall("another replica to take the lease");
  });
}

async function whileCut(path, chance, meanwhile) {
  if (chance.oneIn(2)) path.pause();
  else path.refuse();
  await meanwhile().finally(path.cut);
}

export const FAULTS = {
  "cut before append": {
    weight: 16,
    async inject({ replica }) {
      const connection = await replica.path.catchAppend("before");
      connection?.cut();
      return connection !== undefined;
    },
  },

  "cut after append": {
    weight: 16,
    async inject({ replica }) {
      const connection = await replica.path.catchAppend("after");
      connection?.cut();
      return connection !== undefined;
    },
  },

  "late append": {
    weight: 10,
    async inject({ replica, chance }) {
      const connection = await replica.path.catchAppend("before");
      if (!connection) return false;
      connection.cutReplica();
      await sleep(chance.between(0, 200));
      connection.deliver();
      return true;
    },
  },

  "isolate after append": {
    weight: 8,
    async inject({ replica, chance, meanwhile }) {
      if (!(await replica.path.catchAppend("after"))) return false;
      replica.path.sever({ silently: chance.oneIn(2) });
      await Promise.all([sleep(PAST_PATIENCE_MS), meanwhile(...ANY)]);
      replica.path.restore();
      return true;
    },
  },

  "kill after append": {
    weight: 5,
    async inject({ replica, meanwhile }) {
      if (!(await replica.path.catchAppend("after"))) return false;
      const killed = await replica.kill();
      await meanwhile(...ANY);
      await replica.start();
      return killed;
    },
  },

  "kill replica": {
    weight: 6,
    async inject({ replica, chance, meanwhile }) {
      const killed = await replica.kill();
      if (chance.oneIn(2)) await meanwhile(...ANY);
      await replica.start();
      return killed;
    },
  },

  "kill all replicas": {
    weight: 1,
    async inject({ deployment: { replicas } }) {
      const killed = await Promise.all(replicas.map((replica) => replica.kill()));
      await Promise.all(replicas.map((replica) => replica.start()));
      return killed.every(Boolean);
    },
  },

  "pause replica": {
    weight: 14,
    inject: ({ replica, chance, meanwhile }) =>
      replica.pause(() =>
        Promise.all([sleep(chance.between(50, 900)), chance.oneIn(2) && meanwhile(...ANY)]),
      ),
  },

  "pause past lease": {
    weight: 1,
    victim: leaseHolder,
    inject: ({ deployment, replica, history, meanwhile }) =>
      replica.pause(async () => {
        await meanwhile(...CUTS);
        await untilReplaced(replica, deployment, history);
      }),
  },

  "cut off API server": {
    weight: 6,
    source: "kubernetes",
    victim: leaseHolder,
    async inject({ deployment: { clusters }, replica, chance, meanwhile }) {
      await whileCut(clusters.pathOf(replica, chance.pick(CLUSTERS)), chance, () =>
        Promise.all([sleep(chance.between(200, 2000)), meanwhile(...CUTS)]),
      );
      return true;
    },
  },

  "cut off hub until handover": {
    weight: 1,
    source: "kubernetes",
    victim: leaseHolder,
    async inject({ deployment, replica, history, chance }) {
      await whileCut(deployment.clusters.pathOf(replica, "local"), chance, async () => {
        await untilReplaced(replica, deployment, history);
        // The first verdict may be on an edit that was read before the cut.
        await nextVerdict(history, QUOTAS[0]);
        await nextVerdict(history, QUOTAS[0]);
      });
      return true;
    },
  },

  "stop etcd": {
    weight: 4,
    source: "kubernetes",
    async inject({ deployment: { clusters }, chance, meanwhile }) {
      await clusters.withoutEtcd(chance.pick(CLUSTERS), () =>
        Promise.all([sleep(chance.between(200, 2000)), meanwhile(...CUTS)]),
      );
      return true;
    },
  },

  "stop etcd until stale": {
    weight: 1,
    source: "kubernetes",
    async inject({ deployment: { clusters }, history, chance }) {
      const cluster = chance.pick(CLUSTERS);
      await clusters.withoutEtcd(cluster, async () => {
        const began = now();
        await sleep(STALE_WITHIN_MS + PAST_STALE_MS);
        history.record("dark", { cluster, began });
      });
      return true;
    },
  },

  "restart Redis": {
    weight: 4,
    async inject({ deployment, chance }) {
      const primary = await deployment.primary();
      const { signal } = await primary.kill();
      await sleep(chance.between(0, 400));
      await primary.start();
      await deployment.redis.settled?.();
      return signal === "SIGKILL";
    },
  },

  "fail over": {
    weight: 3,
    topology: "sentinel",
    inject: async ({ deployment: { redis } }) => (await redis.primary()) !== (await redis.failOver()),
  },

  "crash primary": {
    weight: 3,
    topology: "sentinel",
    inject: async ({ deployment: { redis } }) =>
      (await redis.primary()) !== (await redis.failOver({ crash: true })),
  },

  "flush Redis": {
    weight: 4,
    losesHistory: true,
    async inject({ deployment }) {
      const primary = await deployment.primary();
      const keys = await primary.call("DBSIZE");
      await primary.call("FLUSHALL");
      return keys > 0;
    },
  },

  "fill Redis with history": {
    weight: 3,
    losesHistory: true,
    async inject({ deployment, history, administrator }) {
      await history.within("a longer history", padHistory(administrator));
      const primary = await deployment.primary();
      return withMaxMemory(primary, await limitJustPassed(primary), () => nextGrant(history));
    },
  },

  "fill Redis for good": {
    weight: 2,
    losesHistory: true,
    async inject({ deployment, history }) {
      const isRefusal = ({ type, message }) => type === "failed" && /\bOOM\b/.test(message);
      const refusal = () => history.next("a write to be refused for lack of memory", isRefusal);
      await withMaxMemory(await deployment.primary(), 1, refusal);
      return true;
    },
  },

  "lose all and restore": { weight: 2, losesHistory: true, inject: loseAllAndRestore },
};

export function kindsFor({ topology, source }) {
  const fits = (fault) => (fault.topology ?? topology) === topology && (fault.source ?? source) === source;
  return Object.keys(FAULTS).filter((kind) => fits(FAULTS[kind]));
}
