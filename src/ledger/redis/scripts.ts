import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import type { Redis } from "ioredis";
import { messageOf } from "../../model/refusal.js";
import { FORMAT } from "../compatibility.js";

// The path goes up and down again so that it also works from the bundle, in dist/src/cli/chunks.
const textOf = (name: string) =>
  readFileSync(new URL(`../../ledger/redis/${name}.lua`, import.meta.url), "utf8");

function script(name: string): { readonly text: string; readonly sha: string } {
  const text = textOf(name).replace("\n", () => `\n${textOf("prelude")}`);
  return { text, sha: hash("sha1", text) };
}

const SCRIPTS = {
  append: script("append"),
  read: script("read"),
  report: script("report"),
  restore: script("restore"),
};

/** The names of one ledger in Redis, and the scripts that work on them. */
export class Keyspace {
  readonly records: string;
  readonly notes: string;
  readonly channel: string;
  readonly #keys: readonly string[];

  constructor(prefix: string, database: number) {
    // The braces are a hash tag, which keeps the keys on one shard.
    const key = (name: string) => `{${prefix}}:${name}`;
    this.records = key("records");
    this.notes = key("notes");
    // Unlike keys, channels are shared by all databases.
    this.channel = key(`news:${database}`);
    this.#keys = [this.records, ...["commits", "turns", "recovery", "staging"].map(key)];
  }

  async run(
    redis: Redis,
    name: keyof typeof SCRIPTS,
    request: object,
    more: readonly string[] = [],
  ): Promise<unknown> {
    const { text, sha } = SCRIPTS[name];
    const all = [
      this.#keys.length,
      ...this.#keys,
      JSON.stringify({ ...request, format: String(FORMAT) }),
      ...more,
    ];
    try {
      return await redis.call("EVALSHA", [sha, ...all]);
    } catch (error) {
      if (!messageOf(error).startsWith("NOSCRIPT")) throw error;
      return await redis.call("EVAL", [text, ...all]);
    }
  }
}
