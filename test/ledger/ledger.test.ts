import assert from "node:assert/strict";
import { firstCursor, nextCursor } from "../../src/ledger/cursor.js";
import { Ledger } from "../../src/ledger/ledger.js";
import { MemoryStore } from "../../src/ledger/memory-store.js";
import { fields } from "../../src/model/codec.js";
import { LIMITS } from "../../src/model/limits.js";
import { QUIET, refuses } from "../support/cluster.js";
import { faulty, seeded, withMethods } from "../support/faulty-store.js";

const counters = { kind: "counter", codec: fields({}), key: ({ name }) => [name] };
const byCount = { table: counters, keys: ({ count }) => [[count]] };
const total = { table: counters, counts: ({ count }) => [{ key: ["all"], item: null, count }] };
const schema = { tables: [counters], indexes: [byCount], tallies: [total], derivations: [] };

const open = (store = new MemoryStore()) => Ledger.open(store, schema, QUIET);
const countOf = (view, name = "a") => view.get(counters, [name])?.count ?? 0;
const add =
  (name = "a", amount = 1) =>
  (draft) => {
    draft.put(counters, { name, count: countOf(draft, name) + amount });
    return countOf(draft, name);
  };
const names = (records) => Array.from(records, ({ name }) => name);

describe("the ledger", () => {
  it("sends commands that arrive together in one append, and drops only the one that throws", async () => {
    const store = new MemoryStore();
    const appends = [];
    const append = (after, commits) => (appends.push(commits.length), store.append(after, commits));
    const ledger = await open(withMethods(store, { append }));
    const fails = (draft) => add("a", 100)(draft) && assert.fail("no");

    const results = await Promise.allSettled(
      [add(), fails, add()].map((command) => ledger.submit(command, "test")),
    );
    assert.deepEqual(
      results.map(({ value }) => value?.answer),
      [1, undefined, 2],
    );
    assert.equal(
      appends.reduce((sum, each) => sum + each),
      2,
    );
  });

  it("writes nothing for a command that changes nothing, or undoes its change", async () => {
    const ledger = await open();
    const { state } = await ledger.submit(add(), "test");
    await ledger.submit(add("a", 0), "test");
    await ledger.submit((draft) => add("a", 1)(draft) + add("a", -1)(draft), "test");
    assert.equal(ledger.state, state);
  });

  it("leaves old states, previews and running scans untouched by writes", async () => {
    const ledger = await open();
    const { state } = await ledger.submit(add("a", 10), "test");
    assert.equal(ledger.preview(add()).answer, 11);
    await ledger.submit((draft) => {
      add("b", 9)(draft);
      for (const { name } of draft.scan(counters, [])) add(`${name}+`)(draft);
    }, "test");

    assert.deepEqual(names(state.scan(counters, [])), ["a"]);
    assert.deepEqual(names(ledger.state.scan(byCount, [])), ["a+", "b+", "b", "a"]);
    assert.deepEqual([...ledger.state.counts(total, [])], [{ item: null, count: 21 }]);
  });

  it("keeps keys apart and in order whatever they contain", async () => {
    const ledger = await open();
    const sorted = ["", "a", "a\0", "a\0b", "a\x01", "a\x01\x01", "ab"];
    for (const name of sorted.toReversed()) await ledger.submit(add(name), "test");
    assert.deepEqual(names(ledger.state.scan(counters, ["a"])), ["a"]);
    assert.deepEqual(names(ledger.state.scan(counters, [], ["a"])), sorted.slice(2));
  });

  it("runs each command once on two replicas, though appends are late and replies are lost", async () => {
    const store = new MemoryStore();
    const ledgers = await Promise.all([1, 2].map((seed) => open(faulty(store, seeded(seed)))));
    const answers = [];
    const work = async (ledger) => {
      for (let turn = 0; turn < 40; turn++) answers.push((await ledger.submit(add(), "test")).answer);
    };
    await Promise.all([...ledgers, ...ledgers].map(work));
    assert.deepEqual(
      answers.sort((a, b) => a - b),
      Array.from({ length: 160 }, (_, index) => index + 1),
    );
    assert.equal(countOf((await open(store)).state), 160);
  });

  it("runs a command once when its late append lands after the repeat was refused for its turn", async () => {
    const store = new MemoryStore();
    let late;
    const fates = [
      (...all) => ((late = all), Promise.reject(new Error("timed out"))),
      async () => false,
      async (...all) => (await store.append(...late), store.append(...all)),
    ];
    const append = (...all) => fates.shift()?.(...all) ?? store.append(...all);
    const ledger = await open(withMethods(store, { append }));

    assert.equal((await ledger.submit(add(), "test")).answer, 1);
    assert.equal(countOf((await open(store)).state), 1);
  });

  it("lets no append that it gave up on land after a later answer", async () => {
    const store = new MemoryStore();
    let away = true;
    let late;
    const append = (...all) =>
      away ? ((late = all), Promise.reject(new Error("timed out"))) : store.append(...all);
    const ledger = await open(withMethods(store, { append }));
    await refuses(ledger.submit(add(), "test"), "STORE_UNAVAILABLE");

    away = false;
    assert.equal((await ledger.submit((view) => countOf(view), "test")).answer, 0);
    assert.equal(await store.append(...late), false);
  });

  it("confirms an answer that writes nothing against the head", async () => {
    const store = new MemoryStore();
    const [deaf, other] = [await open(withMethods(store, { follow() {} })), await open(store)];
    await other.submit(add(), "test");
    assert.equal(countOf(deaf.state), 0);
    assert.equal((await deaf.submit((view) => countOf(view), "test")).answer, 1);
  });

  it("loads everything again when the commits that it missed have been trimmed", async () => {
    const store = new MemoryStore({ historyBytes: 1 });
    const [deaf, other] = [await open(withMethods(store, { follow() {} })), await open(store)];
    for (const name of ["a", "b", "c"]) await other.submit(add(name), "test");
    await deaf.submit(add("d"), "test");
    assert.deepEqual(names(deaf.state.scan(counters, [])), ["a", "b", "c", "d"]);
  });

  it("refuses writes while the store is away, goes on reading, and recovers", async () => {
    const store = new MemoryStore();
    let away = false;
    const append = (...all) => (away ? Promise.reject(new Error("no route")) : store.append(...all));
    const ledger = await open(withMethods(store, { append }));
    await ledger.submit(add(), "test");

    away = true;
    await refuses(ledger.submit(add(), "test"), "STORE_UNAVAILABLE", /no route/);
    assert.equal(countOf(ledger.state), 1);
    away = false;
    assert.equal((await ledger.submit(add(), "test")).answer, 2);
  });

  it("reaches a cursor from before its own start without the store", async () => {
    const store = new MemoryStore();
    const writer = await open(store);
    const { state } = await writer.submit(add(), "test");
    await writer.submit(add(), "test");

    const reader = await open(withMethods(store, { locate: () => Promise.reject(new Error("no route")) }));
    assert.equal(countOf(await reader.reach(state.cursor)), 2);
  });

  it("bounds the commands that wait", async () => {
    const ledger = await open();
    const waiting = Array.from({ length: LIMITS.waitingCommands }, () => ledger.submit(() => 0, "test"));
    await refuses(ledger.submit(add(), "test"), "LEDGER_BUSY", /10000/);
    await Promise.all(waiting);
  });

  it("never lets its time go back", async () => {
    let time = 5000;
    const ledger = await open(new MemoryStore({ now: () => time }));
    await ledger.submit(add(), "test");
    time = 1000;
    assert.equal((await ledger.submit((_, now) => now, "test")).answer, 5000);
  });

  it("reaches another replica's cursor and a very old one, and refuses those that are not from its history", async () => {
    const store = new MemoryStore({ historyBytes: 1 });
    const [reader, writer] = [await open(store), await open(store)];
    const old = writer.state.cursor;
    await writer.submit(add(), "test");
    const { state } = await writer.submit(add(), "test");

    assert.equal(countOf(await reader.reach(state.cursor)), 2);
    assert.equal(countOf(await reader.reach(old)), 2);
    await refuses(reader.reach(nextCursor(state.cursor)), "CURSOR_OUT_OF_RANGE");
    await refuses(reader.reach(firstCursor()), "CURSOR_OUT_OF_RANGE");
  });
});
