// Three replicas, their Redis, and the clusters that they read.
import { startRedis, startSentinels } from "../support/redis.js";
import { Replica } from "./replica.js";
import { openApiServers } from "./sources/api-servers.js";
import { openManifests } from "./sources/manifests.js";

export const TOPOLOGIES = ["sentinel", "single"];
export const SOURCES = { manifests: openManifests, kubernetes: openApiServers };

const REPLICAS = ["a", "b", "c"];

// What Redis has written outlives kill -9 without a sync, whereas a sync in the background can delay a write.
const DURABLE = { appendOnly: true, args: ["--appendfsync", "no"] };
/** A replica that misses a recovery may lose commits by design, so this leaves room for a busy machine. */
const RECOVERY = "2s";

/** Starts Redis and the clusters. The replicas are left for the caller to start. */
export async function deploy({ topology, source, main, history }) {
  const hasSentinel = topology === "sentinel";
  const redis = await (hasSentinel ? startSentinels(DURABLE) : startRedis(DURABLE));
  const clusters = await SOURCES[source](REPLICAS);
  const copies = hasSentinel ? ["--redis-min-replicas", "1"] : [];
  const argsFor = (name) => [...clusters.flagsFor(name), "--redis-recovery", RECOVERY, ...copies];
  const replicas = await Promise.all(
    REPLICAS.map((name) => Replica.behindProxy(redis, { name, args: argsFor(name), main, history })),
  );
  let isInReach = true;

  return {
    replicas,
    redis,
    clusters,
    primary: async () => (hasSentinel ? redis.primary() : redis),

    /** The replicas that clients may call. A dead one's port may be anybody's by now. A paused one's is not. */
    inReach: () => replicas.filter((replica) => isInReach && replica.service),

    async outOfReach(meanwhile) {
      isInReach = false;
      await meanwhile().finally(() => (isInReach = true));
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
      await Promise.all([redis.stop(), clusters.stop()]);
    },
  };
}
