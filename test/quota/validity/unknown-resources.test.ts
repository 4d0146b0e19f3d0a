import assert from "node:assert/strict";
import { listTypes } from "../../support/admission.js";
import { aFleetQuota, aNode, aQuota, GPU, textValues } from "../../support/builders.js";
import { aCluster, Cluster } from "../../support/cluster.js";
import { aFleet } from "../../support/fleet.js";
import { aProfile } from "../../support/fleet-objects.js";

const FPGA = "example.com/fpga";
const reasons = async (cluster) => (await cluster.quota("q")).problems.map(({ reason }) => reason);

describe("a limit on a resource that no machine has", () => {
  for (const [written, likely] of Object.entries({
    "requests.cpu": "cpu",
    "requests.nvidia.com/gpu": GPU,
    "count/nodes": "nodes",
    CPU: "cpu",
    cpus: "cpu",
    gpu: GPU,
    mem: "memory",
    "nvidia.com/gpus": GPU,
    "nvidai.com/gpu": GPU,
  })) {
    it(`suggests ${likely} for ${written}, even in an empty cluster`, async () => {
      const cluster = await aCluster([aQuota("q", { [written]: 8 })]);
      const [{ message }] = (await cluster.quota("q")).problems;
      assert.ok(message.endsWith(`; use "${likely}"`), message);
      assert.deepEqual(await cluster.standing("q"), ["VALID", 1]);
    });
  }

  for (const [what, limits, nodes] of [
    ["usual names in an empty cluster", { nodes: 1, cpu: 1, memory: 1, [GPU]: 1 }, []],
    ["GPUs that are scaled to zero", { [GPU]: 1 }, [aNode("a")]],
    ["a plausible name before any machine is known", { [FPGA]: 1, "hugepages-2Mi": 1 }, []],
    ["a limit that keeps a device out", { [FPGA]: 0 }, [aNode("a")]],
  ]) {
    it(`is no problem for ${what}`, async () =>
      assert.deepEqual(await reasons(await aCluster([aQuota("q", limits), ...nodes])), []));
  }

  it("comes and goes with the nodes and types that have it, and with the limit", async () => {
    const cluster = await aCluster([aQuota("q", { [FPGA]: 1 }), aNode("a")]);
    assert.deepEqual(await reasons(cluster), ["UnknownResource"]);
    await cluster.apply(aNode("b", { capacity: { cpu: 4, [FPGA]: 1 } }));
    assert.deepEqual(await reasons(cluster), []);
    await cluster.delete("Node", "b");
    assert.deepEqual(await reasons(cluster), ["UnknownResource"]);
    await listTypes(cluster, { f1: { cpu: 8, [FPGA]: 1 } });
    assert.deepEqual(await reasons(cluster), []);
    await cluster.apply(aQuota("q", { fpga: 1 }));
    assert.match((await cluster.quota("q")).problems[0].message, /use "example.com\/fpga"/);
  });

  it("goes by all the clusters of a FleetQuota", async () => {
    const fleet = await aFleet([aProfile("eu/a")]);
    const [member, all] = [await fleet.watch("eu/a"), new Cluster(fleet.hub, "*", "*")];
    await fleet.hub.apply(aFleetQuota("q", { [FPGA]: 1 }), aNode("a"));
    assert.deepEqual(await reasons(all), ["UnknownResource"]);
    await member.apply(aNode("b", { capacity: { cpu: 4, [FPGA]: 1 } }));
    assert.deepEqual(await reasons(all), []);
  });

  it("is a warning before it is applied, and a finding afterwards", async () => {
    const limits = { gpu: 8 };
    const cluster = await aCluster([aNode("a", { capacity: { cpu: 4, "amd.com/gpu": 1 } })]);
    const subject = { case: "spec", value: { limits: { resources: textValues(limits) } } };
    const { warnings } = await cluster.api.validateQuota({ cluster: "local", subject });
    const message =
      'the limit on "gpu" limits nothing, because no node or known instance type has that resource; use "amd.com/gpu"';
    assert.deepEqual(warnings, [message]);

    await cluster.apply(aQuota("q", limits));
    const { findings } = await cluster.api.explain({ cluster: "local" });
    assert.deepEqual(
      findings.map(({ reason, cause }) => [reason, cause]),
      [["UnknownResource", `In quota "q", ${message}.`]],
    );
  });
});
