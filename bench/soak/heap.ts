// The heap of a replica, and how much of it is for records that must be kept.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readFileSync, rmSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { isRecordField, parseField } from "../../src/ledger/redis/format.js";
import { eventually } from "../../test/support/eventually.js";

const WEIGH = fileURLToPath(new URL("weigh.ts", import.meta.url));

/** Kept for an hour or a day after their end. Any other kind of record that piles up counts as a leak. */
const KEPT_KINDS = ["reservation", "departed", "denial"];

export function heapOf({ pid, heapFile }) {
  rmSync(heapFile, { force: true });
  process.kill(pid, "SIGUSR2");
  return eventually(() => {
    const text = readFileSync(heapFile, "utf8");
    assert.match(text, /\n$/);
    return Number(text);
  }, 60_000);
}

/** How many of those records Redis has, and the bytes that they take in a replica. */
export async function weighKept(redis) {
  const pairs = await redis.call("HGETALL", "{quorate}:records");
  const records = pairs
    .flatMap((field, at) =>
      at % 2 === 0 && isRecordField(field) ? { ...parseField(field), value: pairs[at + 1] } : [],
    )
    .filter(({ kind }) => KEPT_KINDS.includes(kind));

  const weighing = promisify(execFile)(process.execPath, ["--expose-gc", "--import", "tsx", WEIGH]);
  weighing.child.stdin.end(JSON.stringify(records));
  return { bytes: Number((await weighing).stdout), count: records.length };
}
