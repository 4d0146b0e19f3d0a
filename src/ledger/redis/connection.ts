// A commit is safe only on the server that it was made for, so each script is told which server it is meant to run
// on. It cannot find that out for itself, because managed services forbid INFO in scripts.
import { hash, randomUUID } from "node:crypto";
import type { Redis } from "ioredis";
import { messageOf } from "../../model/refusal.js";
import { FORMAT } from "../compatibility.js";
import { SCRIPTS, type Keyspace, type ScriptName } from "./scripts.js";
import { infoField } from "./server.js";

/** Starts the id of a server that does not give its replication id. */
const MARK = "mark-";

/** One connection to Redis, which knows whether the server at its end is still the same. */
export class Connection {
  /** It changes whenever Redis may have lost writes: at a restart, and at a failover. */
  #server: string | undefined;
  #mayAskInfo = true;

  constructor(
    readonly redis: Redis,
    readonly keyspace: Keyspace,
  ) {}

  /** Empty if INFO is forbidden, or has been renamed. */
  async info(section = "default"): Promise<string> {
    try {
      return this.#mayAskInfo ? await this.redis.info(section) : "";
    } catch (error) {
      if (!/^NOPERM|unknown command/.test(messageOf(error))) throw error;
      this.#mayAskInfo = false;
      return "";
    }
  }

  /** Finds out afresh which server this is. A mark comes first, so that replicas agree though only some may use INFO. */
  async identify(): Promise<string> {
    const [mark, replicationId] = await Promise.all([this.#agreedMark(), this.#replicationId()]);
    return (this.#server = mark ?? (replicationId || (await this.#newMark())));
  }

  async run(name: ScriptName, request: object, more: readonly string[] = []): Promise<unknown> {
    const { text, sha } = SCRIPTS[name];
    try {
      return await this.#send("EVALSHA", sha, request, more);
    } catch (error) {
      if (!isMissingScript(error)) throw error;
      return await this.#send("EVAL", text, request, more);
    }
  }

  /** Behind a proxy a connection outlives a failover, so a reply counts only if the server is the same afterwards. */
  async #send(command: string, script: string, request: object, more: readonly string[]): Promise<unknown> {
    const { redis, keyspace } = this;
    const server = this.#server ?? (await this.identify());
    const json = JSON.stringify({ ...request, format: String(FORMAT), server });
    // Both go out in one packet, so the check costs no round trip.
    redis.stream.cork();
    const answers = Promise.all([
      redis.call(command, [script, keyspace.keys.length, ...keyspace.keys, json, ...more]),
      this.#isStill(server),
    ]);
    redis.stream.uncork();
    try {
      const [reply, isSame] = await answers;
      if (!isSame) throw new Error("it has restarted or failed over");
      return reply;
    } catch (error) {
      this.#server = undefined;
      throw error;
    }
  }

  async #isStill(server: string): Promise<boolean> {
    if (!server.startsWith(MARK)) return server === (await this.#replicationId());
    try {
      await this.redis.evalsha(hash("sha1", scriptOf(server)), 1, this.keyspace.records);
      return true;
    } catch (error) {
      if (isMissingScript(error)) return false;
      throw error;
    }
  }

  async #replicationId(): Promise<string> {
    return infoField(await this.info("replication"), "master_replid");
  }

  /** The mark that the ledger or its recovery names, if this server has it. */
  async #agreedMark(): Promise<string | undefined> {
    const { records, recovery } = this.keyspace;
    // The recovery comes first, since its end moves the id from there to the records.
    for (const id of await Promise.all([recovery, records].map((key) => this.redis.hget(key, "#server")))) {
      if (id?.startsWith(MARK) && (await this.#isStill(id))) return id;
    }
    return undefined;
  }

  /**
   * Redis neither saves nor replicates its cache of scripts. So a random script is left there as a mark, and the
   * server is the same for as long as it has that script.
   */
  async #newMark(): Promise<string> {
    const id = MARK + randomUUID();
    await this.redis.eval(scriptOf(id), 1, this.keyspace.records);
    return id;
  }
}

function scriptOf(mark: string): string {
  return `#!lua flags=no-writes\nreturn "${mark}"`;
}

function isMissingScript(error: unknown): boolean {
  return messageOf(error).startsWith("NOSCRIPT");
}
