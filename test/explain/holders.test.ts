import assert from "node:assert/strict";
import { formatQuantity } from "../../src/model/quantity.js";
import { holdersOf } from "../../src/explain/holders.js";
import { nodes } from "../../src/quota/counting/nodes.js";
import { reservations } from "../../src/quota/reservations/reservations.js";
import { usages } from "../../src/quota/counting/usage.js";
import { admissionOf } from "../support/admission.js";
import { anAsk, aNode, aQuota, someNodes, TYPE } from "../support/builders.js";
import { aCluster } from "../support/cluster.js";
import { aFleet } from "../support/fleet.js";
import { aCapiCluster, aMachineDeployment } from "../support/fleet-objects.js";

const POOL = "karpenter.sh/nodepool";
const HOSTNAME = "kubernetes.io/hostname";

/** It fails if the rule reads nodes or reservations one by one. */
function holders({ ledger: { state }, id }, quota, resource) {
  const scan = (from, prefix) => {
    assert.ok(![nodes, reservations].includes(from.table ?? from));
    return state.scan(from, prefix);
  };
  const view = { scan, list: scan, counts: (tally, prefix) => state.counts(tally, prefix) };
  return holdersOf(view, state.get(usages, [id, quota]), resource).map(({ kind, name, amount }) =>
    [kind, name, formatQuantity(amount, resource)].filter(Boolean).join(" "),
  );
}

describe("who holds a quota's room", () => {
  it("goes by the amount of the resource, and leaves out what the quota does not select", async () => {
    const team = { team: "a" };
    const cluster = await aCluster([
      aQuota("a", { cpu: 200, nodes: 50 }, { select: team }),
      ...someNodes(3, { labels: { ...team, [POOL]: "web", [TYPE]: "c4" } }, "web"),
      aNode("web-large", { labels: { ...team, [POOL]: "web", [TYPE]: "c8" }, capacity: { cpu: 8 } }),
      aNode("huge", { labels: { ...team, [TYPE]: "c64" }, capacity: { cpu: 64 } }),
      aNode("bare", { labels: team, capacity: { cpu: 1 } }),
      ...someNodes(9, { labels: { [POOL]: "web" } }, "elsewhere"),
    ]);
    await cluster.reserve(anAsk(2, { labels: team }), { autoscaler: "cas" });
    await cluster.reserve(anAsk(1, { labels: team, capacity: { cpu: 2 } }), { autoscaler: "cas" });
    await cluster.reserve(anAsk(7, { labels: team }), { autoscaler: "gone", id: "released" });
    await cluster.release("released");

    assert.deepEqual(holders(cluster, "a", "cpu"), [
      "instanceType c64 64",
      "nodePool web 20",
      "reservations cas 10",
      "nodes 1",
    ]);
    assert.deepEqual(holders(cluster, "a", "nodes").slice(0, 2), ["nodePool web 4", "reservations cas 3"]);
  });

  it("adds up a Cluster API group's stored and admitted scale-ups", async () => {
    const group = (replicas) =>
      aMachineDeployment("eu/workers", { cluster: "prod", replicas, shape: { cpu: 4 } });
    const fleet = await aFleet([aCapiCluster("eu/prod"), group(2)]);
    const member = await fleet.watch("eu/prod", [aQuota("all", { cpu: 100 })]);
    await admissionOf(fleet).scale(group(5), { oldObject: group(2) });
    assert.deepEqual(holders(member, "all", "cpu"), ["scaleUp MachineDeployment/eu/workers 20"]);
  });

  it("gives only the sum of the nodes that are selected by hostname", async () => {
    const hosts = ["a", "b"].map((name) => aNode(name, { labels: { [HOSTNAME]: name, [POOL]: "web" } }));
    const cluster = await aCluster([aQuota("one", { cpu: 9 }, { select: { [HOSTNAME]: "a" } }), ...hosts]);
    assert.deepEqual(holders(cluster, "one", "cpu"), ["nodes 4"]);
  });
});
