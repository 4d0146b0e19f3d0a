import { hash } from "node:crypto";
import { readFileSync } from "node:fs";

// The path goes up and down again so that it also works from the bundle, in dist/src/cli/chunks.
const textOf = (name: string) =>
  readFileSync(new URL(`../../ledger/redis/${name}.lua`, import.meta.url), "utf8");

function script(name: string): { readonly text: string; readonly sha: string } {
  const text = textOf(name).replace("\n", () => `\n${textOf("prelude")}`);
  return { text, sha: hash("sha1", text) };
}

export const SCRIPTS = {
  append: script("append"),
  read: script("read"),
  report: script("report"),
  restore: script("restore"),
  trim: script("trim"),
};

export type ScriptName = keyof typeof SCRIPTS;

/** The names of one ledger in Redis. */
export class Keyspace {
  readonly records: string;
  readonly recovery: string;
  readonly notes: string;
  readonly channel: string;
  /** What every script is given. */
  readonly keys: readonly string[];

  constructor(prefix: string, database: number) {
    // The braces are a hash tag, which keeps the keys on one shard.
    const key = (name: string) => `{${prefix}}:${name}`;
    this.records = key("records");
    this.recovery = key("recovery");
    this.notes = key("notes");
    // Unlike keys, channels are shared by all databases.
    this.channel = key(`news:${database}`);
    this.keys = [this.records, key("commits"), key("turns"), this.recovery, key("staging")];
  }
}
