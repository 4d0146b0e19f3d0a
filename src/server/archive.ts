import { ALL_STREAMS, Archive } from "../archive/archive.js";
import { MemoryStreams } from "../archive/memory-streams.js";
import { MIB } from "../model/limits.js";
import type { Parts } from "../runtime/parts.js";
import type { Settings } from "./settings.js";

export interface OpenArchive {
  readonly archive: Archive;
  /** Gives some of its memory up to a Redis that is full. False if it has none left. */
  readonly makeRoom?: () => Promise<boolean>;
}

/** It connects only when it is first used, so the start does not wait for it. */
export async function openArchive(settings: Settings, parts: Parts): Promise<OpenArchive> {
  const { redis, redisPrefix: prefix, archiveSize: mostBytes = 64 * MIB } = settings;
  if (redis === undefined) return { archive: new Archive(new MemoryStreams(mostBytes)) };
  const { parseRedisUrl } = await import("../ledger/redis/address.js");
  const { RedisStreams } = await import("../archive/redis/streams.js");
  const streams = new RedisStreams({
    address: parseRedisUrl(redis),
    prefix,
    mostBytes,
    streams: ALL_STREAMS,
  });
  parts.add(() => streams.close());
  return { archive: new Archive(streams), makeRoom: () => streams.makeRoom() };
}
