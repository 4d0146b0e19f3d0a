import assert from "node:assert/strict";
import { addCluster } from "../../../src/quota/clusters/clusters.js";
import { setFileValidators } from "../../../src/quota/validity/registry.js";
import { Mirror } from "../../../src/sources/mirror.js";
import { aConditionReader, aPolicy, aQuota, aReporter } from "../../support/builders.js";
import { collect } from "../../support/clients.js";
import { aCluster, project, refuses } from "../../support/cluster.js";
import { eventually } from "../../support/eventually.js";

const listed = async (cluster, scope = "") =>
  (await cluster.api.listValidators({ cluster: scope })).validators.map(
    (each) => `${each.name} ${each.cluster}`,
  );

describe("registering a validator", () => {
  it("changes nothing the second time, or in a dry run", async () => {
    const cluster = await aCluster([aQuota("general", { nodes: 10 })]);
    await cluster.register(aReporter("a"));
    const { cursor } = await cluster.report("a", "general", 1, "VALID");

    assert.equal((await cluster.register(aReporter("a"))).cursor, cursor);
    const dry = await cluster.register(aPolicy("b", { allowedResources: ["cpu"] }), { dryRun: true });
    assert.deepEqual([dry.rejected.map(({ name }) => name), dry.cursor], [["general"], cursor]);
    assert.deepEqual(await cluster.standing("general"), ["VALID", 1]);
  });

  it("judges again with new content, and refuses a lower revision", async () => {
    const cluster = await aCluster([aQuota("general", { nodes: 10 })]);
    await cluster.register(aPolicy("a", { allowedResources: ["cpu"] }, { revision: 2 }));
    await cluster.register(aPolicy("a", { allowedResources: ["nodes"] }, { revision: 2 }));
    assert.deepEqual(await cluster.standing("general"), ["VALID", 1]);
    await refuses(cluster.register(aPolicy("a", {}, { revision: 1 })), "REVISION_SUPERSEDED");
  });

  it("applies within its scope, also to a cluster that comes later", async () => {
    const cluster = await aCluster([aQuota("general", { nodes: 10 })]);
    await cluster.register(aPolicy("a", { allowedResources: ["cpu"] }, { cluster: "eu/*" }));
    await cluster.register(aPolicy("a", {}, { cluster: "us/prod" }));
    await cluster.ledger.submit(addCluster("other", "eu/prod"), "test");
    const other = new Mirror(cluster.ledger, "other", "test");
    await other.put([project(aQuota("general", { nodes: 10 }))]);
    await other.confirm(cluster.clock.time, []);

    const { quotas } = await cluster.api.listQuotas({});
    assert.deepEqual(
      quotas.map((quota) => [quota.cluster, quota.enforced?.number]),
      [
        ["local", 1n],
        ["eu/prod", undefined],
      ],
    );
    assert.deepEqual(await listed(cluster, "eu/prod"), ["a eu/*"]);
    for (const scope of ["*", "eu/prod", "us/*"]) {
      await refuses(cluster.register(aReporter("a", { cluster: scope })), "VALIDATOR_OVERLAPS");
    }
    await refuses(
      cluster.api.unregisterValidator({ cluster: "eu/prod", name: "a" }),
      "VALIDATOR_NOT_FOUND",
      /"eu\/\*"/,
    );
  });

  it("allows 64 in a cluster", async () => {
    const cluster = await aCluster();
    for (let count = 0; count < 64; count++)
      await cluster.register(aReporter(`v${count}`, { cluster: "eu/prod" }));
    await refuses(cluster.register(aReporter("wide")), "TOO_MANY", /"eu\/prod".*64/);
    await cluster.register(aReporter("elsewhere", { cluster: "local" }));
  });

  it("keeps a name to its owner, and `may_revoke` to administrators", async () => {
    const cluster = await aCluster([aQuota("general", { nodes: 10 })]);
    await cluster.as("ours").registerValidator({ validator: aReporter("a") });
    const theirs = cluster.as("theirs");
    const { uid } = await cluster.quota("general");
    const report = { cluster: "local", validator: "a", quota: "general", uid, generation: 1n, validity: 2 };

    await refuses(theirs.registerValidator({ validator: aReporter("a", { revision: 9 }) }), "NOT_OWNER");
    await refuses(theirs.reportVerdict(report), "NOT_OWNER");
    await refuses(theirs.unregisterValidator({ cluster: "*", name: "a" }), "NOT_OWNER");
    await refuses(
      theirs.registerValidator({ validator: aReporter("b", { mayRevoke: true }) }),
      "ADMINISTRATOR_NEEDED",
    );
    await cluster.api.unregisterValidator({ cluster: "*", name: "a" });
    assert.deepEqual(await listed(cluster), []);
  });

  it("leaves the file's validators to the file", async () => {
    const cluster = await aCluster();
    const spec = { scope: "*", name: "a", revision: 0, judge: { kind: "reporting" }, mayRevoke: false };
    await cluster.register(aReporter("a", { cluster: "local" }));
    await cluster.register(aReporter("b"));
    await cluster.ledger.submit(setFileValidators([spec]), "test");
    assert.deepEqual(await listed(cluster), ["a *", "b *"]);

    assert.equal((await cluster.register(aReporter("a"))).validator.owner, "--validators");
    await refuses(cluster.register(aReporter("a", { revision: 1 })), "VALIDATOR_FROM_FILE");
    await refuses(cluster.api.unregisterValidator({ cluster: "*", name: "a" }), "VALIDATOR_FROM_FILE");
    await cluster.ledger.submit(setFileValidators([]), "test");
    assert.deepEqual(await listed(cluster), ["b *"]);
  });

  for (const [validator, complaint] of [
    [aReporter("well-formed"), /built in/],
    [aReporter("a b"), /validator.name/],
    [aReporter("a", { cluster: "" }), /validator.cluster: is required/],
    [aReporter("a", { kind: undefined }), /one of policy/],
    [aPolicy("a", { rules: [{ expression: "1 +" }] }), /rules\[0\].expression/],
    [aConditionReader("a", "Valid", { mayRevoke: true }), /may_revoke/],
    [aConditionReader("a", "quorate.dev/Valid"), /own report/],
  ]) {
    it(`refuses one with ${complaint}`, async () =>
      refuses((await aCluster()).register(validator), "INVALID_FIELD", complaint));
  }
});

