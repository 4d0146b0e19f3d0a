import assert from "node:assert/strict";
import { noteContact } from "../../src/fleet/inventory/contacts.js";
import { observeHub } from "../../src/fleet/hub-objects.js";
import { observe } from "../../src/quota/observe.js";
import { aNode, aQuota } from "../support/builders.js";
import { project, refuses } from "../support/cluster.js";
import { aFleet, projectHub } from "../support/fleet.js";
import { aMachine, aMachinePool, aMachineSet, aProfile, someMachines } from "../support/fleet-objects.js";
import { readsOf } from "../support/reads.js";

const ofSet = { cluster: "c0", owners: { MachineSet: "set" } };
const ofPool = { cluster: "c0", owners: { MachinePool: "pool" } };
const properties = { region: "eu-west-1", gpus: 8, memory: "512Gi" };

async function aFleetOf(clusters, machines) {
  const fleet = await aFleet([
    ...Array.from({ length: clusters }, (_, index) => aProfile(`eu/c${index}`, { properties })),
    ...[aMachineSet("eu/set", { cluster: "c0" }), aMachinePool("eu/pool", { cluster: "c0" })],
    ...[...someMachines(machines / 2, "eu/s", ofSet), ...someMachines(machines / 2, "eu/p", ofPool)],
    ...[
      aMachine("eu/first", { ...ofSet, node: "first" }),
      aMachine("eu/second", { ...ofSet, node: "second" }),
    ],
  ]);
  await fleet.watch("eu/c0", [aQuota("general", { nodes: 1 })], { identity: "id" });
  return fleet;
}

describe("with 5,000 clusters and 500 Machines in one namespace", () => {
  let small, large;
  before(async () => ([small, large] = [await aFleetOf(10, 10), await aFleetOf(5000, 500)]));

  function assertSameReads(command) {
    // A command that is ignored, or a counter that misses its reads, would cost the same at any size.
    for (const { ledger } of [small, large])
      assert.ok(ledger.preview(command).state !== ledger.state, "it changes nothing");
    assert.ok(readsOf(small, command) > 0);
    assert.equal(readsOf(large, command), readsOf(small, command));
  }

  const arrivalOf = (object) => observeHub([projectHub(object)]);
  for (const [work, command] of Object.entries({
    "a new cluster": arrivalOf(aProfile("eu/new")),
    "reaching a cluster": noteContact("eu/c1", { identity: "other" }),
    "a set's new Machine": arrivalOf(aMachine("eu/new", ofSet)),
    "a pool's new Machine": arrivalOf(aMachine("eu/new", ofPool)),
    "scaling a set": arrivalOf(aMachineSet("eu/set", { cluster: "c0", replicas: 999 })),
  })) {
    it(`${work} reads as many records as with 10 of each`, () => {
      assertSameReads(command);
    });
  }

  it("so does a Node's arrival, once its group's shape is known", async () => {
    for (const { mirror } of [small, large]) await mirror.cluster("id").put([project(aNode("first"))]);
    assertSameReads(observe("id", [project(aNode("second"))]));
  });

  it("an ordinary expression is answered, and one that is costly on every cluster is refused", async () => {
    const expression =
      "cluster.properties.region.matches('^eu-(west|north)-[0-9]+$') && int(cluster.properties.gpus) > 4";
    assert.equal((await large.api.listEligibleClusters({ expression, limit: 1 })).eligibleCount, 5000);
    const ten = "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]";
    await refuses(
      large.eligible({ expression: `${ten}.all(a, ${ten}.all(b, a + b >= 0))` }),
      "LIMIT_EXCEEDED",
      /all clusters together/,
    );
  });
});
