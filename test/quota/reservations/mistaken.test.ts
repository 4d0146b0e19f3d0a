// A slot must stay held while its own machine is still to come, whatever else looks like that machine.
import assert from "node:assert/strict";
import { admissionOf, listTypes } from "../../support/admission.js";
import { aClaim, anAsk, aNode, aQuota, TYPE, ZONE } from "../../support/builders.js";
import { aCluster } from "../../support/cluster.js";
import { aFleet } from "../../support/fleet.js";
import { aCapiCluster, aMachine, aMachineDeployment } from "../../support/fleet-objects.js";

describe("a slot whose machine is still to come", () => {
  it("stays open when its twin in the same reservation is released", async () => {
    for (const keepOpen of [
      [0, 1],
      [1, 0],
    ]) {
      const cluster = await aCluster([aQuota("all", { nodes: 10 })]);
      await cluster.reserve([anAsk(1), anAsk(1)], { id: "x" });
      await cluster.apply(aNode("first"));
      await cluster.release("x", keepOpen);
      assert.deepEqual(await cluster.slots("x"), ["OPEN", ...keepOpen]);
    }
  });

  it("is not filled by a node that could be for a slot which a node without a zone leaves open", async () => {
    const cluster = await aCluster([aQuota("a", { nodes: 10, memory: "1Ti" }, { select: { [ZONE]: "a" } })]);
    const sized = (memory, labels) => ({ capacity: { cpu: 4, memory }, labels });
    const either = { ...sized("15Gi", { team: "red" }), undecided: { [ZONE]: ["a", "b"] } };
    await cluster.reserve(anAsk(1, either), { id: "red" });
    await cluster.reserve(anAsk(1, sized("16Gi", { team: "blue", [ZONE]: "a" })), { id: "blue" });
    await cluster.reserve(anAsk(1, sized("16Gi", { [ZONE]: "b" })), { id: "plain" });
    await cluster.apply(aNode("blue", sized("15Gi", { team: "blue" })));
    await cluster.apply(aNode("plain", sized("15Gi", { [ZONE]: "b" })));
    assert.deepEqual(await cluster.slots("red"), ["OPEN", 1]);

    await cluster.apply(aNode("blue", sized("15Gi", { team: "blue", [ZONE]: "a" })));
    assert.deepEqual(await cluster.usage("a"), [1, 1]);
  });

  for (const select of [{}, { [TYPE]: "flex" }]) {
    it(`is not filled by a smaller node of its reservation that makes way for a stranger, under ${JSON.stringify(select)}`, async () => {
      const cluster = await aCluster([aQuota("q", { cpu: 100 }, { select })]);
      const sized = (cpu, type) => ({ capacity: { cpu }, labels: type && { [TYPE]: type } });
      await cluster.reserve([anAsk(1, sized(2, "small")), anAsk(1, sized(8, "flex"))], { id: "x" });
      await cluster.apply(aNode("stranger", sized(2, "small")));
      await cluster.apply(aNode("own", { ...sized(2), reservation: "x" }));
      assert.deepEqual(await cluster.slots("x"), ["OPEN", 0, 1]);
    });
  }

  it("is not filled by a claim that was admitted because no quota selects it", async () => {
    const cluster = await aCluster([aQuota("b", { nodes: 10 }, { select: { [ZONE]: "b" } })]);
    await listTypes(cluster, { small: { cpu: 4, memory: "8Gi" } });
    await cluster.reserve(anAsk(1, { undecided: { [ZONE]: ["a", "b"] } }), { id: "x" });
    const wanted = aClaim(undefined, { oneOf: { [TYPE]: ["small"], [ZONE]: ["a"] } });
    const { claim } = await admissionOf(cluster).claim({ ...wanted, metadata: { generateName: "a-" } });
    await cluster.apply(claim);
    assert.deepEqual(await cluster.usage("b"), [0, 1]);
  });

  for (const [how, teams] of [
    ["relabelled", ["red"]],
    ["relabelled twice", ["green", "red"]],
    ["stripped of its label, and given another", [undefined, "red"]],
  ]) {
    it(`is not filled by another slot's node that is ${how}`, async () => {
      const cluster = await aCluster([aQuota("red", { nodes: 10 }, { select: { team: "red" } })]);
      const of = (team) => ({ labels: team && { team } });
      await cluster.reserve(anAsk(1, of("red")), { id: "red" });
      await cluster.reserve(anAsk(1, of("blue")), { id: "blue" });
      for (const team of ["blue", ...teams]) await cluster.apply(aNode("moved", of(team)));
      assert.deepEqual(await cluster.usage("red"), [1, 1]);

      await cluster.delete("Node", "moved");
      await cluster.apply(aNode("moved", of("red")));
      assert.deepEqual(await cluster.usage("red"), [1, 1]);

      await cluster.apply(aNode("own", of("red")));
      assert.deepEqual(await cluster.usage("red"), [2, 0]);
    });
  }

  it("is not filled by the Node that a group's Machine leaves behind", async () => {
    const fleet = await aFleet([
      aCapiCluster("eu/prod"),
      aMachineDeployment("eu/workers", { cluster: "prod", replicas: 0 }),
    ]);
    const prod = await fleet.watch("eu/prod", [aQuota("all", { nodes: 10 })]);
    await prod.reserve(anAsk(1), { id: "x" });
    const machine = aMachine("eu/m", {
      cluster: "prod",
      owners: { MachineDeployment: "workers" },
      node: "n",
    });
    await fleet.apply(machine);
    await prod.apply(aNode("n"));
    await fleet.delete(machine);
    await prod.apply(aNode("n", { labels: { changed: "since" } }));
    await prod.delete("Node", "n");
    assert.deepEqual(await prod.usage("all"), [0, 1]);
  });

  for (const providerID of [undefined, "aws:///a/i-1"]) {
    it(`is not filled by a Node ${providerID ? "with" : "without"} a provider id whose claim has gone`, async () => {
      const claim = aClaim("failed", { capacity: { cpu: 4 }, providerID: "aws:///a/i-1" });
      const cluster = await aCluster([aQuota("all", { nodes: 10 }), claim]);
      await cluster.reserve(anAsk(1), { id: "x" });
      await cluster.delete("NodeClaim", "failed");
      await cluster.apply(aNode("failed", { providerID }));
      await cluster.delete("Node", "failed");
      assert.deepEqual(await cluster.usage("all"), [0, 1]);

      await cluster.apply(aNode("own", { providerID: "aws:///a/i-2" }));
      assert.deepEqual(await cluster.usage("all"), [1, 0]);
    });
  }
});

