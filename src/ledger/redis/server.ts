import type { Log } from "../../runtime/logging.js";

const OLDEST_VERSION = 7;

/** Empty if INFO's text lacks it. */
export function infoField(info: string, name: string): string {
  return new RegExp(`^${name}:(.*?)\r?$`, "m").exec(info)?.[1] ?? "";
}

/** Refuses a server that cannot store the ledger, and warns of one that may lose it. `info` is INFO's text. */
export function inspectServer(info: string, log: Log): void {
  const value = (name: string) => infoField(info, name);

  if (info === "") log.warn({}, "Redis does not allow INFO, so its version and settings are not checked");
  const version = value("redis_version");
  if (Number.parseInt(version) < OLDEST_VERSION) {
    throw new Error(`Redis is version ${version}; use ${OLDEST_VERSION} or later, or Valkey`);
  }
  const mode = value("redis_mode") || value("server_mode");
  if (mode === "sentinel") {
    throw new Error("--redis names a Sentinel; write redis+sentinel://HOST:PORT/PRIMARY");
  }
  const policy = value("maxmemory_policy");
  if (policy.startsWith("allkeys-")) {
    log.warn({}, `Redis may evict the ledger under maxmemory-policy ${policy}; set it to noeviction`);
  }
  if (value("aof_enabled") === "0") {
    log.warn(
      {},
      "Redis keeps no append-only file, so the ledger is lost if it and all replicas restart together",
    );
  }
}
