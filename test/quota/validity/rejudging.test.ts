import assert from "node:assert/strict";
import { keepRejudging } from "../../../src/controllers/rejudging.js";
import { Validity } from "../../../src/gen/quorate/v1/quota_pb.js";
import { Ledger } from "../../../src/ledger/ledger.js";
import { ANONYMOUS } from "../../../src/model/caller.js";
import { registerValidator, unregisterValidator } from "../../../src/quota/validity/registry.js";
import { isRejudging, rejudgeSome } from "../../../src/quota/validity/rejudging.js";
import { SCHEMA } from "../../../src/server/ledger.js";
import { aPolicy, aQuota, aReporter } from "../../support/builders.js";
import { aCluster, apiOf, QUIET, refuses } from "../../support/cluster.js";

const quotasOf = (count) =>
  Array.from({ length: count }, (_, index) => aQuota(`q${1000 + index}`, { nodes: 10 }));
const atMost = (nodes) => ({
  deniedLabelKeys: [],
  allowedResources: [],
  rules: [{ expression: `object.spec.limits.resources.nodes <= ${nodes}`, message: "" }],
});

describe("a change to the validators of many quotas", () => {
  /** Only the first commit, as if the replica then died. */
  function begin({ ledger }, judge, more) {
    const spec = { scope: "*", name: "judge", revision: 0, mayRevoke: false, judge, ...more };
    return ledger.submit(registerValidator(spec, ANONYMOUS), "test");
  }
  const policy = (nodes) => ({ kind: "policy", policy: atMost(nodes) });
  const listed = async (api) => (await api.listValidators({})).validators.map(({ name }) => name);
  const validities = async (api) =>
    new Set((await api.listQuotas({})).quotas.map(({ latest }) => Validity[latest.validity]));

  it("takes several commits, and is answered when all are judged, also in a dry run", async () => {
    const cluster = await aCluster(quotasOf(100));
    const { state } = cluster.ledger;
    assert.equal(
      (await cluster.register(aPolicy("judge", atMost(5)), { dryRun: true })).rejected.length,
      100,
    );
    assert.equal(cluster.ledger.state, state);

    assert.equal((await cluster.register(aPolicy("judge", atMost(5)))).rejected.length, 100);
    assert.ok(cluster.ledger.state.cursor.number > state.cursor.number + 2);
    assert.deepEqual(
      [await listed(cluster.api), await validities(cluster.api)],
      [["judge"], new Set(["INVALID"])],
    );
  });

  it("shows the validator only once no quota lacks its verdict, and is finished by the next lease holder", async () => {
    const cluster = await aCluster(quotasOf(100));
    await begin(cluster, policy(5));
    assert.deepEqual(
      [await listed(cluster.api), await validities(cluster.api)],
      [[], new Set(["INVALID", "VALID"])],
    );
    await cluster.ledger.close();

    const ledger = await Ledger.open(cluster.store, SCHEMA, QUIET);
    const ending = new AbortController();
    const working = keepRejudging(Object.assign(ledger, { signal: ending.signal }), QUIET);
    await ledger.until((state) => !isRejudging(state), 20_000);
    ending.abort();
    await working;
    const api = apiOf(ledger);
    assert.deepEqual([await listed(api), await validities(api)], [["judge"], new Set(["INVALID"])]);
  });

  it("judges an edit by the new policy, whether or not it has reached that quota", async () => {
    const cluster = await aCluster(quotasOf(100));
    await cluster.register(aPolicy("judge", atMost(1000)));
    await begin(cluster, policy(20));
    for (const name of ["q1000", "q1099"]) {
      await cluster.apply(aQuota(name, { nodes: 500 }));
      assert.deepEqual(await cluster.standing(name), ["INVALID", 1]);
    }
    await cluster.apply(aQuota("new", { nodes: 500 }), aQuota("z-new", { nodes: 500 }));
    assert.deepEqual(await cluster.standing("new"), ["INVALID", undefined]);
    assert.deepEqual(await cluster.standing("z-new"), ["INVALID", undefined]);
  });

  it("lets no verdict of the old policy complete a generation that it has not reached", async () => {
    const cluster = await aCluster(quotasOf(100));
    await cluster.register(aPolicy("judge", atMost(1000)));
    await cluster.register(aReporter("reporter"));
    await cluster.apply(aQuota("q1099", { nodes: 500 }));
    await begin(cluster, policy(20));
    await cluster.report("reporter", "q1099", 2, "VALID");
    assert.deepEqual(await cluster.standing("q1099"), ["INVALID", 1]);
  });

  it("takes no report from the validator that is changing", async () => {
    const cluster = await aCluster(quotasOf(400));
    await cluster.register(aReporter("judge"));
    await begin(cluster, { kind: "reporting" }, { revision: 1 });
    await refuses(cluster.report("judge", "q1000", 1, "VALID"), "REVISION_SUPERSEDED");
    await refuses(cluster.report("judge", "q1399", 1, "VALID", { revision: 1 }), "QUOTA_PENDING");
    await cluster.register(aReporter("judge", { revision: 1 }));
    await cluster.report("judge", "q1399", 1, "VALID", { revision: 1 });
    assert.deepEqual(await cluster.standing("q1399"), ["VALID", 1]);
  });

  it("ends as the last of several changes that overtake each other", async () => {
    const cluster = await aCluster(quotasOf(100));
    const { ledger, api } = cluster;
    await begin(cluster, policy(5));
    await begin(cluster, policy(5), { name: "gone" });
    await begin(cluster, policy(50));
    await ledger.submit(unregisterValidator("*", "gone", ANONYMOUS), "test");
    while (isRejudging(ledger.state)) await ledger.submit(rejudgeSome, "test");
    assert.deepEqual([await listed(api), await validities(api)], [["judge"], new Set(["VALID"])]);
  });
});
