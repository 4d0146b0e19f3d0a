import assert from "node:assert/strict";
import { ChangeType, Kind } from "../../../src/gen/quorate/v1/feed_pb.js";
import { AssignmentPhase } from "../../../src/gen/quorate/v1/inventory_pb.js";
import { anAssignment, asking, askingKey, POLICY } from "../../support/assignments.js";
import { aFleet, follow, reasonsOf } from "../../support/fleet.js";
import { aNamespace, aProfile } from "../../support/fleet-objects.js";

const EU = aNamespace("eu", { labels: { [POLICY]: "delete" } });
const READY = { phase: "Ready", clusterIdentity: "uid-of-eu-prod", memberNamespace: { name: "team" } };

const aTeam = (...clusters) => aNamespace("team", { labels: asking(...clusters) });

function line({ namespace, cluster, phase, problems }) {
  return [namespace, cluster, AssignmentPhase[phase], ...reasonsOf(problems)].join(" ");
}

async function listed(fleet, request = {}) {
  return (await fleet.api.listAssignments(request)).assignments.map(line);
}

describe("assignments in the API", () => {
  it("says what a label is waiting for, as each thing is put right", async () => {
    const fleet = await aFleet([aTeam("eu/prod")]);
    for (const [remedy, reason] of [
      [aNamespace("eu", { labels: { [POLICY]: "true" } }), "InventoryNotFound"],
      [EU, "InventoryNotOptedIn"],
      [aProfile("eu/prod"), "ClusterNotFound"],
      [anAssignment("team", "eu/prod", { status: READY }), "NotMade"],
    ]) {
      assert.deepEqual(await listed(fleet), [`team eu/prod PENDING ${reason}`]);
      await fleet.apply(remedy);
    }
    assert.deepEqual(await listed(fleet), ["team eu/prod READY"]);
    await fleet.apply(aTeam());
    assert.deepEqual(await listed(fleet), ["team eu/prod TERMINATING"]);
    await fleet.delete(anAssignment("team", "eu/prod"));
    assert.deepEqual(await listed(fleet), []);
  });

  it("shows an inventory's label once for each cluster, and once while there is none", async () => {
    const [one, two] = [aProfile("eu/one"), aProfile("eu/two.example.com")];
    const fleet = await aFleet([EU, aTeam("eu")]);
    assert.deepEqual(await listed(fleet), ["team eu/* PENDING ClusterNotFound"]);
    await fleet.apply(one, two);
    assert.deepEqual(await listed(fleet), [
      "team eu/one PENDING NotMade",
      "team eu/two.example.com PENDING NotMade",
    ]);
    await fleet.delete(one, two);
    assert.deepEqual(await listed(fleet), ["team eu/* PENDING ClusterNotFound"]);
  });

  it('takes only "false" for a label that does not ask', async () => {
    const labels = { [askingKey("eu/a")]: "false", [askingKey("eu/b")]: "True" };
    const fleet = await aFleet([EU, aNamespace("team", { labels })]);
    assert.deepEqual(await listed(fleet), ["team eu/b PENDING ClusterNotFound"]);
  });

  it("offers only clusters where the assignment is ready, and for this namespace and this cluster", async () => {
    const names = ["eu/prod", "eu/rebuilt", "eu/forged", "eu/unasked"];
    const fleet = await aFleet([EU, aTeam(...names.slice(0, 3)), ...names.map((name) => aProfile(name))]);
    await Promise.all(names.map((name) => fleet.watch(name)));
    await fleet.apply(
      anAssignment("team", "eu/prod", { status: READY }),
      anAssignment("team", "eu/rebuilt", { status: READY }),
      anAssignment("team", "eu/forged", { status: READY, hubUid: "another", finalizers: [] }),
      anAssignment("team", "eu/unasked", { status: READY, finalizers: [] }),
    );
    assert.deepEqual(await listed(fleet), [
      "team eu/forged PENDING ObjectInTheWay",
      "team eu/prod READY",
      "team eu/rebuilt PENDING IdentityChanged",
      "team eu/unasked PENDING NotAsked",
    ]);
    assert.deepEqual(await fleet.eligible({ assignedNamespace: "team" }), ["eu/prod"]);
    assert.deepEqual((await fleet.excluded({ assignedNamespace: "other" }))["eu/prod"], ["NotAssigned"]);
  });

  it("lists in pages, by namespace and by cluster", async () => {
    const labels = asking("eu/x", "eu/y");
    const fleet = await aFleet(["a", "b"].map((name) => aNamespace(name, { labels })));
    for (const [filter, expected] of [
      [{}, ["a eu/x", "a eu/y", "b eu/x", "b eu/y"]],
      [{ namespace: "b" }, ["b eu/x", "b eu/y"]],
      [{ cluster: "eu/y" }, ["a eu/y", "b eu/y"]],
      [{ namespace: "b", cluster: "eu/x" }, ["b eu/x"]],
    ]) {
      const pages = [];
      let pageToken = "";
      do {
        const page = await fleet.api.listAssignments({ ...filter, pageSize: 1, pageToken });
        pages.push(page.assignments.map(({ namespace, cluster }) => `${namespace} ${cluster}`).join());
        pageToken = page.nextPageToken;
      } while (pageToken);
      assert.deepEqual(pages, expected);
    }
  });

  it("feeds a reader of one inventory nothing of another", async () => {
    const fleet = await aFleet([EU, aProfile("eu/prod"), aProfile("us/prod")]);
    const { catchUp } = await follow(fleet, { inventory: "eu", kinds: [Kind.ASSIGNMENT] });
    await fleet.apply(aTeam("eu/prod", "us/prod", "asia"));
    await fleet.apply(anAssignment("team", "eu/prod", { status: READY }));
    assert.deepEqual(
      (await catchUp()).map(({ type, object }) => `${ChangeType[type]} ${line(object.value)}`),
      ["ADDED team eu/prod PENDING NotMade", "MODIFIED team eu/prod READY"],
    );
  });
});
