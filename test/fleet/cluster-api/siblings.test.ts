import assert from "node:assert/strict";
import { listTypes } from "../../support/admission.js";
import { aNode, aQuota, TYPE } from "../../support/builders.js";
import { aFleet } from "../../support/fleet.js";
import { aCapiCluster, aMachine, aMachineDeployment } from "../../support/fleet-objects.js";

describe("a group that only its nodes can size", () => {
  it("goes by a node that has yet to report all that its type has", async () => {
    const fleet = await aFleet([
      aCapiCluster("eu/prod"),
      aMachineDeployment("eu/workers", { cluster: "prod", replicas: 3 }),
      aMachine("eu/first", { cluster: "prod", owners: { MachineDeployment: "workers" }, node: "first" }),
    ]);
    await listTypes(fleet, { large: { cpu: 8, memory: "32Gi", "example.com/licence": 1 } });
    const node = aNode("first", { labels: { [TYPE]: "large" }, capacity: { cpu: 8 } });
    const prod = await fleet.watch("eu/prod", [aQuota("all", { cpu: 100 }), node]);
    assert.deepEqual(await prod.usage("all", "cpu"), [8, 16]);
  });
});
