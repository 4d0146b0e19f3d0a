import assert from "node:assert/strict";
import { Kind } from "../../../src/gen/quorate/v1/feed_pb.js";
import { MINUTE } from "../../../src/model/limits.js";
import { anAsk, aNode, aPolicy, aQuota } from "../../support/builders.js";
import { presentState, readFeed, summary } from "../../support/feed.js";
import { aFleet, follow } from "../../support/fleet.js";
import { aCapiCluster, aMachine, aMachineSet, aNamespace, aProfile } from "../../support/fleet-objects.js";

const general = aQuota("general", { nodes: 10 });

describe("the fleet's feed", () => {
  const gold = { labels: { tier: "gold" } };
  const objects = [
    ...[aCapiCluster("eu/a", gold), aCapiCluster("eu/b"), aProfile("us/a", gold)],
    ...[aMachineSet("eu/set", { cluster: "a" }), aMachine("eu/of-b", { cluster: "b" }), aMachine("eu/stray")],
  ];
  const ofEu = [
    "inventory eu",
    "cluster eu/a",
    "cluster eu/b",
    "machineGroup set",
    "machine of-b",
    "machine stray",
  ];
  for (const [request, expected] of [
    [{ inventory: "eu" }, ofEu],
    [{ inventory: "us" }, ["inventory us", "cluster us/a"]],
    [{ cluster: "eu/b" }, ["inventory eu", "cluster eu/b", "machine of-b"]],
    [{ cluster: "local" }, ["cluster local"]],
    [{ inventory: "us", cluster: "eu/b" }, []],
    [{ kinds: [Kind.INVENTORY, Kind.MACHINE_GROUP] }, ["inventory eu", "inventory us", "machineGroup set"]],
    [{ kinds: [Kind.CLUSTER], selector: { matchLabels: gold.labels } }, ["cluster eu/a", "cluster us/a"]],
  ]) {
    it(`filters by ${JSON.stringify(request)}`, async () => {
      const fleet = await aFleet();
      const reader = await follow(fleet, request);
      await fleet.apply(...objects);
      await reader.catchUp();
      assert.deepEqual(
        [...reader.picture.objects.values()].map(({ kind, value }) => `${kind} ${value.name}`),
        expected,
      );
      assert.deepEqual(reader.picture, await presentState(fleet.api, request));
    });
  }

  it("shows a namespace's clusters move when it is relabelled", async () => {
    const fleet = await aFleet([aNamespace("eu", { set: "test" }), aProfile("eu/a")]);
    const reader = await follow(fleet);
    await fleet.apply(aNamespace("eu", { set: "prod" }));
    const changes = await reader.catchUp();
    assert.deepEqual(
      changes.map((change) => [summary(change), change.object.value.clusterSet]),
      [
        ["MODIFIED inventory eu", "prod"],
        ["MODIFIED cluster eu/a", "prod"],
      ],
    );
    assert.deepEqual(
      [await fleet.names({ clusterSet: "test" }), await fleet.names({ clusterSet: "prod" })],
      [[], ["eu/a"]],
    );
  });

  it("takes a Machine from one cluster's readers when its cluster can no longer be told", async () => {
    const fleet = await aFleet([aCapiCluster("eu/a"), aMachine("eu/m")]);
    const kinds = [Kind.MACHINE];
    const [ofAll, ofA] = [await follow(fleet, { kinds }), await follow(fleet, { kinds, cluster: "eu/a" })];
    await fleet.apply(aCapiCluster("eu/b"));
    assert.deepEqual((await ofAll.catchUp()).map(summary), ["MODIFIED machine m"]);
    assert.deepEqual((await ofA.catchUp()).map(summary), ["DELETED machine m"]);
  });

  it("resumes from an old cursor under the names of each commit's time", async () => {
    const fleet = await aFleet([aProfile("eu/a"), aProfile("us/b")]);
    const member = await fleet.watch("eu/a", [], { identity: "same" });
    const { cursor } = await fleet.api.getInventory({});
    await member.apply(aNode("first"));
    await fleet.watch("us/b", [], { identity: "same" });
    await fleet.delete(aProfile("eu/a"));
    await member.apply(aNode("second"));
    await fleet.delete(aProfile("us/b"));
    await fleet.pass(MINUTE);

    const messages = await readFeed(
      fleet.api,
      { cursor, kinds: [Kind.NODE] },
      ({ changes }) => changes.length === 2,
    );
    assert.deepEqual(
      messages
        .flatMap(({ changes }) => changes)
        .map((change) => `${summary(change)} in ${change.object.value.cluster}`),
      [
        "ADDED node first in eu/a",
        "ADDED node first in us/b",
        "DELETED node first in eu/a",
        "ADDED node second in us/b",
        "DELETED node first in us/b",
        "DELETED node second in us/b",
      ],
    );
  });

  it("deletes a name's old objects before it adds their namesakes from the cluster that it now leads to", async () => {
    const fleet = await aFleet([
      aCapiCluster("eu/a"),
      aMachineSet("eu/set", { replicas: 2 }),
      aProfile("us/b"),
    ]);
    await fleet.watch("eu/a", [general], { identity: "old" });
    await (await fleet.watch("us/b", [general], { identity: "new" })).reserve(anAsk(1));
    await fleet.hub.register(aPolicy("v", { allowedResources: ["nodes"] }, { cluster: "eu/*" }));
    const reader = await follow(fleet, { cluster: "eu/a", kinds: [Kind.QUOTA, Kind.USAGE] });
    await fleet.mirror.reached("eu/a", "new");
    assert.deepEqual((await reader.catchUp()).map(summary), [
      "DELETED quota general",
      "ADDED quota general",
      "DELETED usage general",
      "ADDED usage general",
    ]);
  });
});
