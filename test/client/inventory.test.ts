import assert from "node:assert/strict";
import { all } from "../../src/cli/session.js";
import { aNode, aQuota } from "../support/builders.js";
import { aMachine, aProfile } from "../support/fleet-objects.js";
import { aStage } from "../support/stage.js";

describe("the client, on a fleet", () => {
  const stage = aStage();

  it("fetches every page of inventories, machines and clusters with their quotas", async () => {
    const members = ["eu/prod", "us/prod"];
    const { fleet, address } = await stage.fleet([
      ...members.map((name) => aProfile(name)),
      ...members.map((name) => aMachine(`${name}-a`, { node: "n" })),
    ]);
    for (const name of members) await fleet.watch(name, [aQuota("q", { nodes: 3 }), aNode("n")]);
    const client = stage.client(address);
    const pageSize = 1;

    const inventories = await all(client.listInventories({ pageSize }));
    const machines = await all(client.listMachines({ cluster: "", pageSize }));
    assert.deepEqual(
      [inventories.map(({ name }) => name), machines.map(({ cluster }) => cluster)],
      [["eu", "us"], members],
    );

    const paged = await client.getInventory({ pageSize });
    assert.deepEqual(paged, await fleet.api.getInventory({}));
    assert.deepEqual([paged.clusters.length, paged.quotas.length, paged.totalCapacity.nodes], [3, 2, "2"]);
  });
});
