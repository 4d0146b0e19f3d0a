import assert from "node:assert/strict";
import { anAsk, aQuota, someNodes } from "../../support/builders.js";
import { refuses } from "../../support/cluster.js";
import { aFleet } from "../../support/fleet.js";
import { aMachinePool, aNamespace, aProfile, someMachines } from "../../support/fleet-objects.js";

describe("pages of the fleet's lists", () => {
  let fleet;
  before(async () => {
    const names = ["eu/a", "eu/a-1", "eu/b", "eu-west/a", "us/a"];
    fleet = await aFleet([
      ...names.map((name) => aProfile(name, { labels: { last: name.at(-1) } })),
      ...["eu", "us"].map((name) => aNamespace(name, { set: "prod" })),
      ...[...someMachines(3, "eu/m", { cluster: "a" }), ...someMachines(2, "us/m")],
      aMachinePool("eu/hidden", { cluster: "a", providerIDs: ["test://1"] }),
    ]);
    for (const name of names) {
      const member = await fleet.watch(name, [aQuota("general", { nodes: 7 }), ...someNodes(2)]);
      await member.reserve(anAsk(9, { minCount: 1 }));
    }
  });

  for (const [call, field, count, request] of [
    ["getInventory", "clusters", 6, {}],
    ["getInventory", "quotas", 5, {}],
    ["getInventory", "clusters", 3, { inventory: "eu" }],
    ["getInventory", "clusters", 4, { clusterSet: "prod" }],
    ["getInventory", "clusters", 3, { selector: { matchLabels: { last: "a" } } }],
    ["listInventories", "inventories", 3, {}],
    ["listMachines", "machines", 5, {}],
    ["listMachines", "machines", 3, { cluster: "eu/a" }],
    ["listNodes", "nodes", 16, {}],
    ["listNodes", "nodes", 6, { cluster: "eu/a" }],
    ["listQuotas", "quotas", 5, {}],
    ["listReservations", "reservations", 5, {}],
    ["listDenials", "denials", 5, {}],
  ]) {
    it(`add up to the ${count} ${field} of ${call} ${JSON.stringify(request)}`, async () => {
      const whole = await fleet.api[call](request);
      const items = [];
      let pageToken = "";
      do {
        const page = await fleet.api[call]({ ...request, pageSize: 2, pageToken });
        assert.ok(page[field].length <= 2);
        assert.deepEqual(page.totalCapacity, whole.totalCapacity);
        items.push(...page[field]);
        pageToken = page.nextPageToken;
      } while (pageToken !== "");
      assert.deepEqual([items.length, items], [count, whole[field]]);
    });
  }

  it("refuse the token of another inventory's list", async () => {
    const { nextPageToken } = await fleet.api.getInventory({ inventory: "eu", pageSize: 1 });
    await refuses(fleet.names({ inventory: "us", pageToken: nextPageToken }), "INVALID_FIELD", /^page_token/);
  });
});
