// A failure here means that stored ledgers no longer read as they did. For a format that no release has yet, run
// `npm run fixture`. A released format's fixture is frozen, so there it is the code that has to change.
import assert from "node:assert/strict";
import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import { SCHEMA } from "../../../src/server/ledger.js";
import { FORMAT } from "../../../src/ledger/compatibility.js";
import { Candidate } from "../../../src/ledger/lease.js";
import { Ledger } from "../../../src/ledger/ledger.js";
import { recompute } from "../../../src/ledger/recompute.js";
import { fieldOf, isRecordField } from "../../../src/ledger/redis/format.js";
import { snapshotOf } from "../../../src/ledger/snapshot.js";
import { FLEET_RECOMPUTATIONS } from "../../../src/fleet/schema.js";
import { aborted } from "../../../src/runtime/waiting.js";
import { apiOf, QUIET } from "../../support/cluster.js";
import { eventually } from "../../support/eventually.js";
import { answersOf, fixtureFile, KINDS, kindsMissing, RELEASED_FORMATS } from "./fixture.js";
import { aRig, COMMITS, RECORDS } from "./rig.js";

/** `value` without the fields that `model` lacks, which a later release may have added. */
function cutTo(model, value) {
  if (Array.isArray(value)) return value.map((item, at) => cutTo(model?.[at], item));
  if (typeof model !== "object" || typeof value !== "object") return value;
  return Object.fromEntries(Object.keys(model).map((name) => [name, cutTo(model[name], value[name])]));
}

/** A record of format 1 as it is read: two fields that had one shape now have a list of them. */
function migrated({ fill, sample, ...record }) {
  const { standIn, ...rest } = fill ?? {};
  return {
    ...record,
    ...(fill && { fill: rest }),
    ...(standIn && { slots: { shapes: [standIn.shape], until: standIn.until } }),
    ...(sample && { sample: { template: sample.template, shapes: [sample.shape] } }),
  };
}

for (const format of new Set([...RELEASED_FORMATS.keys(), FORMAT])) {
  describe(`a ledger in format ${format}`, () => {
    const rig = aRig();
    const text = readFileSync(fixtureFile(format), "utf8");
    const fixture = JSON.parse(text);

    async function open() {
      const redis = await rig.redis();
      await redis.call("HSET", RECORDS, ...Object.entries(fixture.records).flat());
      for (const [id, fields] of fixture.commits) await redis.call("XADD", COMMITS, id, ...fields);
      const ledger = await Ledger.open(await rig.store(redis), SCHEMA, QUIET);
      rig.keep({ stop: () => ledger.close() });
      return { ledger, storedFormat: async () => Number(await redis.call("HGET", RECORDS, "#format")) };
    }

    it("gives the answers that it gave when it was written", async () => {
      const answers = await answersOf(apiOf((await open()).ledger), fixture.cursors);
      assert.deepEqual(cutTo(fixture.answers, answers), fixture.answers);
    });

    it("has every record under the key, and in the form, that this release would write", async () => {
      const { records } = snapshotOf(SCHEMA, (await open()).ledger.state);
      const stored = Object.entries(fixture.records).filter(([field]) => isRecordField(field));
      const read = (value) => (format === 1 ? migrated(JSON.parse(value)) : JSON.parse(value));
      assert.deepEqual(
        new Map(Array.from(records, (record) => [fieldOf(record), JSON.parse(record.value)])),
        new Map(stored.map(([field, value]) => [field, read(value)])),
      );
    });

    if (RELEASED_FORMATS.has(format))
      it("is as it was released", () => assert.equal(hash("sha256", text), RELEASED_FORMATS.get(format)));

    if (format === FORMAT) {
      it("has a record of every kind", () => assert.deepEqual(kindsMissing(KINDS, fixture), []));
      return;
    }

    it("is raised by the one commit that takes the lease, and not by being read", async () => {
      const { ledger, storedFormat } = await open();
      const before = ledger.state.cursor;
      await ledger.submit(() => undefined, "test");
      assert.equal(await storedFormat(), format);

      let raised;
      const duty = ({ state, signal }) => ((raised = state.cursor), aborted(signal));
      rig.keep(new Candidate(ledger, duty, QUIET));
      await eventually(() => assert.ok(raised));
      assert.deepEqual(
        [await storedFormat(), raised.epoch, raised.number],
        [FORMAT, before.epoch, before.number + 1],
      );
    });

    it("gives the same history to its old cursors after every recomputation", async () => {
      const { ledger, storedFormat } = await open();
      await recompute(ledger, FLEET_RECOMPUTATIONS, QUIET);
      const { history } = await answersOf(apiOf(ledger), fixture.cursors);
      assert.equal(await storedFormat(), FORMAT);
      assert.deepEqual(cutTo(fixture.answers.history, history), fixture.answers.history);
    });
  });
}
