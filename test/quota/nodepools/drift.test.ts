import assert from "node:assert/strict";
import { limitsOver } from "../../../src/quota/counting/usage.js";
import { differSlightly } from "../../../src/quota/nodepools/drift.js";
import { aFleetQuota, aNode, aQuota } from "../../support/builders.js";
import { aCluster } from "../../support/cluster.js";

const withGuarantee = (nodes) =>
  aFleetQuota("q", { nodes: 100 }, { shares: [{ name: "a", select: { a: "b" }, guaranteed: { nodes } }] });

describe("a change that published limits may lag behind", () => {
  for (const [story, quota, change, isSlight] of [
    ["a node where 64 fit", aFleetQuota("q", { nodes: 64 }), aNode("new"), true],
    ["a node where 63 fit", aFleetQuota("q", { nodes: 63 }), aNode("new"), false],
    ["a node where one resource is tight", aFleetQuota("q", { nodes: 999, cpu: 16 }), aNode("new"), false],
    ["a node where the room is guaranteed to a share", withGuarantee(90), aNode("new"), false],
    ["a node under a cluster's own quota", aQuota("q", { nodes: 999 }), aNode("new"), false],
    ["an edit of a guarantee", withGuarantee(1), withGuarantee(2), false],
    ["a new quota", aFleetQuota("q", { nodes: 999 }), aFleetQuota("r", { nodes: 999 }), false],
  ]) {
    it(`is ${isSlight ? "" : "not "}${story}`, async () => {
      const cluster = await aCluster([quota]);
      const limits = () => limitsOver(cluster.ledger.state, cluster.id);
      const before = limits();
      await cluster.apply(change);
      assert.equal(differSlightly(before, limits()), isSlight);
    });
  }
});
