import assert from "node:assert/strict";
import { Ledger } from "../../../src/ledger/ledger.js";
import { HOUR, MINUTE } from "../../../src/model/limits.js";
import { bypasses } from "../../../src/quota/bypass/bypasses.js";
import { SCHEMA } from "../../../src/server/ledger.js";
import { keepAudit } from "../../../src/telemetry/audit.js";
import { Metrics } from "../../../src/telemetry/metrics.js";
import { admissionOf, listTypes } from "../../support/admission.js";
import { aFleetQuota, anAsk, aQuota } from "../../support/builders.js";
import { aCluster, apiOf, QUIET, refuses } from "../../support/cluster.js";
import { eventually } from "../../support/eventually.js";
import { aCapiCluster, aMachineDeployment } from "../../support/fleet-objects.js";
import { aFleetWith, asTenant } from "../../support/fleet-quotas.js";
import { aNewClaim } from "../../support/stand-ins/karpenter.js";

const NONE = aFleetQuota("none", { nodes: 0 });
const bypass = ({ api }, cluster, more) =>
  api.startBypass({ cluster, duration: { seconds: 1800n }, reason: "INC-1", ...more });

describe("a bypass", () => {
  async function aFullFleet() {
    const stage = await aFleetWith([NONE]);
    await listTypes(stage.fleet, { small: { cpu: 2 } });
    /** The members in which a claim gets past the webhooks. */
    async function open(replica = stage.fleet) {
      const names = [];
      for (const cluster of ["eu/a", "eu/b", "us/a"])
        if ((await admissionOf(replica, { cluster }).claim(aNewClaim(["small"]))).claim) names.push(cluster);
      return names;
    }
    return { ...stage, open };
  }

  it("puts the webhooks in shadow mode for a cluster, an inventory or the fleet, and is ended early", async () => {
    const { fleet, euA, open } = await aFullFleet();
    assert.deepEqual(await open(), []);
    await bypass(fleet, "eu/a");
    assert.deepEqual(await open(), ["eu/a"]);
    await bypass(fleet, "eu/*");
    assert.deepEqual(await open(), ["eu/a", "eu/b"]);
    await bypass(fleet, "*");
    assert.deepEqual(await open(), ["eu/a", "eu/b", "us/a"]);
    assert.equal(await euA.granted(anAsk(1)), 0);

    const scopes = (some) => some.map(({ cluster }) => cluster);
    const { ended, others } = await fleet.api.endBypass({ cluster: "eu/*" });
    assert.deepEqual([scopes(ended), scopes(others)], [["eu/*", "eu/a"], ["*"]]);
    await fleet.api.endBypass({ cluster: "*" });
    assert.deepEqual(await open(), []);
  });

  it("lets a scale-up and a rejected edit by with a warning, and a claim by in a stale cluster", async () => {
    const { fleet, open } = await aFullFleet();
    await fleet.apply(aCapiCluster("eu/a"));
    const admission = admissionOf(fleet);
    const group = aMachineDeployment("eu/workers", { cluster: "a", replicas: 2, shape: { cpu: 4 } });
    const ask = async () => [
      await admission.scale(group),
      await admission.quota(aQuota("q", { nodes: "x" })),
    ];
    for (const { refusal } of await ask()) assert.ok(refusal);

    await bypass(fleet, "*");
    for (const { refusal, warnings } of await ask()) {
      assert.equal(refusal, undefined);
      assert.match(warnings.join(), /would refuse this/);
    }
    fleet.clock.time += 5 * MINUTE;
    assert.equal((await open()).length, 3);
  });

  it("holds on another replica, and ends there by the clock alone", async () => {
    const { fleet, open } = await aFullFleet();
    const other = { ledger: await Ledger.open(fleet.store, SCHEMA, QUIET) };
    await bypass(fleet, "us/a");
    await eventually(() => assert.ok(other.ledger.state.get(bypasses, ["us/a"])));
    assert.deepEqual(await open(other), ["us/a"]);

    const { gate } = admissionOf(other);
    fleet.clock.time += 30 * MINUTE - 1;
    assert.equal(gate.enforces("us/a"), false);
    fleet.clock.time += 1;
    assert.equal(gate.enforces("us/a"), true);
    assert.equal((await fleet.api.getBypass({ cluster: "us/a" })).bypass, undefined);
    await other.ledger.close();
  });

  it("is kept by a replica that does not know such records, which goes on committing", async () => {
    const cluster = await aCluster();
    await bypass(cluster, "local");
    const tables = SCHEMA.tables.filter((table) => table !== bypasses);
    const older = await Ledger.open(cluster.store, { ...SCHEMA, tables }, QUIET);
    await bypass(cluster, "*");
    const { granted, cursor } = await apiOf(older).reserve({ cluster: "local", id: "r", asks: [anAsk(1)] });
    assert.deepEqual([granted, older.whyOutdated], [true, undefined]);
    assert.ok((await cluster.api.getBypass({ cluster: "local", atLeast: cursor })).bypass);
    await older.close();
  });

  it("shows in Explain, a metric and the audit trail, until it ends", async () => {
    const { fleet } = await aFleetWith([]);
    const [metrics, lines] = [new Metrics(fleet.ledger), []];
    keepAudit(fleet.ledger, { ...QUIET, warn: (fields, message) => lines.push({ ...fields, message }) });
    const shown = async () => [
      (await fleet.api.explain({})).findings.map(({ cause, details, remedies }) => [
        cause,
        ...details,
        remedies[0].command.join(" "),
      ]),
      (await metrics.page()).text.match(/^quorate_bypass.*/gm),
    ];
    await bypass(fleet, "eu/*");
    await fleet.pass(10 * MINUTE);
    assert.deepEqual(await shown(), [
      [
        [
          'Enforcement is bypassed in "eu/*" for another 20m, so limits can be passed.',
          '"anonymous" started it 10m ago: "INC-1"',
          "quorate bypass --end --cluster eu/*",
        ],
      ],
      ['quorate_bypass_remaining_seconds{cluster="eu/*"} 1200'],
    ]);
    await fleet.pass(20 * MINUTE);
    assert.deepEqual(await shown(), [[], null]);
    const about = { cluster: "eu/*", reason: "INC-1", until: "2026-01-01T00:30:00.000Z" };
    assert.deepEqual(lines, [
      { ...about, actor: "anonymous", message: "a bypass began" },
      { ...about, actor: "timer", early: false, message: "a bypass ended" },
    ]);
  });

  it("covers a cluster under all its names, and shows a tenant no other inventory's", async () => {
    const { fleet, open } = await aFullFleet();
    await fleet.watch("us/a", [], { identity: "uid-of-eu-a" });
    await bypass(fleet, "us/*");
    assert.deepEqual(await open(), ["eu/a", "us/a"]);

    const tenant = asTenant(fleet, "eu");
    const { bypass: seen } = await tenant.getBypass({ cluster: "eu/a" });
    assert.deepEqual([seen.cluster, seen.reason, seen.actor], ["eu/a", "", ""]);
    const finding = (await tenant.explain({})).findings.find(({ reason }) => reason === "Bypassed");
    assert.deepEqual([finding.cluster, finding.details, finding.remedies], ["eu/a", [], []]);
  });

  it("needs a reason, a time of at most a day, and a cluster that may exist", async () => {
    const cluster = await aCluster();
    await refuses(bypass(cluster, "local", { reason: " " }), "INVALID_FIELD", /^reason/);
    await refuses(bypass(cluster, "local", { duration: {} }), "INVALID_FIELD", /^duration/);
    const seconds = BigInt((24 * HOUR) / 1000);
    await refuses(bypass(cluster, "local", { duration: { seconds: seconds + 1n } }), "LIMIT_EXCEEDED");
    await bypass(cluster, "local", { duration: { seconds } });
    await refuses(bypass(cluster, "eu/prdo"), "CLUSTER_NOT_FOUND");
    await bypass(await aCluster([], { loading: true }), "eu/prod");
  });
});
