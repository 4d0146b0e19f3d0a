// Three replicas, their Redis and their manifests.
import { mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startRedis, startSentinels } from "../support/redis.js";
import { Replica } from "./replica.js";

export const TOPOLOGIES = ["sentinel", "single"];

// What Redis has written outlives kill -9 without a sync, whereas a sync in the background can delay a write.
const DURABLE = { appendOnly: true, args: ["--appendfsync", "no"] };
/** A replica that misses a recovery may lose commits by design, so this leaves room for a busy machine. */
const RECOVERY = "2s";

/** Starts Redis. The replicas are left for the caller to start. */
export async function deploy({ topology, main, history }) {
  const hasSentinel = topology === "sentinel";
  const redis = await (hasSentinel ? startSentinels(DURABLE) : startRedis(DURABLE));
  const folder = mkdtempSync(join(tmpdir(), "quorate-manifests-"));
  const copies = hasSentinel ? ["--redis-min-replicas", "1"] : [];
  const args = ["--manifests", folder, "--redis-recovery", RECOVERY, ...copies];
  const replicas = await Promise.all(
    ["a", "b", "c"].map((name) => Replica.behindProxy(redis, { name, args, main, history })),
  );

  return {
    replicas,
    redis,
    primary: async () => (hasSentinel ? redis.primary() : redis),

    manifests: {
      write(object) {
        writeFileSync(join(folder, ".draft"), JSON.stringify(object));
        renameSync(join(folder, ".draft"), join(folder, `${object.metadata.name}.json`));
      },
      remove: (name) => rmSync(join(folder, `${name}.json`)),
    },

    /** By file name. */
    logs: () =>
      Object.fromEntries([
        ...replicas.map((replica) => [`replica-${replica.name}.log`, replica.log()]),
        ...(redis.servers ?? [redis]).map((server) => [`redis-${server.port}.log`, server.output()]),
        ...(redis.sentinels ?? []).map((server) => [`sentinel-${server.port}.log`, server.output()]),
      ]),

    async stop() {
      await Promise.all(replicas.map((replica) => replica.stop()));
      await redis.stop();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
