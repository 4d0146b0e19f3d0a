import assert from "node:assert/strict";
import { MIB } from "../../../src/model/limits.js";
import { eventually } from "../../support/eventually.js";
import { aRig, COMMITS, RECORDS, TIMEOUT } from "./rig.js";

const historyBytes = 256 * MIB;
const textOf = (index) => String(index).padEnd(50_000, "x");

describe("a Redis with maxmemory and noeviction", function () {
  this.timeout(60_000);
  const rig = aRig();
  let redis;
  beforeEach(async () => (redis = await rig.redis({ args: ["--maxmemory-policy", "noeviction"] })));

  const figure = async (name) => Number(new RegExp(`${name}:(\\d+)`).exec(await redis.call("INFO"))[1]);
  const limitTo = (bytes) => redis.call("CONFIG", "SET", "maxmemory", Math.floor(bytes));

  /** Without INFO, nothing is trimmed until a write is refused. */
  async function withoutInfo() {
    await redis.call("ACL", "SETUSER", "blind", "on", ">secret", "~*", "&*", "+@all", "-info");
    await redis.call("CONFIG", "REWRITE");
    return { url: `redis://blind:secret@127.0.0.1:${redis.port}` };
  }

  /** Writes 10 MB of history, and one record. */
  async function fill({ putPatiently }) {
    for (let index = 0; index < 100; index++) await putPatiently("large", textOf(index));
  }

  it("gives up history before the limit, so that no write is refused", async () => {
    const writer = await rig.ledger(redis, { historyBytes });
    await fill(writer);
    const limit = (await figure("used_memory")) / 0.9;
    await limitTo(limit);

    await eventually(async () => assert.ok((await figure("used_memory")) < 0.83 * limit), TIMEOUT);
    assert.ok((await redis.call("XLEN", COMMITS)) > 50, "it gave up more than it had to");
    assert.doesNotMatch(await redis.call("INFO", "errorstats"), /OOM/);
  });

  it("gives up history at the limit, and goes on taking writes", async () => {
    const writer = await rig.ledger(await withoutInfo(), { historyBytes });
    await writer.putPatiently("early");
    await fill(writer);
    await limitTo((await figure("used_memory")) / 2);

    await fill(writer);
    assert.match(await redis.call("INFO", "errorstats"), /OOM/);
    assert.deepEqual((await rig.ledger(redis)).names(), ["early", "large"]);
    const kept = await redis.call("XRANGE", COMMITS, "-", "+");
    const bytes = kept.reduce((sum, [, entry]) => sum + entry[3].length, 0);
    assert.equal(Number(await redis.call("HGET", RECORDS, "#bytes")), bytes);
  });

  it("makes room for a replica that has to write its state back", async () => {
    const writer = await rig.ledger(await withoutInfo(), { historyBytes });
    await fill(writer);
    await redis.call("SAVE");
    await writer.putPatiently("unsaved");
    await redis.kill();
    await redis.start("--maxmemory", "6mb");

    await writer.putPatiently("later");
    assert.deepEqual((await rig.ledger(redis)).names(), ["large", "later", "unsaved"]);
  });
});
