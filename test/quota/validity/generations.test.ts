import assert from "node:assert/strict";
import { Validity } from "../../../src/gen/quorate/v1/quota_pb.js";
import { aConditionReader, anAsk, aPolicy, aQuota, aReporter } from "../../support/builders.js";
import { aCluster, refuses } from "../../support/cluster.js";

const reasons = ({ problems }) => problems.map(({ reason }) => reason);
const BROKEN = { rules: [{ expression: "object.spec.nope == 1" }] };

describe("the enforced generation", () => {
  it("stays the last valid one after a rejected edit", async () => {
    const cluster = await aCluster([aQuota("general", { nodes: 10 })]);
    await cluster.register(aPolicy("karpenter", { deniedLabelKeys: ["example.com/tier"] }));
    await cluster.apply(aQuota("general", { nodes: 99 }, { select: { "example.com/tier": "gold" } }));

    assert.deepEqual(await cluster.standing("general"), ["INVALID", 1]);
    assert.equal(await cluster.room(anAsk(1)), 10);
  });

  it("moves on only when every validator has accepted", async () => {
    const cluster = await aCluster([aQuota("general", { nodes: 10 })]);
    for (const name of ["a", "b"]) await cluster.register(aReporter(name));
    await cluster.apply(aQuota("general", { nodes: 20 }));

    await cluster.report("a", "general", 2, "VALID");
    assert.deepEqual(await cluster.standing("general"), ["PENDING", 1]);
    await cluster.report("b", "general", 2, "VALID");
    assert.deepEqual(await cluster.standing("general"), ["VALID", 2]);
    assert.equal(await cluster.room(anAsk(1)), 20);
  });

  it("is none for a quota that was never valid", async () => {
    const cluster = await aCluster([aQuota("general", { memory: "16GB", cpu: "500m", nodes: -1 })]);
    const quota = await cluster.quota("general");

    assert.deepEqual(reasons(quota), ["NotEnforced"]);
    assert.equal(
      quota.latest.verdicts[0].message,
      'limits.resources.cpu: "500m" is not a whole number of zero or more. ' +
        'limits.resources.memory: "16GB" is not a quantity; use "16G" or "16Gi". ' +
        'limits.resources.nodes: "-1" is not a whole number of zero or more',
    );
    assert.equal(await cluster.room(anAsk(1)), 1000);
  });

  it("survives a new validator with a broken rule", async () => {
    const cluster = await aCluster([aQuota("general", { nodes: 10 })]);
    const { rejected } = await cluster.register(aPolicy("typo", BROKEN));

    assert.deepEqual(rejected.map(reasons), [["EnforcedButRejected"]]);
    assert.equal(await cluster.room(anAsk(1)), 10);
  });

  it("falls back to an older valid one when a validator that may revoke rejects it", async () => {
    const cluster = await aCluster([aQuota("general", { nodes: 10 }), aQuota("general", { nodes: 99 })]);
    const rules = [{ expression: "object.spec.limits.resources.nodes <= 50" }];
    await cluster.register(aPolicy("finance", { rules }, { mayRevoke: true }));
    assert.deepEqual(await cluster.standing("general"), ["INVALID", 1]);

    await cluster.register(aPolicy("finance", BROKEN, { mayRevoke: true }));
    assert.deepEqual(await cluster.standing("general"), ["INVALID", undefined]);
    assert.equal((await cluster.quota("general")).usage, undefined);
  });

  it("does not move while a validator is replaced by its next revision", async () => {
    const cluster = await aCluster([aQuota("general", { nodes: 10 })]);
    await cluster.register(aReporter("a"));
    await cluster.apply(aQuota("general", { nodes: 99 }));
    await cluster.report("a", "general", 2, "INVALID");
    await cluster.register(aReporter("a", { revision: 1 }));
    assert.deepEqual(await cluster.standing("general"), ["PENDING", 1]);

    await cluster.api.unregisterValidator({ cluster: "*", name: "a" });
    assert.deepEqual(await cluster.standing("general"), ["VALID", 2]);
  });

  it("is kept beside the 16 newest", async () => {
    const cluster = await aCluster([aQuota("general", { nodes: 10 })]);
    for (let edit = 0; edit < 20; edit++) await cluster.apply(aQuota("general", { nodes: `typo${edit}` }));

    const { history } = await cluster.api.getQuota({ cluster: "local", name: "general" });
    assert.deepEqual(
      history.map(({ number }) => Number(number)),
      [...Array.from({ length: 15 }, (_, age) => 20 - age), 1],
    );
    assert.equal(await cluster.room(anAsk(1)), 10);
  });

  it("is not inherited by a quota that is made again, even if the deletion was missed", async () => {
    const cluster = await aCluster([aQuota("general", { nodes: 10 }, { uid: "old", generation: 1 })]);
    await cluster.register(aReporter("a"));
    await cluster.report("a", "general", 1, "VALID");
    await cluster.apply(aQuota("general", { nodes: 10 }, { uid: "new", generation: 1 }));

    assert.deepEqual(await cluster.standing("general"), ["PENDING", undefined]);
    await refuses(cluster.report("a", "general", 1, "VALID", { uid: "old" }), "QUOTA_NOT_FOUND", /uid "new"/);
  });

  it("follows a new spec even if the object's generation stays, as in an edited dump", async () => {
    const cluster = await aCluster([aQuota("general", { nodes: 10 }, { generation: 7 })]);
    await cluster.apply(aQuota("general", { nodes: 20 }, { generation: 7 }));
    await cluster.apply(aQuota("general", { nodes: 20 }, { generation: 7 }));
    assert.deepEqual(await cluster.standing("general"), ["VALID", 8]);
    assert.equal(await cluster.room(anAsk(1)), 20);
  });
});

