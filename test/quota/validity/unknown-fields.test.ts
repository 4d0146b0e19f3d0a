import assert from "node:assert/strict";
import { CAPACITY_QUOTAS } from "../../../src/kube/resources.js";
import { aQuota, someNodes } from "../../support/builders.js";
import { aCluster } from "../../support/cluster.js";

const withSpec = (spec) => ({ ...aQuota("q"), spec });
const devices = { "gpu.example.com": 8 };

describe("a CapacityQuota with a field of a later CRD", () => {
  it("is enforced without it, and has a problem that names it until it goes", async () => {
    const later = withSpec({ limits: { resources: { nodes: 5 }, devices }, priority: 1 });
    const cluster = await aCluster([later, ...someNodes(2)]);
    const { problems, usage } = await cluster.quota("q");

    assert.deepEqual(await cluster.standing("q"), ["VALID", 1]);
    assert.deepEqual([usage.limits, usage.used], [{ nodes: "5" }, { nodes: "2" }]);
    assert.deepEqual(
      problems.map(({ reason, message }) => [reason, /"(.*)"/.exec(message)[1]]),
      [
        ["UnknownField", "spec.priority"],
        ["UnknownField", "spec.limits.devices"],
      ],
    );
    const { findings } = await cluster.api.explain({ cluster: "local" });
    assert.equal(findings.filter(({ reason }) => reason === "UnknownField").length, 2);

    await cluster.apply(aQuota("q", { nodes: 5 }));
    assert.deepEqual((await cluster.quota("q")).problems, []);
  });

  it("is valid if that is its only limit", async () => {
    const cluster = await aCluster([withSpec({ limits: { devices } })]);
    assert.deepEqual(await cluster.standing("q"), ["VALID", 1]);
  });

  it("is rejected for an unknown key in its selector, which would select every node", async () => {
    const cluster = await aCluster([withSpec({ selector: { matchLabel: {} }, limits: { devices } })]);
    assert.equal((await cluster.standing("q"))[0], "INVALID");
  });

  it("is rejected in a file", () => {
    const { spec } = CAPACITY_QUOTAS.projectWritten(withSpec({ limits: { resources: {}, devices } }));
    assert.match(spec.flaws.join(), /unknown key "devices"/);
  });
});
