import assert from "node:assert/strict";
import fc from "fast-check";
import { aFleetQuota, ZONE } from "../support/builders.js";
import { aFleetWith } from "../support/fleet-quotas.js";
import { propertyOptions } from "../support/replicas.js";
import { ask, node, quota, selector } from "./events.js";

const share = (name) =>
  fc.record({
    name: fc.constant(name),
    select: fc.constantFrom(undefined, { [ZONE]: "a" }, { [ZONE]: "b" }, { "kubernetes.io/hostname": "a" }),
    clusters: fc.constantFrom(undefined, { inventories: ["eu"] }, { inventories: ["us"] }),
    guaranteed: fc.record({ nodes: fc.nat(4) }),
  });

/** It has the name of a cluster's own quota. */
const fleetQuota = fc
  .tuple(fc.integer({ min: 8, max: 16 }), fc.nat(60), selector, fc.tuple(share("first"), share("second")))
  .map(([nodes, cpu, selector, shares]) => aFleetQuota("quota1", { nodes, cpu }, { selector, shares }));

const limitOf = (isOfFleet, quota, { resource, limit, needed, guaranteedTo }) => [
  isOfFleet,
  quota,
  resource,
  limit,
  needed,
  guaranteedTo,
];

const explained = ({ findings }) =>
  findings
    .flatMap(({ fleetQuota, quota, limits }) => limits.map((each) => limitOf(fleetQuota, quota, each)))
    .sort();

const runInto = ({ allowances }) =>
  allowances[0].shortfalls.map((each) => limitOf(each.cluster === "*", each.quota, each)).sort();

const total = (holders, resource) => holders.reduce((sum, { amounts }) => sum + Number(amounts[resource]), 0);
const heldOf = ({ used, reserved }) => Number(used.nodes) + Number(reserved.nodes);

describe("Explain", () => {
  it("given an ask, names exactly the limits that Reserve then runs into, and all who hold their room", async function () {
    this.timeout(0);
    const seen = {
      fits: 0,
      denied: 0,
      partial: 0,
      manyLimits: 0,
      passedByTakeoverOrSurge: 0,
      guaranteed: 0,
      namesakes: 0,
      addedUp: 0,
    };
    const property = async (ofFleet, quotas, nodes, elsewhere, requests, maxSurge) => {
      const { euA: cluster, usA, all } = await aFleetWith(ofFleet, { maxSurge });
      await cluster.apply(...quotas, ...nodes);
      await usA.apply(...elsewhere);
      for (const { each, scheduled } of requests) {
        if (scheduled) await cluster.reserve({ ...each, replaces: [] }, { claimable: true });
        const before = cluster.ledger.state;
        const explanation = await cluster.api.explain({ cluster: "eu/a", ask: each });
        assert.equal(cluster.ledger.state, before);
        // An answer has at most 20 holders.
        const full = explanation.findings.filter(
          ({ reason, holderCount }) => reason === "QuotaFull" && holderCount <= 20,
        );
        for (const { holders } of full.filter((found) => found.fleetQuota)) {
          const { clusters } = await cluster.api.listClusterUsage({ name: "quota1" });
          for (const part of clusters)
            assert.equal(
              total(
                holders.filter((one) => one.cluster === part.cluster),
                "nodes",
              ),
              heldOf(part),
            );
          for (const part of (await all.quota("quota1")).usage.shares)
            assert.equal(
              total(
                holders.filter((one) => one.share === part.name),
                "nodes",
              ),
              heldOf(part),
            );
          seen.addedUp++;
        }
        const plain = await cluster.reserve({ ...each, replaces: [] }, { claimable: true, dryRun: true });
        const answer = await cluster.reserve(each);

        assert.deepEqual(explained(explanation), runInto(answer));
        assert.equal(explanation.findings.length === 0, answer.allowances[0].count === each.count);
        for (const { limits, holders } of full) {
          const amountsOf = ({ resource }) => holders.map(({ amounts }) => Number(amounts[resource]));
          assert.deepEqual(
            amountsOf(limits[0]),
            amountsOf(limits[0]).sort((a, b) => b - a),
          );
          for (const { resource, used, reserved } of limits)
            assert.equal(total(holders, resource), Number(used) + Number(reserved));
        }

        const { count } = answer.allowances[0];
        seen[count === each.count ? "fits" : count === 0 ? "denied" : "partial"]++;
        if (runInto(answer).length > 1) seen.manyLimits++;
        const { shortfalls } = answer.allowances[0];
        if (shortfalls.some(({ guaranteedTo }) => guaranteedTo.length > 0)) seen.guaranteed++;
        if (new Set(shortfalls.filter(({ quota }) => quota === "quota1").map((one) => one.cluster)).size > 1)
          seen.namesakes++;
        if (runInto(plain).length > runInto(answer).length) seen.passedByTakeoverOrSurge++;
      }
    };
    const requests = fc.array(fc.record({ each: ask, scheduled: fc.boolean() }), {
      minLength: 4,
      maxLength: 7,
    });
    await fc.assert(
      fc.asyncProperty(
        fc.array(fleetQuota, { maxLength: 1 }),
        fc.array(quota, { minLength: 2 }),
        fc.array(node),
        fc.array(node),
        requests,
        fc.nat(1),
        property,
      ),
      propertyOptions(100),
    );
    for (const [what, count] of Object.entries(seen)) assert.ok(count >= 5, `only ${count} cases of ${what}`);
  });
});
