import assert from "node:assert/strict";
import { firstCursor, nextCursor } from "../../src/ledger/cursor.js";
import { eventually } from "../support/eventually.js";

export function commitAfter(cursor, key, after, before) {
  return {
    cursor: nextCursor(cursor),
    time: 7,
    actor: "test",
    changes: [{ kind: "thing", key, before, after }],
  };
}

async function valuesOf(store) {
  return Array.from((await store.snapshot()).records, ({ value }) => value).sort();
}

/** What every store must do. `open({ historyBytes })` gives an empty one. */
export function storeContract(open) {
  let store, head;
  beforeEach(async () => {
    store = await open({ historyBytes: 10_000 });
    ({ head } = await store.snapshot());
  });

  it("appends commits together, and keeps the records that they leave", async () => {
    const a = commitAfter(head, "a\0", '"1"');
    const b = commitAfter(a.cursor, "b\0", '"naïve 🙂"');
    const c = commitAfter(b.cursor, "a\0", undefined, '"1"');
    assert.equal(await store.append(head, [a, b, c]), true);

    const snapshot = await store.snapshot();
    assert.deepEqual([snapshot.head, snapshot.time], [c.cursor, 7]);
    assert.deepEqual(await valuesOf(store), ['"naïve 🙂"']);
    assert.deepEqual(await store.read(head), [a, b, c]);
    assert.deepEqual(await store.read(c.cursor), []);
  });

  it("lets one of two appends after the same head through", async () => {
    const results = await Promise.all(
      ["1", "2"].map((value) => store.append(head, [commitAfter(head, value, value)])),
    );
    assert.deepEqual(results.toSorted(), [false, true]);
    assert.deepEqual(await valuesOf(store), [results[0] ? "1" : "2"]);
  });

  it("takes the same commits once, and says so each time that they are sent", async () => {
    const a = commitAfter(head, "a", "1");
    const b = commitAfter(a.cursor, "a", "2", "1");
    await store.append(head, [a]);
    await store.append(a.cursor, [b]);

    assert.equal(await store.append(head, [a]), true);
    assert.deepEqual(await store.read(head), [a, b]);
    assert.deepEqual(await valuesOf(store), ["2"]);
  });

  it("keeps a commit that changes nothing", async () => {
    const empty = { ...commitAfter(head), changes: [] };
    assert.equal(await store.append(head, [empty]), true);
    assert.deepEqual(await store.read(head), [empty]);
  });

  it("compares the head's id as well as its number, also with nothing to append", async () => {
    assert.equal(await store.append(head, []), true);
    assert.equal(await store.append(firstCursor(), []), false);
  });

  it("does not know a cursor that is beyond its head, or that lost to another", async () => {
    const [won, lost] = [commitAfter(head, "a", "1"), commitAfter(head, "a", "2")];
    await store.append(head, [won]);
    assert.equal(await store.locate(won.cursor), "kept");
    for (const cursor of [lost.cursor, nextCursor(won.cursor)]) {
      assert.deepEqual([await store.locate(cursor), await store.read(cursor)], ["unknown", "unknown"]);
    }
  });

  it("trims its history by size, but keeps the newest commit and every record", async () => {
    const cursors = [head];
    for (const key of ["a", "b", "c"]) {
      const commit = commitAfter(cursors.at(-1), key, JSON.stringify(key.repeat(20_000)));
      await store.append(cursors.at(-1), [commit]);
      cursors.push(commit.cursor);
    }
    assert.deepEqual(await Promise.all(cursors.map((each) => store.locate(each))), [
      "trimmed",
      "trimmed",
      "kept",
      "kept",
    ]);
    assert.equal(await store.read(head), "trimmed");
    assert.equal((await store.read(cursors[2])).length, 1);
    assert.equal((await valuesOf(store)).length, 3);
  });

  it("tells a follower of the new head", async () => {
    const following = new AbortController();
    let told;
    store.follow(
      (cursor) => (told = cursor),
      following.signal,
      () => undefined,
    );
    const commit = commitAfter(head, "a", "1");
    await store.append(head, [commit]);
    await eventually(() => assert.deepEqual(told, commit.cursor));
    following.abort();
  });
}
