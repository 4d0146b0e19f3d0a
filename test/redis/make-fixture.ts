// `npm run fixture`: writes the fixture of the present stored format, from the running program.
import assert from "node:assert/strict";
import { cpSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Validity } from "../../src/gen/quorate/v1/quota_pb.js";
import { aConditionReader, anAsk, aNode, aQuota, aReporter, ZONE } from "../support/builders.js";
import { eventually } from "../support/eventually.js";
import { startRedis } from "../support/redis.js";
import { serve } from "../support/service.js";
import { answersOf, fixtureFile, KINDS, kindsMissing } from "./fixture.js";
import { cluster, COMMITS, RECORDS, reserve } from "./rig.js";

const folder = mkdtempSync(join(tmpdir(), "quorate-fixture-"));
const write = (object) => writeFileSync(join(folder, `${object.metadata.name}.json`), JSON.stringify(object));

/** Adds to the example fleet what only calls and edits can. Gives the first and the last cursor. */
async function play(service) {
  const { capacity, quota, validator } = service;
  const labels = { pool: "small" };
  const name = "small-pool";
  const seen = (check) => eventually(async () => check((await quota.getQuota({ cluster, name })).quota));
  const asking = (id, count, more = {}) =>
    reserve(service, id, count, { asks: [anAsk(count, { labels, ...more })] });
  const { cursor: from } = await quota.listQuotas({});

  write(aQuota(name, { nodes: 2, memory: "1.5Gi" }, { select: labels }));
  await seen(({ enforced }) => assert.ok(enforced));
  await asking("released", 1);
  await capacity.releaseReservation({ cluster, id: "released" });
  await asking("filled", 1);
  write(aNode("small-1", { labels, reservation: "filled" }));
  await seen(({ usage }) => assert.equal(usage.used.nodes, "1"));
  await asking("open", 2, { minCount: 1, undecided: { [ZONE]: ["a", "b"] } });
  await asking("borrowing", 1, { replaces: ["small-1"] });
  await asking("denied", 1);

  write(aQuota(name, { nodes: 99 }, { select: labels, generation: 2 }));
  await validator.registerValidator({ validator: aReporter("reporter") });
  await validator.registerValidator({ validator: aConditionReader("reader", "Valid") });
  const { uid } = await seen((found) => (assert.equal(found.latest.number, 2n), found));
  const verdict = { validity: Validity.INVALID, reason: "TooLarge", message: "naïve 🙂\nand a second line" };
  const subject = { cluster, quota: name, uid, generation: 2n };
  const { cursor: to } = await validator.reportVerdict({ ...subject, ...verdict, validator: "reporter" });
  return { from, to };
}

const redis = await startRedis();
let service;
try {
  cpSync("examples/fleet", folder, { recursive: true });
  const sources = ["--manifests", folder, "--validators", "examples/validators.yaml", "--max-surge", "1"];
  service = await serve([...sources, "--redis", redis.url, "--redis-recovery", "1ms"]);
  const cursors = await play(service);
  const answers = await answersOf(service.feed, cursors);
  await service.stop("SIGTERM");

  const fields = (await redis.call("HKEYS", RECORDS)).sort();
  const values = await redis.call("HMGET", RECORDS, ...fields);
  const records = Object.fromEntries(fields.map((field, at) => [field, values[at]]));
  const fixture = { records, commits: await redis.call("XRANGE", COMMITS, "-", "+"), cursors, answers };
  writeFileSync(fixtureFile(records["#format"]), `${JSON.stringify(fixture, undefined, 1)}\n`);

  const missing = kindsMissing(KINDS, fixture);
  if (missing.length > 0)
    console.warn(`It has no record of these kinds; add to \`play\`: ${missing.join(", ")}`);
} finally {
  await service?.stop();
  await redis.stop();
  rmSync(folder, { recursive: true });
}
