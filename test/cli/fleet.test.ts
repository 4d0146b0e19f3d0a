import assert from "node:assert/strict";
import { qualified } from "../../src/cli/flags/cluster-names.js";
import { anAsk, aNode, aQuota } from "../support/builders.js";
import {
  aMachine,
  aMachineDeployment,
  aNamespace,
  aProfile,
  OTHER_SET_LABEL,
} from "../support/fleet-objects.js";
import { aStage } from "../support/stage.js";

describe("commands on a fleet", () => {
  const stage = aStage();
  const gpu = { labels: { pool: "gpu" } };

  /** "us/mirror" is a second name of "eu/prod", and "us/edge" is not watched. */
  async function twoInventories() {
    const service = await stage.fleet([
      aNamespace("eu", { set: "europe" }),
      aNamespace("us"),
      aProfile("eu/prod", {
        version: "v1.34.1",
        labels: { tier: "gold" },
        properties: { note: "evil\x1b[2J" },
      }),
      aProfile("us/prod"),
      aProfile("us/mirror"),
      aProfile("us/edge", { labels: { "x-k8s.io/cluster-manager": "other" } }),
      aMachineDeployment("eu/gpu", { cluster: "prod", replicas: 4, shape: { cpu: 2, labels: "pool=gpu" } }),
      aMachineDeployment("eu/web", { cluster: "prod", replicas: 9, shape: { cpu: 2, labels: "pool=web" } }),
      aMachine("eu/gpu-a", { cluster: "prod", owners: { MachineDeployment: "gpu" } }),
      aMachine("us/stray"),
    ]);
    const { fleet } = service;
    await fleet.hub.apply(aQuota("of-hub", { nodes: 1 }));
    await fleet.watch("eu/prod", [aQuota("of-eu", { nodes: 4 }, { select: gpu.labels })], {
      identity: "one",
    });
    await fleet.watch("us/mirror", [], { identity: "one" });
    const us = await fleet.watch("us/prod", [aQuota("of-us", { nodes: 5 }), aNode("n")]);
    await us.reserve(anAsk(1), { id: "up" });
    return service;
  }

  /** A table's rows, with "|" between their first cells. */
  const cells = ({ stdout }, count) =>
    stdout
      .trimEnd()
      .split("\n")
      .map((line) => line.split(/ {3,}/).slice(0, count).join("|"));

  it("get clusters, inventories and machines, with their problems", async () => {
    const { fleet, run } = await twoInventories();
    await fleet.apply(
      aNamespace("torn", { set: "a", labels: { [OTHER_SET_LABEL]: "b" } }),
      aProfile("torn/x"),
    );
    const [clusters, labelled, inventories, machines, ofSet] = await Promise.all(
      [
        "get clusters -n us",
        "get clusters -l tier=gold -o json",
        "get inventory",
        "get machines",
        "get machines --cluster-set europe",
      ].map((words) => run(words)),
    );
    assert.deepEqual(cells(clusters).slice(0, 2), [
      "NAME|SET|VERSION|HEALTH|SYNC|CAPACITY|PROBLEMS",
      "us/edge|<none>|<none>|Healthy|NotWatched|<unknown>|ManagerMismatch",
    ]);
    assert.deepEqual(cells(clusters, 1).slice(2), ["us/mirror", "us/prod"]);
    assert.deepEqual(
      JSON.parse(labelled.stdout).clusters.map(({ name }) => name),
      ["eu/prod"],
    );
    assert.deepEqual(cells(inventories, 3).slice(1), ["eu|europe|1", "torn|<none>|1", "us|<none>|3"]);
    assert.match(inventories.stdout, /^torn .*ClusterSetConflict: .*make them agree$/m);
    assert.match(machines.stdout, /^us +stray +<none> .*ClusterAmbiguous: .*set spec.clusterName$/m);
    assert.deepEqual(cells(ofSet).slice(1), ["eu|gpu-a|eu/prod|gpu|Provisioning|<none>|<none>"]);
  });

  it("list across clusters, and say which they could not read", async () => {
    const { run } = await twoInventories();
    const [all, ofInventory, reservations] = await Promise.all(
      ["get quotas -A", "get quotas -n us", "get reservations -A"].map((words) => run(words)),
    );
    assert.deepEqual(cells(all, 2), ["CLUSTER|NAME", "eu/prod|of-eu", "local|of-hub", "us/prod|of-us"]);
    assert.deepEqual(cells(ofInventory, 2), ["CLUSTER|NAME", "us/mirror|of-eu", "us/prod|of-us"]);
    assert.deepEqual(cells(reservations, 2), ["CLUSTER|ID", "us/prod|up"]);
    assert.equal(all.stderr, "Not read: us/edge (not watched).\n");
  });

  it("take a bare name that one cluster has, and never guess", async () => {
    const { run } = await twoInventories();
    const [unique, namesakes, inInventory, ...refused] = await Promise.all(
      [
        "get cluster edge",
        "get cluster prod -A",
        "get nodes --cluster prod -n us",
        "describe cluster prod",
        "why --cluster nope",
        "release up -n us",
      ].map((words) => run(words)),
    );
    assert.deepEqual(
      [unique, namesakes, inInventory].map((each) => cells(each, 1)),
      [
        ["NAME", "us/edge"],
        ["NAME", "eu/prod", "us/prod"],
        ["NAME", "n"],
      ],
    );
    assert.deepEqual(
      refused.map(({ code, stderr }) => [code, stderr.trimEnd()]),
      [
        [2, 'error: "prod" could be any of eu/prod, us/prod; give the full name, or its inventory with -n'],
        [2, 'error: there is no cluster "nope"; "quorate get clusters" lists the clusters'],
        [2, "error: -n names an inventory; choose one of its clusters with --cluster"],
      ],
    );
  });

  it("look up no name in a hub that is half read", async () => {
    const { run } = await stage.fleet([aProfile("eu/prod")], { loading: true });
    assert.match((await run("get cluster prod")).stderr, /the hub has not been read through yet/);
  });

  it("need the service only for a bare name without -n", () => {
    const cases = [
      ["local", "eu", "local"],
      ["us/prod", "eu", "us/prod"],
      ["prod", "eu", "eu/prod"],
      ["*", "eu", "eu/*"],
      ["*", undefined, "*"],
      ["prod", undefined, undefined],
    ];
    assert.deepEqual(
      cases.map(([name, namespace]) => [name, namespace, qualified(name, namespace)]),
      cases,
    );
  });

  it("describe a cluster, and pass no unwatched one off as empty", async () => {
    const { run } = await twoInventories();
    const [prod, edge] = await Promise.all([
      run("describe cluster prod -n eu"),
      run("describe cluster edge"),
    ]);
    assert.match(
      prod.stdout,
      /Identity: +one\nClusterSet: +europe\n.*\nVersion: +v1.34.1\nHealth: +Healthy\nSync: +Current/,
    );
    assert.match(prod.stdout, /Properties:\n {2}note=evil\\u001b\[2J\n[^]*of-eu/);
    assert.match(prod.stdout, /MachineDeployment +gpu +<none> +4 +0 +3 nodes/);
    assert.match(
      edge.stdout,
      /Sync: +Not watched.*\nCapacity: +<unknown>\nProblem: +ManagerMismatch[^]*Quotas:\n {2}<unknown>/,
    );
  });

  it("name the machine groups that hold a quota, under any name of their cluster", async () => {
    const { run } = await twoInventories();
    const [why, described] = await Promise.all([
      run("why --cluster eu/prod"),
      run("describe quota of-eu --cluster mirror"),
    ]);
    const holders =
      "  3 nodes of cpu=2 held by MachineDeployment eu/gpu, which wants 4 and has 1\n  1 node, provisioning\n";
    assert.equal(
      why.stdout,
      `Quota "of-eu" is full. It allows 4 nodes: 1 used, 3 reserved.\n${holders}` +
        "  → Raise the limit, in eu/prod: kubectl edit capacityquota of-eu\n" +
        "  → Or stop waiting for machines that have not come, on the hub: kubectl scale machinedeployment.cluster.x-k8s.io gpu -n eu --replicas=1\n",
    );
    assert.ok(described.stdout.includes(`Held by:\n${holders}\n`), described.stdout);
  });

  it("say why an unwatched cluster gets nothing, and how to cure each problem", async () => {
    const { fleet, run } = await twoInventories();
    const { code, stdout } = await run("why --cluster edge");
    assert.equal(code, 1);
    assert.match(
      stdout,
      /^Cluster "us\/edge" is not watched[^]*→ Serve with --watch-members[^]*members\/us\/edge\//,
    );
    assert.match(stdout, /→ Make the two agree: kubectl edit clusterprofile edge -n us\n/);

    await fleet.apply(aNamespace("us", { set: "america" }));
    await fleet.watch("us/prod", [], { identity: "one" });
    const { findings } = await fleet.api.explain({ cluster: "us/prod" });
    assert.deepEqual(
      findings.filter(({ quota }) => !quota).map(({ reason, remedies }) => [reason, remedies.length]),
      [
        ["ClusterSetConflict", 1],
        ["IdentityChanged", 1],
      ],
    );
  });

  it("advise on credentials, and not on flags, when those keep a cluster from being watched", async () => {
    const { fleet } = await twoInventories();
    await fleet.apply(aProfile("us/edge"));
    await fleet.mirror.failedToReach("us/edge", {
      reason: "CredentialsRefused",
      message: "no",
      lasting: true,
    });
    const [unwatched, refused] = (await fleet.api.explain({ cluster: "us/edge" })).findings;
    assert.deepEqual([unwatched.reason, unwatched.remedies, refused.cause], ["NotWatched", [], "no"]);
    assert.match(refused.remedies[0].description, /inline/);
  });

  it("watch the fleet's kinds, in one inventory, naming each object's cluster", async () => {
    const { fleet, address } = await twoInventories();
    const running = stage.start(
      `watch inventories clusters machinegroups machines usage -n eu --server ${address}`,
    );
    await running.until(() => assert.match(running.stdout, /usage/));
    await fleet.apply(aNamespace("us", { labels: { a: "b" } }), aProfile("eu/new"));
    await running.until(() => assert.match(running.stdout, /ADDED +cluster +eu\/new: not watched/));
    assert.deepEqual(
      running.stdout
        .split("\n")
        .slice(0, 6)
        .map((line) => line.replace(/^\S+ ADDED +/, "")),
      [
        "inventory    eu: 1 cluster, in set europe",
        "cluster      eu/prod: current, healthy, v1.34.1, in set europe",
        "machinegroup eu/gpu in eu/prod: MachineDeployment with 0 of 4 ready, holding room for 3",
        "machinegroup eu/web in eu/prod: MachineDeployment with 0 of 9 ready, holding room for 9",
        "machine      eu/gpu-a in eu/prod: provisioning, no node",
        "usage        of-eu in eu/prod: 1 used and 3 reserved of 4 nodes",
      ],
    );
    assert.doesNotMatch(running.stdout, /\bus\b/);
  });
});
