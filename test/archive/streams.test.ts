import assert from "node:assert/strict";
import { MemoryStreams } from "../../src/archive/memory-streams.js";
import { RedisStreams } from "../../src/archive/redis/streams.js";
import { ENTRY_BYTES, INBOX } from "../../src/archive/streams.js";
import { parseRedisUrl } from "../../src/ledger/redis/address.js";
import { aRig } from "../ledger/redis/rig.js";

const NONE = Buffer.alloc(0);
const entry = (stream, time, text = `${stream}${time}`, keepFrom = 0) => ({
  stream,
  time,
  value: Buffer.from(text),
  keepFrom,
});
const textsOf = async (streams, name, range) =>
  (await streams.read(name, { from: 0, count: 100, ...range })).map(({ value }) => value.toString());

function contract(open) {
  it("stores a checkpoint with its entries, and neither under an old revision", async () => {
    const streams = await open(1e6);
    assert.equal(await streams.append(0, Buffer.of(255, 0), [entry("a", 5)]), true);
    assert.equal(await streams.append(0, Buffer.of(1), [entry("a", 6)]), false);
    assert.deepEqual(await streams.checkpoint(), { revision: 1, value: Buffer.of(255, 0) });
    assert.deepEqual(await textsOf(streams, "a"), ["a5"]);
  });

  it("reads both ways from a time or an id, though a clock has gone back", async () => {
    const streams = await open(1e6);
    await streams.append(
      0,
      NONE,
      [1, 7, 3, 9].map((time) => entry("a", time)),
    );
    const [, { id }] = await streams.read("a", { from: 0, count: 2 });
    assert.deepEqual(await textsOf(streams, "a", { from: 7, count: 2 }), ["a7", "a3"]);
    assert.deepEqual(await textsOf(streams, "a", { after: id }), ["a3", "a9"]);
    assert.deepEqual(await textsOf(streams, "a", { after: id, backwards: true }), ["a1"]);
    assert.deepEqual(await textsOf(streams, "a", { from: 2, backwards: true }), ["a9", "a3", "a7"]);
  });

  it("drops what is too old, and then the oldest of all streams until the rest fit", async () => {
    const streams = await open(3 * (2 + ENTRY_BYTES));
    const all = async () => [...(await textsOf(streams, "a")), ...(await textsOf(streams, "b"))];
    await streams.append(0, NONE, [entry("a", 1), entry("a", 4), entry("b", 2), entry("b", 3)]);
    assert.deepEqual(await all(), ["a4", "b2", "b3"]);
    await streams.append(1, NONE, [entry("a", 8, "a8", 5)]);
    assert.deepEqual(await all(), ["a8", "b2", "b3"]);
  });

  it("empties the inbox only as far as it has been read", async () => {
    const streams = await open(1e6);
    for (const text of ["x", "y"]) await streams.post(Buffer.from(text));
    const [{ id }] = await streams.read(INBOX, { from: 0, count: 1 });
    await streams.append(0, NONE, [], id);
    assert.deepEqual(await textsOf(streams, INBOX), ["y"]);
  });
}

describe("streams in memory", () => contract((mostBytes) => new MemoryStreams(mostBytes)));

describe("streams in Redis", () => {
  const rig = aRig();
  async function open(mostBytes, redis = undefined) {
    const address = parseRedisUrl((redis ?? (await rig.redis())).url);
    const streams = new RedisStreams({ address, prefix: "quorate", mostBytes, streams: ["a", "b"] });
    rig.keep({ stop: () => streams.close() });
    return streams;
  }
  contract(open);

  it("gives way to the ledger when Redis is full", async () => {
    const redis = await rig.redis();
    const streams = await open(1e8, redis);
    const { put, names } = await rig.ledger(redis, { makeRoom: () => streams.makeRoom() });
    await streams.append(
      0,
      NONE,
      Array.from({ length: 80 }, (_, time) => entry("a", time + 1, "x".repeat(1e5))),
    );
    await redis.call("CONFIG", "SET", "maxmemory", "6mb");

    await put("granted");
    assert.deepEqual(names(), ["granted"]);
    const kept = (await textsOf(streams, "a")).length;
    assert.ok(kept > 0 && kept < 60, `${kept} are kept`);
  });
});
