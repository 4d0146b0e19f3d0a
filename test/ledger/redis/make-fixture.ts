// `npm run fixture`: writes the fixture of the present stored format, from the running program.
// It refuses once a release has that format.
import assert from "node:assert/strict";
import { cpSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { validatorChanges } from "../../../src/quota/validity/validators.js";
import { SCHEMA } from "../../../src/server/ledger.js";
import { Validity } from "../../../src/gen/quorate/v1/quota_pb.js";
import { FORMAT } from "../../../src/ledger/compatibility.js";
import { Ledger } from "../../../src/ledger/ledger.js";
import { parseRedisUrl } from "../../../src/ledger/redis/address.js";
import { RedisStore } from "../../../src/ledger/redis/store.js";
import { HUB } from "../../../src/quota/clusters/clusters.js";
import { FleetMirror } from "../../../src/sources/fleet-mirror.js";
import { admissionOf, listTypes } from "../../support/admission.js";
import { anAssignment, asking } from "../../support/assignments.js";
import { backupOf, restoreTo } from "../../support/backup.js";
import {
  aConditionReader,
  aFleetQuota,
  anAsk,
  aNode,
  aQuota,
  aReporter,
  aSlice,
  ZONE,
} from "../../support/builders.js";
import { aCluster, apiOf, project, QUIET } from "../../support/cluster.js";
import { eventually } from "../../support/eventually.js";
import { projectHub } from "../../support/fleet.js";
import { aMachineDeployment, aNamespace } from "../../support/fleet-objects.js";
import { listPrices } from "../../support/prices.js";
import { startRedis } from "../../support/redis.js";
import { serve } from "../../support/service.js";
import { aNewClaim } from "../../support/stand-ins/karpenter.js";
import { answersOf, fixtureFile, KINDS, kindsMissing, RELEASED_FORMATS } from "./fixture.js";
import { cluster, COMMITS, RECORDS, reserve } from "./rig.js";

assert.ok(!RELEASED_FORMATS.has(FORMAT), `format ${FORMAT} is released, so its fixture is frozen`);

const folder = mkdtempSync(join(tmpdir(), "quorate-fixture-"));
const write = (object) => writeFileSync(join(folder, `${object.metadata.name}.json`), JSON.stringify(object));

/** Adds to the example fleet what only calls and edits can. Gives the first and the last cursor. */
async function play(service) {
  const { capacity, quota, validator } = service;
  const labels = { pool: "small" };
  const name = "small-pool";
  const seen = (check) => eventually(async () => check((await quota.getQuota({ cluster, name })).quota));
  const holding = (id, count, more = {}) =>
    reserve(service, id, count, { asks: [anAsk(count, { labels, ...more })] });
  const { cursor: from } = await quota.listQuotas({});

  write(aQuota(name, { nodes: 2, memory: "1.5Gi" }, { select: labels }));
  await seen(({ enforced }) => assert.ok(enforced));
  await holding("released", 1);
  await capacity.releaseReservation({ cluster, id: "released" });
  await holding("filled", 1);
  write(aNode("small-1", { labels, reservation: "filled" }));
  await seen(({ usage }) => assert.equal(usage.used.nodes, "1"));
  await holding("open", 2, { minCount: 1, undecided: { [ZONE]: ["a", "b"] } });
  await holding("borrowing", 1, { replaces: ["small-1"] });
  await holding("denied", 1);

  write(aQuota(name, { nodes: 99 }, { select: labels, generation: 2 }));
  await validator.registerValidator({ validator: aReporter("reporter") });
  await validator.registerValidator({ validator: aConditionReader("reader", "Valid") });
  const { uid } = await seen((found) => (assert.equal(found.latest.number, 2n), found));
  const verdict = { validity: Validity.INVALID, reason: "TooLarge", message: "naïve 🙂\nand a second line" };
  const subject = { cluster, quota: name, uid, generation: 2n };
  const { cursor: to } = await validator.reportVerdict({ ...subject, ...verdict, validator: "reporter" });
  return { from, to };
}

/** What takes webhooks or a real hub, done on the ledger that the program has left. */
async function playAdapters(ledger) {
  const admission = admissionOf({ ledger });
  const mirror = new FleetMirror(ledger, "informers");
  await listTypes({ ledger }, { "m5.large": { cpu: 2, labels: { "kubernetes.io/arch": "amd64" } } });
  await admission.claim(aNewClaim(["m5.large"]));
  const { claim } = await admission.claim(aNewClaim(["m5.large"]));
  await mirror.cluster(HUB).put([project(claim)]);
  await listPrices(
    { ledger },
    [["m5.large", 0.1, { capacityType: "spot" }]],
    [[{ site: "dc1" }, { cpu: 0.02 }]],
  );
  const shares = [{ name: "eu", clusters: { inventories: ["eu"] }, guaranteed: { nodes: 5 } }];
  await mirror.cluster(HUB).put([project(aFleetQuota("everywhere", { nodes: 500 }, { shares }))]);
  await mirror.cluster(HUB).put([project(aNode("deleted")), project(aSlice("deleted-gpus", "deleted", 2))]);
  await mirror.cluster(HUB).remove([{ kind: "Node", name: "deleted" }]);
  await admission.scale(
    aMachineDeployment("eu/small", { cluster: "prod", replicas: 1, shape: { cpu: 2, labels: "pool=gpu" } }),
  );
  const status = { phase: "Ready", memberNamespace: { name: "team" } };
  await mirror.put(
    [aNamespace("team", { labels: asking("eu/prod") }), anAssignment("team", "eu/prod", { status })].map(
      projectHub,
    ),
  );
  await mirror.watchMembers("all");

  const api = apiOf(ledger);
  await api.startBypass({ cluster: "us/*", duration: { seconds: 600n }, reason: "an incident" });
  const lost = await aCluster([aNode("earlier")]);
  await lost.reserve(anAsk(1), { id: "long-expired" });
  await restoreTo({ api }, await backupOf(lost));
  // As a replica leaves it that dies while it removes a validator.
  await ledger.submit(
    (draft) => draft.put(validatorChanges, { name: "gone", scope: "*", after: [] }),
    "test",
  );
}

const redis = await startRedis();
let service;
try {
  cpSync("examples/fleet", folder, { recursive: true });
  const sources = ["--manifests", folder, "--validators", "examples/validators.yaml", "--max-surge", "1"];
  service = await serve([...sources, "--redis", redis.url, "--redis-recovery", "1ms"]);
  const cursors = await play(service);
  await service.stop("SIGTERM");

  const options = { prefix: "quorate", historyBytes: 1e8, minReplicas: 0, recoveryMs: 0, log: QUIET };
  const store = new RedisStore({ address: parseRedisUrl(redis.url), ...options });
  await store.connect();
  const ledger = await Ledger.open(store, SCHEMA, QUIET);
  await playAdapters(ledger);
  const answers = await answersOf(apiOf(ledger), cursors);
  await ledger.close();
  await store.close();

  const fields = (await redis.call("HKEYS", RECORDS)).sort();
  const values = await redis.call("HMGET", RECORDS, ...fields);
  const records = Object.fromEntries(fields.map((field, at) => [field, values[at]]));
  const fixture = { records, commits: await redis.call("XRANGE", COMMITS, "-", "+"), cursors, answers };
  writeFileSync(fixtureFile(FORMAT), `${JSON.stringify(fixture, undefined, 1)}\n`);

  const missing = kindsMissing(KINDS, fixture);
  if (missing.length > 0)
    console.warn(`It has no record of these kinds; add to \`play\`: ${missing.join(", ")}`);
} finally {
  await service?.stop();
  await redis.stop();
  rmSync(folder, { recursive: true });
}
