import assert from "node:assert/strict";
import { Ledger } from "../../src/ledger/ledger.js";
import { MemoryStore } from "../../src/ledger/memory-store.js";
import { recompute, recomputed, RECORDS_IN_A_COMMIT } from "../../src/ledger/recompute.js";
import { fields } from "../../src/model/codec.js";
import { QUIET } from "../support/cluster.js";

const items = { kind: "item", codec: fields({}), key: ({ number }) => [number] };
const schema = { tables: [items, recomputed], indexes: [], tallies: [], derivations: [] };

/** It is not safe to repeat, on purpose: `times` shows how often each record was visited. */
const counting = (version) => ({
  name: "counting",
  version,
  table: items,
  recompute: (draft, item) => draft.put(items, { ...item, times: item.times + 1 }),
});
const timesIn = ({ state }) => [...new Set(state.list(items, []).map(({ times }) => times))];

async function aLedger(count = 2.5 * RECORDS_IN_A_COMMIT) {
  const ledger = await Ledger.open(new MemoryStore(), schema, QUIET);
  await ledger.submit((draft) => {
    for (let number = 0; number < count; number++) draft.put(items, { number, times: 0 });
  }, "test");
  return ledger;
}

describe("a recomputation", () => {
  it("visits each record once, in small commits that follow an earlier cursor", async () => {
    const ledger = await aLedger();
    const { cursor } = ledger.state;
    await recompute(ledger, [counting(1)], QUIET);

    const commits = await ledger.commitsAfter(cursor);
    assert.deepEqual(timesIn(ledger), [1]);
    assert.deepEqual(
      commits.map(({ changes }) => changes.filter(({ table }) => table === items).length),
      [RECORDS_IN_A_COMMIT, RECORDS_IN_A_COMMIT, RECORDS_IN_A_COMMIT / 2],
    );
  });

  it("ends when the records fill their last commit exactly", async () => {
    const ledger = await aLedger(RECORDS_IN_A_COMMIT);
    await recompute(ledger, [counting(1)], QUIET);
    assert.deepEqual(timesIn(ledger), [1]);
  });

  it("runs once for each version", async () => {
    const ledger = await aLedger();
    for (const version of [1, 1, 2, 2]) await recompute(ledger, [counting(version)], QUIET);
    assert.deepEqual(timesIn(ledger), [2]);
  });

  for (const [what, version, times] of [
    ["goes on where the last lease holder stopped", 1, [1]],
    ["starts over if the next lease holder has another version", 2, [2, 1]],
  ]) {
    it(what, async () => {
      const ledger = await aLedger();
      const submit = (...all) => ledger.submit(...all).then(() => assert.fail("the lease is lost"));
      await assert.rejects(recompute({ state: ledger.state, submit }, [counting(1)], QUIET), /lease is lost/);
      assert.deepEqual(timesIn(ledger), [1, 0]);

      await recompute(ledger, [counting(version)], QUIET);
      assert.deepEqual(timesIn(ledger), times);
    });
  }

  it("runs again after a release that lacks it has had the lease", async () => {
    const ledger = await aLedger();
    for (const all of [[counting(1)], [], [counting(1)]]) await recompute(ledger, all, QUIET);
    assert.deepEqual(timesIn(ledger), [2]);
  });
});
