import assert from "node:assert/strict";
import fc from "fast-check";
import { aCluster } from "../support/cluster.js";
import { propertyOptions } from "../support/replicas.js";
import { ask, node, quota } from "./events.js";

const explained = ({ findings }) =>
  findings
    .flatMap(({ quota, limits }) => limits.map((each) => [quota, each.resource, each.limit, each.needed]))
    .sort();

const runInto = ({ allowances }) =>
  allowances[0].shortfalls.map((each) => [each.quota, each.resource, each.limit, each.needed]).sort();

describe("Explain", () => {
  it("given an ask, names exactly the limits that Reserve then runs into, and all who hold their room", async function () {
    this.timeout(0);
    const seen = { fits: 0, denied: 0, partial: 0, manyLimits: 0, passedByTakeoverOrSurge: 0 };
    const property = async (quotas, nodes, requests, maxSurge) => {
      const cluster = await aCluster([...quotas, ...nodes], { maxSurge });
      for (const { each, scheduled } of requests) {
        if (scheduled) await cluster.reserve({ ...each, replaces: [] }, { claimable: true });
        const before = cluster.ledger.state;
        const explanation = await cluster.api.explain({ cluster: "local", ask: each });
        assert.equal(cluster.ledger.state, before);
        const plain = await cluster.reserve({ ...each, replaces: [] }, { claimable: true, dryRun: true });
        const answer = await cluster.reserve(each);

        assert.deepEqual(explained(explanation), runInto(answer));
        assert.equal(explanation.findings.length === 0, answer.allowances[0].count === each.count);
        for (const { limits, holders } of explanation.findings) {
          const amountsOf = ({ resource }) => holders.map(({ amounts }) => Number(amounts[resource]));
          assert.deepEqual(
            amountsOf(limits[0]),
            amountsOf(limits[0]).sort((a, b) => b - a),
          );
          for (const limit of limits)
            assert.equal(
              amountsOf(limit).reduce((a, b) => a + b, 0),
              Number(limit.used) + Number(limit.reserved),
            );
        }

        const { count } = answer.allowances[0];
        seen[count === each.count ? "fits" : count === 0 ? "denied" : "partial"]++;
        if (runInto(answer).length > 1) seen.manyLimits++;
        if (runInto(plain).length > runInto(answer).length) seen.passedByTakeoverOrSurge++;
      }
    };
    const requests = fc.array(fc.record({ each: ask, scheduled: fc.boolean() }), {
      minLength: 4,
      maxLength: 7,
    });
    await fc.assert(
      fc.asyncProperty(fc.array(quota, { minLength: 2 }), fc.array(node), requests, fc.nat(1), property),
      propertyOptions(100),
    );
    for (const [what, count] of Object.entries(seen)) assert.ok(count >= 5, `only ${count} cases of ${what}`);
  });
});
