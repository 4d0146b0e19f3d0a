import assert from "node:assert/strict";
import { Ledger } from "../../src/ledger/ledger.js";
import { MemoryStore } from "../../src/ledger/memory-store.js";
import { snapshotOf } from "../../src/ledger/snapshot.js";
import { fields } from "../../src/model/codec.js";
import { QUIET } from "../support/cluster.js";
import { eventually } from "../support/eventually.js";
import { withMethods } from "../support/faulty-store.js";

const aTable = (kind, codecs, mustUnderstand) => ({
  kind,
  codec: fields(codecs),
  key: ({ name }) => [name],
  mustUnderstand,
});

const oldPools = aTable("pool", { note: "optional" });
const pools = aTable(
  "pool",
  { note: "optional", price: "optional", ceiling: "optional" },
  { ceilings: (pool) => pool.ceiling !== undefined },
);
const prices = aTable("price", {});
const budgets = aTable("budget", {}, { budgets: () => true });

describe("a ledger that an older and a newer release share", () => {
  let store, older, newer;
  const open = (tables, from = store) =>
    Ledger.open(from, { tables, indexes: [], tallies: [], derivations: [] }, QUIET);
  const put = (ledger, table, value) => ledger.submit((draft) => draft.put(table, value), "test");
  const stored = async () => [...(await store.snapshot()).records];
  beforeEach(async () => {
    store = new MemoryStore();
    [older, newer] = [await open([oldPools]), await open([pools, prices, budgets])];
  });
  afterEach(() => Promise.all([older.close(), newer.close()]));

  it("keeps records of a kind that the older one lacks, and would restore them", async () => {
    await put(newer, prices, { name: "kept", amount: 1 });
    await put(newer, prices, { name: "kept", amount: 2 });
    await put(newer, prices, { name: "removed" });
    await newer.submit((draft) => draft.remove(prices, { name: "removed" }), "test");
    await put(older, oldPools, { name: "a" });

    for (const { state } of [older, await open([oldPools])]) {
      const { records } = snapshotOf({ tables: [oldPools] }, state);
      assert.deepEqual(new Set(records), new Set(await stored()));
    }
    assert.equal((await stored()).length, 2);
  });

  it("keeps a newer field when the older one writes the record from scratch, and clears a field that it knows", async () => {
    await put(newer, pools, { name: "a", size: 1, note: "temporary", price: 3 });
    await put(older, oldPools, { name: "a", size: 2 });
    assert.deepEqual(JSON.parse((await stored())[0].value), { name: "a", size: 2, price: 3 });

    await put(newer, pools, { name: "a", size: 2 });
    assert.deepEqual(JSON.parse((await stored())[0].value), { name: "a", size: 2 });
  });

  it("commits nothing when the older one writes what it knows of a record unchanged", async () => {
    const { state } = await put(newer, pools, { name: "a", price: 3 });
    assert.deepEqual((await put(older, oldPools, { name: "a" })).state.cursor, state.cursor);
  });

  for (const [what, table, record, feature] of [
    ["a field", pools, { name: "a", ceiling: 5 }, "ceilings"],
    ["a kind", budgets, { name: "a" }, "budgets"],
  ]) {
    it(`stops the older one at ${what} that must be understood`, async () => {
      const why = new RegExp(`a "${table.kind}" record needs the feature "${feature}"`);
      const unaware = await open([oldPools], withMethods(store, { follow() {} }));
      const { state } = await put(newer, table, record);

      await eventually(() => assert.match(older.whyOutdated, why));
      for (const ledger of [older, unaware])
        await assert.rejects(put(ledger, oldPools, { name: "b" }), {
          reason: "STORE_UNAVAILABLE",
          message: why,
        });
      await assert.rejects(open([oldPools]), why);
      await unaware.close();

      const restarted = await open([pools, prices, budgets]);
      assert.deepEqual([restarted.state.cursor, restarted.state.get(table, ["a"])], [state.cursor, record]);
    });
  }

  it("lets the older one start again once no record uses the feature", async () => {
    await put(newer, pools, { name: "a", ceiling: 5 });
    await put(newer, pools, { name: "a" });
    assert.deepEqual((await open([oldPools])).state.get(oldPools, ["a"]), { name: "a" });
  });

  it("takes a user's text for text", async () => {
    const pool = { name: '"mustUnderstand":["x"]', labels: { mustUnderstand: ["x"] } };
    await put(newer, pools, pool);
    assert.deepEqual((await open([oldPools])).state.list(oldPools, []), [pool]);
  });
});
