// Loads the records on standard input into an empty state, with their indexes, and prints the bytes that this takes. It is
// a process of its own, so that nothing else changes the heap meanwhile.
import { json } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { firstCursor } from "../../src/ledger/cursor.js";
import { stateOf } from "../../src/ledger/snapshot.js";
import { SCHEMA } from "../../src/server/ledger.js";

/** Shapes are held by weak references, which let go only after a turn, and are then forgotten after another. */
async function ownHeap() {
  for (let turn = 0; turn < 3; turn++) {
    await setTimeout(10);
    globalThis.gc();
  }
  return process.memoryUsage().heapUsed;
}

const held = { records: await json(process.stdin) };
held.state = stateOf(SCHEMA, { head: firstCursor(), time: 0, records: held.records });
// The difference is taken as the state is dropped, which leaves out the code and the caches that loading it filled.
const loaded = await ownHeap();
delete held.state;
console.log(loaded - (await ownHeap()));