describe("a validator that reads a condition", () => {
  const withCondition = (generation, status, observedGeneration = generation) =>
    aQuota(
      "general",
      { nodes: generation },
      { generation, conditions: status && [{ type: "Valid", status, observedGeneration }] },
    );

  it("counts it only for the present generation, and takes nothing back when it goes", async () => {
    const cluster = await aCluster();
    await cluster.register(aConditionReader("cas", "Valid"));
    for (const [quota, standing] of [
      [withCondition(1, "Unknown"), ["PENDING", undefined]],
      [withCondition(1, "True"), ["VALID", 1]],
      [withCondition(1), ["VALID", 1]],
      [withCondition(2, "True", 1), ["PENDING", 1]],
      [withCondition(2, "False"), ["INVALID", 1]],
      [withCondition(2, "True"), ["VALID", 2]],
      [withCondition(2, "False"), ["INVALID", 2]],
    ]) {
      await cluster.apply(quota);
      assert.deepEqual(await cluster.standing("general"), standing);
    }
  });

  it("finds a condition that was there before it", async () => {
    const cluster = await aCluster([withCondition(1, "False")]);
    await cluster.register(aConditionReader("cas", "Valid"));
    assert.deepEqual(await cluster.standing("general"), ["INVALID", 1]);
  });
});

describe("a quota from the first listing", () => {
  it("holds nothing up once it is INVALID, though an older generation was never judged", async () => {
    const cluster = await aCluster([], { loading: true });
    await cluster.register(aConditionReader("cas", "Valid"));
    await cluster.apply(aQuota("general", { nodes: 1 }), aQuota("general", { nodes: "typo" }));
    await cluster.confirm();
    assert.equal(await cluster.granted(anAsk(5)), 5);
  });

  it("holds up the asks that it may select until it has been judged", async () => {
    const cluster = await aCluster([], { loading: true });
    await cluster.register(aReporter("slow"));
    await cluster.apply(aQuota("gpus", { nodes: 1 }, { select: { pool: "gpu" } }));
    await cluster.confirm();
    await cluster.apply(aQuota("later", { nodes: 1 }));

    assert.equal(await cluster.granted(anAsk(5)), 5);
    await refuses(cluster.reserve(anAsk(1, { undecided: { pool: [] } })), "QUOTA_PENDING", /"gpus".*"slow"/);
    await cluster.report("slow", "gpus", 1, "INVALID");
    assert.equal(await cluster.granted(anAsk(5, { labels: { pool: "gpu" } })), 5);
  });
});

describe("ValidateQuota", () => {
  const validate = (cluster, more) =>
    cluster.api.validateQuota({ cluster: "local", name: "general", ...more });
  const generation = (number) => ({ case: "generation", value: BigInt(number) });

  it("judges a spec without storing it", async () => {
    const cluster = await aCluster([aQuota("general", { nodes: 10 })]);
    await cluster.register(aPolicy("only-nodes", { allowedResources: ["nodes"] }));
    await cluster.register(aReporter("remote"));
    const before = cluster.ledger.state;
    const answer = await validate(cluster, {
      subject: { case: "spec", value: { limits: { resources: { cpu: "1" } } } },
    });

    assert.deepEqual(
      answer.generation.verdicts.map(({ validator, validity }) => `${validator} ${Validity[validity]}`),
      ["well-formed VALID", "only-nodes INVALID", "remote PENDING"],
    );
    assert.deepEqual([answer.generation.number, answer.enforced.number], [0n, 1n]);
    assert.equal(cluster.ledger.state, before);
  });

  it("waits for a generation to arrive and be judged", async () => {
    const cluster = await aCluster([aQuota("general", { nodes: 10 })]);
    await cluster.register(aReporter("a"));
    const waiting = validate(cluster, { subject: generation(2), wait: { seconds: 60n } });
    await cluster.apply(aQuota("general", { nodes: 20 }));
    await cluster.report("a", "general", 2, "INVALID");
    assert.equal((await waiting).generation.validity, Validity.INVALID);
  });

  it("answers PENDING for a generation that has not come, and NOT_FOUND for one that is not kept", async () => {
    const cluster = await aCluster([aQuota("general", { nodes: 10 }, { generation: 5 })]);
    const future = await validate(cluster, { subject: generation(6), wait: { nanos: 5_000_000 } });
    assert.deepEqual([future.generation.validity, future.enforced.number], [Validity.PENDING, 5n]);

    await refuses(
      validate(cluster, { subject: generation(4), wait: { seconds: 60n } }),
      "GENERATION_NOT_FOUND",
    );
    await refuses(validate(cluster, { uid: "another" }), "QUOTA_NOT_FOUND");
    await refuses(validate(cluster, { name: "genral" }), "QUOTA_NOT_FOUND", /"genral"/);
  });
});
