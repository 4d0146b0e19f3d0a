// What a Redis server's INFO says of its fitness to keep the ledger.
import type { Problem } from "../../model/problem.js";

const OLDEST_VERSION = 7;

/** Empty if INFO's text lacks it. */
export function infoField(info: string, name: string): string {
  return new RegExp(`^${name}:(.*?)\r?$`, "m").exec(info)?.[1] ?? "";
}

/** Refuses a server that cannot store the ledger. */
export function requireSuitable(info: string): void {
  const version = infoField(info, "redis_version");
  if (Number.parseInt(version) < OLDEST_VERSION)
    throw new Error(`Redis is version ${version}; use ${OLDEST_VERSION} or later, or Valkey`);
  if ((infoField(info, "redis_mode") || infoField(info, "server_mode")) === "sentinel")
    throw new Error("--redis names a Sentinel; write redis+sentinel://HOST:PORT/PRIMARY");
}

/** The settings under which it may lose the ledger. */
export function risksIn(info: string): Problem[] {
  const risks: Problem[] = [];
  const add = (reason: string, message: string) => risks.push({ reason, message });
  const policy = infoField(info, "maxmemory_policy");
  if (info === "")
    add("SettingsUnknown", "Redis does not allow INFO, so its version and settings are not checked");
  if (policy.startsWith("allkeys-"))
    add("Eviction", `Redis may evict the ledger under maxmemory-policy ${policy}; set it to noeviction`);
  if (infoField(info, "aof_enabled") === "0")
    add(
      "NoPersistence",
      "Redis keeps no append-only file, so the ledger is lost if it and all replicas restart together",
    );
  return risks;
}