describe("a node that lacks labels of a released slot that it could be for", () => {
  const inZoneA = aQuota("a", { nodes: 10 }, { select: { [ZONE]: "a" } });

  it("counts both as if it will get them and as if it never will", async () => {
    const selector = { matchExpressions: [{ key: ZONE, operator: "NotIn", values: ["a"] }] };
    const cluster = await aCluster([inZoneA, aQuota("others", { nodes: 10 }, { selector })]);
    await cluster.reserve(anAsk(1, { labels: { [ZONE]: "a" } }), { id: "x" });
    await cluster.apply(aNode("stranger-or-not"));
    await cluster.release("x");
    assert.deepEqual(
      [await cluster.usage("a"), await cluster.usage("others")],
      [
        [1, 0],
        [1, 0],
      ],
    );
  });

  for (const others of [[], ["b"]]) {
    it(`counts under them even if a stranger that is little like the slot came first, with ${others.length} other slots`, async () => {
      const cluster = await aCluster([inZoneA]);
      const sized = (memory, labels) => ({ capacity: { cpu: 4, memory }, labels });
      for (const zone of ["a", ...others])
        await cluster.reserve(anAsk(1, sized("16Gi", { [ZONE]: zone })), { id: zone });
      await cluster.apply(aNode("stranger", sized("8Gi", { [ZONE]: "a" })));
      await cluster.apply(aNode("own", sized("16Gi")));
      await cluster.release("a");
      assert.deepEqual(await cluster.usage("a"), [2, 0]);
    });
  }

  it("counts under them even if it names the reservation, and has filled its other slot", async () => {
    const cluster = await aCluster([inZoneA]);
    const sized = (memory, labels) => ({ capacity: { cpu: 4, memory }, labels });
    await cluster.reserve(
      ["a", "b"].map((zone) => anAsk(1, sized("16Gi", { [ZONE]: zone }))),
      { id: "x" },
    );
    await cluster.apply(aNode("stranger", sized("8Gi", { [ZONE]: "a" })));
    await cluster.apply(aNode("own", { ...sized("16Gi"), reservation: "x" }));
    await cluster.release("x", [0, 1]);
    assert.deepEqual(await cluster.usage("a"), [2, 0]);
  });

  it("counts under them even if it is smaller than any node of the slot's type so far", async () => {
    const cluster = await aCluster([
      inZoneA,
      aNode("large", { labels: { [TYPE]: "flex" }, capacity: { cpu: 8 } }),
    ]);
    await cluster.reserve(anAsk(1, { labels: { [TYPE]: "flex", [ZONE]: "a" }, capacity: { cpu: 2 } }), {
      id: "x",
    });
    await cluster.apply(aNode("own", { capacity: { cpu: 2 } }));
    await cluster.release("x");
    assert.deepEqual(await cluster.usage("a"), [1, 0]);
  });
});
