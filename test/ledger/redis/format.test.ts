// A failure here means that stored ledgers no longer read as they did. Until a release has this format,
// `npm run fixture` is the cure; afterwards it takes a new format, and code that opens this one.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { SCHEMA } from "../../../src/server/ledger.js";
import { Ledger } from "../../../src/ledger/ledger.js";
import { fieldOf, isRecordField } from "../../../src/ledger/redis/format.js";
import { snapshotOf } from "../../../src/ledger/snapshot.js";
import { apiOf, QUIET } from "../../support/cluster.js";
import { answersOf, fixtureFile, KINDS, kindsMissing } from "./fixture.js";
import { aRig, COMMITS, RECORDS } from "./rig.js";

const fixture = JSON.parse(readFileSync(fixtureFile(1), "utf8"));

/** `value` without the fields that `model` lacks, which a later release may have added. */
function cutTo(model, value) {
  if (Array.isArray(value)) return value.map((item, at) => cutTo(model?.[at], item));
  if (typeof model !== "object" || typeof value !== "object") return value;
  return Object.fromEntries(Object.keys(model).map((name) => [name, cutTo(model[name], value[name])]));
}

describe("a ledger in format 1", () => {
  const rig = aRig();

  async function open() {
    const redis = await rig.redis();
    await redis.call("HSET", RECORDS, ...Object.entries(fixture.records).flat());
    for (const [id, fields] of fixture.commits) await redis.call("XADD", COMMITS, id, ...fields);
    const ledger = await Ledger.open(await rig.store(redis), SCHEMA, QUIET);
    rig.keep({ stop: () => ledger.close() });
    return ledger;
  }

  it("gives the answers that it gave when it was written", async () => {
    const answers = await answersOf(apiOf(await open()), fixture.cursors);
    assert.deepEqual(cutTo(fixture.answers, answers), fixture.answers);
  });

  it("has every record under the key, and in the form, that this release would write", async () => {
    const { records } = snapshotOf(SCHEMA, (await open()).state);
    assert.deepEqual(
      new Map(Array.from(records, (record) => [fieldOf(record), record.value])),
      new Map(Object.entries(fixture.records).filter(([field]) => isRecordField(field))),
    );
  });

  it("has a record of every kind", () => assert.deepEqual(kindsMissing(KINDS, fixture), []));
});
