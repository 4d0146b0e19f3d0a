// The heap of a replica, and how much of it is for records that must be kept.
import assert from "node:assert/strict";
import { readFileSync, rmSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { firstCursor } from "../../src/ledger/cursor.js";
import { isRecordField, parseField } from "../../src/ledger/redis/format.js";
import { stateOf } from "../../src/ledger/snapshot.js";
import { SCHEMA } from "../../src/server/ledger.js";
import { eventually } from "../../test/support/eventually.js";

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

/** Loads just those records from Redis into an empty state, with their indexes, and gives the bytes that this takes. */
export async function weighKept(redis) {
  const pairs = await redis.call("HGETALL", "{quorate}:records");
  const records = pairs
    .flatMap((field, at) =>
      at % 2 === 0 && isRecordField(field) ? { ...parseField(field), value: pairs[at + 1] } : [],
    )
    .filter(({ kind }) => KEPT_KINDS.includes(kind));

  // The difference is taken as the state is dropped, which leaves out the code and the caches that loading it filled.
  const held = { state: stateOf(SCHEMA, { head: firstCursor(), time: 0, records }) };
  const loaded = await ownHeap();
  delete held.state;
  return { bytes: loaded - (await ownHeap()), count: records.length };
}

/** Shapes are held by weak references, which let go only after a turn, and are then forgotten after another. */
async function ownHeap() {
  for (let turn = 0; turn < 3; turn++) {
    await setTimeout(10);
    globalThis.gc();
  }
  return process.memoryUsage().heapUsed;
}