describe("a reporting validator", () => {
  it("cannot change its verdict within a revision, or report for a policy", async () => {
    const cluster = await aCluster([aQuota("general", { nodes: 10 })]);
    await cluster.register(aReporter("a", { revision: 1 }));
    await cluster.register(aPolicy("b", {}));
    const report = (validity, revision) => cluster.report("a", "general", 1, validity, { revision });

    assert.equal((await report("INVALID", 1)).cursor, (await report("INVALID", 1)).cursor);
    await refuses(report("VALID", 1), "VERDICT_FINAL");
    await refuses(report("VALID", 0), "REVISION_SUPERSEDED");
    await refuses(report("VALID", 2), "REVISION_NOT_REGISTERED");
    await refuses(cluster.report("b", "general", 1, "INVALID"), "VALIDATOR_NOT_REPORTING");
    await refuses(cluster.report("c", "general", 1, "INVALID"), "VALIDATOR_NOT_FOUND");
  });

  it("is sent each waiting generation once, newest first, until a higher revision registers", async () => {
    const cluster = await aCluster([1, 2, 3].map((nodes) => aQuota("general", { nodes })));
    await cluster.register(aReporter("a"));
    await cluster.report("a", "general", 2, "VALID");
    const stream = collect((options) => cluster.api.watchReviews({ cluster: "*", validator: "a" }, options));
    const reviews = () =>
      stream.messages.flatMap(({ review }) => (review ? [Number(review.generation)] : []));
    await eventually(() => assert.deepEqual(reviews(), [3, 1]));

    await cluster.apply(aQuota("general", { nodes: 4 }));
    await eventually(() => assert.deepEqual(reviews(), [3, 1, 4]));
    await cluster.register(aReporter("a", { revision: 1 }));
    await refuses(stream.ended, "REVISION_SUPERSEDED");
  });
});
