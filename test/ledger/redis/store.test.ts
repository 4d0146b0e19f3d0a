import assert from "node:assert/strict";
import { nextCursor } from "../../../src/ledger/cursor.js";
import { commitAfter, storeContract } from "../store-contract.js";
import { eventually } from "../../support/eventually.js";
import { aRig, COMMITS, RECORDS } from "./rig.js";

describe("the Redis store", () => {
  const rig = aRig();
  let redis;
  beforeEach(async () => (redis = await rig.redis()));

  const headOf = async (store) => (await store.snapshot()).head;

  describe("as any store", () => storeContract((options) => rig.store(redis, options)));

  it("makes the winner of a race wait for the loser's turn", async () => {
    const [winner, loser] = [await rig.store(redis), await rig.store(redis)];
    const head = await headOf(winner);
    const won = commitAfter(head, "a", "1");
    await winner.append(head, [won]);
    assert.equal(await loser.append(head, [commitAfter(head, "b", "1")]), false);
    const endTurnAt = (time) => redis.call("HSET", RECORDS, "#turnEnds", time);

    await endTurnAt(Date.now() + 60_000);
    assert.equal(await winner.append(won.cursor, [commitAfter(won.cursor, "a", "2")]), false);
    const second = commitAfter(won.cursor, "b", "1");
    assert.equal(await loser.append(won.cursor, [second]), true);

    // The turn is now the winner's, who lets it lapse.
    await endTurnAt(0);
    assert.equal(await loser.append(second.cursor, [commitAfter(second.cursor, "b", "2")]), true);
  });

  it("gives an overdue append a turn of 2 seconds", async () => {
    const store = await rig.store(redis);
    const head = await headOf(store);
    const won = commitAfter(head, "a", "1");
    await store.append(head, [won]);
    const before = Date.now();
    assert.equal(await store.append(head, [commitAfter(head, "lease", "1")], true), false);
    assert.ok(Number(await redis.call("HGET", RECORDS, "#turnEnds")) >= before + 2000);

    assert.equal(await store.append(won.cursor, [commitAfter(won.cursor, "lease", "1")], true), true);
    assert.equal(await redis.call("LLEN", "{quorate}:turns"), 0);
  });

  it("gives a snapshot of one moment, though it is read in pages while commits go on", async () => {
    const [writer, reader] = [await rig.store(redis), await rig.store(redis)];
    let head = await headOf(writer);
    let isReading = true;
    const keys = Array.from({ length: 3000 }, (_, index) => String(index));
    async function rewriteAll() {
      const cursor = nextCursor(head);
      const changes = keys.map((key) => ({ kind: "thing", key, after: String(cursor.number) }));
      await writer.append(head, [{ cursor, time: 7, actor: "test", changes }]);
      head = cursor;
    }
    await rewriteAll();
    const before = head.number;

    const reading = reader.snapshot().finally(() => (isReading = false));
    while (isReading) await rewriteAll();
    const snapshot = await reading;
    assert.ok(snapshot.head.number > before);
    assert.deepEqual(
      Array.from(snapshot.records, ({ value }) => value),
      keys.map(() => String(snapshot.head.number)),
    );
  });

  it("keeps ledgers with other prefixes or in other databases apart, and their news too", async () => {
    const others = [await rig.store(redis, { prefix: "other" }), await rig.store({ url: `${redis.url}/1` })];
    const ours = await rig.store(redis);
    const told = new Set();
    ours.follow(
      ({ id }) => told.add(id),
      new AbortController().signal,
      () => undefined,
    );

    const ids = [];
    for (const store of [...others, ours]) {
      const head = await headOf(store);
      const commit = commitAfter(head, String(ids.length), "1");
      await store.append(head, [commit]);
      ids.push(commit.cursor.id);
    }
    await eventually(() =>
      assert.deepEqual(
        ids.map((id) => told.has(id)),
        [false, false, true],
      ),
    );
    assert.deepEqual(
      Array.from((await ours.snapshot()).records, ({ key }) => key),
      ["2"],
    );
  });

  it("keeps its records, and starts another epoch, when only its history is evicted", async () => {
    const store = await rig.store(redis);
    const head = await headOf(store);
    await store.append(head, [commitAfter(head, "a", "1")]);
    await redis.call("DEL", COMMITS);

    const snapshot = await eventually(() => store.snapshot());
    assert.ok(snapshot.head.epoch > head.epoch);
    assert.deepEqual([[...snapshot.records].length, await store.locate(head)], [1, "trimmed"]);
  });
});
