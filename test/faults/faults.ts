// What can go wrong. `inject` makes it happen, undoes it, and says whether it took effect.
//
// `weight` is how often it comes. `meanwhile(...kinds)` waits for a grant from the other replicas and then
// lets one more fault happen, of those kinds. That grant shows that a replica which is left alone has every
// acknowledged commit, so the design promises no loss whatever Redis forgets next.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { eventually } from "../support/eventually.js";
import { Stall } from "./history.js";

/** Longer than a replica tries to learn what became of an append, so that its callers go elsewhere. */
const PAST_PATIENCE_MS = 1300;

const CUTS = ["cut before append", "cut after append", "late append"];
const OF_REDIS = ["restart Redis", "fail over", "crash primary", "flush Redis"];
const ANY = [...CUTS, ...OF_REDIS, "pause replica"];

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
    victim: (replicas) => replicas.find((replica) => replica.holdsLease()),
    inject({ deployment: { replicas }, replica, history, meanwhile }) {
      const isReplaced = () => replicas.some((other) => other !== replica && other.holdsLease());
      const handOver = () => eventually(() => assert.ok(isReplaced()), history.timeoutMs);
      return replica.pause(async () => {
        await meanwhile(...CUTS);
        await handOver().catch(() => Promise.reject(new Stall("another replica to take the lease")));
      });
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
};

export function kindsFor(topology) {
  return Object.keys(FAULTS).filter((kind) => (FAULTS[kind].topology ?? topology) === topology);
}
