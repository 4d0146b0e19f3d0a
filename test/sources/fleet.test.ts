import assert from "node:assert/strict";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { inspect } from "node:util";
import { SyncState } from "../../src/gen/quorate/v1/inventory_pb.js";
import { clusterNamed, confirmations, confirmedTime } from "../../src/quota/clusters/clusters.js";
import { identityOf } from "../../src/sources/members/identity.js";
import { readProviders } from "../../src/sources/members/providers.js";
import { anAsk, aPolicy } from "../support/builders.js";
import { aCertificate } from "../support/certificates.js";
import { refuses } from "../support/cluster.js";
import { ALL_CRDS } from "../support/crds.js";
import { eventually } from "../support/eventually.js";
import {
  aCapiCluster,
  aMachine,
  aMachineDeployment,
  aNamespace,
  aProfile,
  aTemplate,
} from "../support/fleet-objects.js";
import { watchHub } from "../support/hub.js";
import { KUBE_PROGRAMS, LIMITED_USER, startKube } from "../support/kube.js";
import { nodeObject, nodeObjects, quotaObject } from "../support/kube-objects.js";
import { aReachableProfile, aSecret, endpointOf, writeProviders } from "../support/members.js";
import { needs } from "../support/programs.js";
import { serve } from "../support/service.js";
import { tcpProxy } from "../support/tcp-proxy.js";

describe("a hub and two members, all real API servers", function () {
  this.timeout(90_000);
  needs(...KUBE_PROGRAMS, "openssl");

  // One is reached through an access provider's program, and one with the client certificate in a Secret.
  let folder, hub, east, west, westUser, providerFile, service;
  const becomes = (name, state) =>
    eventually(async () => assert.equal(await service.sync(name), state), 20_000);
  const hasProblems = (name, reasons) =>
    eventually(async () => assert.deepEqual(await service.problems(name), reasons));
  const nodesOf = async (cluster) => (await service.api.listNodes({ cluster })).nodes.map(({ name }) => name);
  async function usageOf(cluster) {
    const { quota } = await service.api.getQuota({ cluster, name: "all" });
    assert.ok(quota.usage, `it is not enforced: ${inspect(quota, { depth: 5 })}`);
    return quota.usage;
  }
  const eligible = async (count) => {
    const answer = await service.api.listEligibleClusters({
      roomFor: anAsk(count),
      order: [{ by: { case: "room", value: true }, descending: true }],
    });
    return answer.eligible.map(({ cluster, room }) => [cluster.name, room]);
  };

  before(async () => {
    folder = mkdtempSync(join(tmpdir(), "quorate-"));
    const { certFile, cert, key } = await aCertificate(folder, "/CN=capi/O=system:masters");
    westUser = { "client-certificate-data": btoa(cert), "client-key-data": btoa(key) };
    [hub, east, west] = await Promise.all([
      startKube({ crds: ALL_CRDS }),
      startKube({ crds: ["CapacityQuota"] }),
      startKube({ crds: ["CapacityQuota"], flags: [`--client-ca-file=${certFile}`] }),
    ]);
    providerFile = writeProviders(folder, [east, west]);
    await east.create(quotaObject("all", { nodes: 6 }), ...nodeObjects("east", 2));
    await west.create(quotaObject("all", { nodes: 3 }), ...nodeObjects("west", 1));
    await hub.apply(
      aNamespace("eu"),
      aReachableProfile("eu/east", east),
      aCapiCluster("eu/west"),
      aSecret("eu/west", west, westUser),
    );
    service = await watchHub(hub.kubeconfig, { providers: await readProviders(providerFile) });
    await Promise.all(["local", "eu/east", "eu/west"].map((name) => becomes(name, "CURRENT")));
  });

  after(async () => {
    await service?.stop();
    await Promise.all([hub, east, west].map((kube) => kube?.stop()));
    if (folder) rmSync(folder, { recursive: true });
  });

  it("shows both members' nodes and quotas, through the built program", async () => {
    const flags = [
      "--kubeconfig",
      hub.kubeconfig,
      "--watch-members",
      "--clusterprofile-provider-file",
      providerFile,
    ];
    const program = await serve(flags);
    try {
      const { clusters, quotas } = await eventually(async () => {
        const inventory = await program.inventory.getInventory({ inventory: "eu" });
        assert.deepEqual(
          inventory.clusters.map(({ sync }) => sync.state),
          [SyncState.CURRENT, SyncState.CURRENT],
        );
        return inventory;
      }, 20_000);
      assert.deepEqual(
        clusters.map(({ name, capacity }) => [name, capacity.nodes]),
        [
          ["eu/east", "2"],
          ["eu/west", "1"],
        ],
      );
      assert.deepEqual(
        quotas.map(({ cluster, usage }) => [cluster, usage.headroom.nodes]),
        [
          ["eu/east", "4"],
          ["eu/west", "2"],
        ],
      );
      assert.equal(
        clusters[0].identity,
        (await east.call("GET", "/api/v1/namespaces/kube-system")).metadata.uid,
      );
    } finally {
      assert.equal((await program.stop("SIGTERM")).code, 0);
    }
  });

  it("writes the status of members' quotas, through connections that know where they lead", async () => {
    const providers = await readProviders(providerFile);
    const writer = await watchHub(hub.kubeconfig, { providers, writeStatus: true });
    try {
      for (const [name, kube] of Object.entries({ "eu/east": east, "eu/west": west })) {
        const statusOf = async () => (await kube.get(quotaObject("all", {}))).status.conditions[0].status;
        await eventually(async () => assert.equal(await statusOf(), "True"), 20_000);
        const { metadata } = await kube.call("GET", "/api/v1/namespaces/kube-system");
        const { client } = writer.connections.of(clusterNamed(writer.ledger.state, name).id);
        assert.equal(await identityOf(client), metadata.uid);
      }
    } finally {
      await writer.stop();
    }
    assert.deepEqual([...writer.connections.all()], []);
  });

  it("picks the member with headroom, and the other once a reservation has filled it", async () => {
    assert.deepEqual(await eligible(2), [
      ["eu/east", 4],
      ["eu/west", 2],
    ]);
    assert.deepEqual(await eligible(3), [["eu/east", 4]]);
    assert.ok((await service.api.reserve({ cluster: "eu/east", id: "job", asks: [anAsk(4)] })).granted);
    assert.deepEqual(await eligible(1), [["eu/west", 2]]);
    await service.api.releaseReservation({ cluster: "eu/east", id: "job" });
  });

  it("holds room for a group by its template, and counts a Machine once when its Node joins", async () => {
    const group = aMachineDeployment("eu/workers", { cluster: "west", replicas: 2, template: "large" });
    const machine = aMachine("eu/workers-1", {
      cluster: "west",
      providerID: "test://1",
      owners: { MachineDeployment: "workers" },
    });
    const counts = (used, reserved) =>
      eventually(async () => {
        const usage = await usageOf("eu/west");
        assert.deepEqual([usage.used.nodes, usage.reserved.nodes], [used, reserved]);
      });
    await hub.apply(aTemplate("eu/large", { cpu: "16" }), group);
    await counts("1", "2");
    await eventually(async () => {
      assert.deepEqual(
        (await service.api.getCluster({ cluster: "eu/west" })).machineGroups[0].node.capacity,
        { cpu: "16" },
      );
    });
    await hub.apply(machine);
    await counts("2", "1");
    const node = nodeObject("joined", {}, { providerID: "test://1" });
    await west.create(node);
    await eventually(async () => assert.deepEqual(await nodesOf("eu/west"), ["joined", "west-0"]));
    await counts("2", "1");

    await Promise.all([hub.delete(group, machine), west.delete(node)]);
    await counts("1", "0");
  });

  it("finds a namespace and a cluster made later, and ends the watches of one that is removed", async () => {
    // A second name for west, through a proxy that can tell when its connections end.
    await hub.delete(aCapiCluster("eu/west"));
    await eventually(() => refuses(service.cluster("eu/west"), "CLUSTER_NOT_FOUND"));
    const open = new Set();
    const proxy = await tcpProxy(new URL(west.url).host, (near) => {
      open.add(near.on("close", () => open.delete(near)));
      return {};
    });
    try {
      await service.api.registerValidator({
        validator: aPolicy("cpu-only", { allowedResources: ["cpu"] }, { cluster: "us/*" }),
      });
      const endpoint = { ...endpointOf(west), server: `https://${proxy.address}` };
      await hub.apply(
        aNamespace("us"),
        aCapiCluster("us/late"),
        aSecret("us/late", west, westUser, endpoint),
      );
      await becomes("us/late", "CURRENT");
      assert.deepEqual(await nodesOf("us/late"), ["west-0"]);
      const { latest } = (await service.api.getQuota({ cluster: "us/late", name: "all" })).quota;
      assert.deepEqual(
        latest.verdicts.map(({ validator }) => validator),
        ["well-formed", "cpu-only"],
      );
      assert.ok(open.size > 0);

      await hub.delete(aCapiCluster("us/late"));
      await eventually(() => assert.equal(open.size, 0));
    } finally {
      await proxy.stop();
      await hub.apply(aCapiCluster("eu/west"));
    }
    await becomes("eu/west", "CURRENT");
  });

  it("has one headroom for a cluster with two names, and reads it through whichever may", async () => {
    await east.allow(LIMITED_USER, "identity", [
      { apiGroups: [""], resources: ["namespaces"], verbs: ["get"] },
    ]);
    const [first, weak] = [
      aReachableProfile("eu/east", east),
      aReachableProfile("us/weak", east, { user: "limited" }),
    ];
    await hub.apply(weak);
    await becomes("us/weak", "CURRENT");
    assert.deepEqual(await eligible(3), [["eu/east", 4]]);

    await hub.delete(first);
    await becomes("us/weak", "STALE");
    assert.match((await service.cluster("us/weak")).sync.message, /allow the verb "list" on/);
    await hub.apply(first);
    await becomes("us/weak", "CURRENT");
    await hub.delete(weak);
  });

  it("is one cluster with the hub when the hub lists itself", async () => {
    const itself = [aCapiCluster("us/hub"), aSecret("us/hub", hub)];
    // The policy for "us" would reject the quota, if the hub got that name first.
    await service.api.unregisterValidator({ cluster: "us/*", name: "cpu-only" });
    await hub.apply(...itself, quotaObject("all", { nodes: 1 }));
    await becomes("us/hub", "CURRENT");
    await eventually(() => usageOf("us/hub"));
    assert.ok((await service.api.reserve({ cluster: "us/hub", id: "only", asks: [anAsk(1)] })).granted);
    assert.equal((await usageOf("local")).headroom.nodes, "0");
    await hub.delete(...itself);
  });

  it("takes a stopped member for STALE, goes on with the other, and recovers by itself", async () => {
    east.signal("SIGSTOP");
    try {
      await west.create(nodeObject("meanwhile"));
      await eventually(async () => assert.deepEqual(await nodesOf("eu/west"), ["meanwhile", "west-0"]), 3000);
      await west.delete(nodeObject("meanwhile"));
      await service.skip(65_000);
      await becomes("eu/west", "CURRENT");
      assert.equal(await service.sync("eu/east"), "STALE");
      assert.deepEqual(await eligible(1), [["eu/west", 2]]);
      await refuses(
        service.api.reserve({ cluster: "eu/east", id: "no", asks: [anAsk(1)] }),
        "CLUSTER_NOT_CURRENT",
      );
      await hasProblems("eu/east", ["Unreachable"]);
    } finally {
      east.signal("SIGCONT");
    }
    await becomes("eu/east", "CURRENT");
    await hasProblems("eu/east", []);
  });

  it("confirms members together, but not one whose etcd has stopped", async () => {
    const idOf = (name) => clusterNamed(service.ledger.state, name).id;
    const isShared = (name) => service.ledger.state.get(confirmations, [idOf(name)]).shared;
    await eventually(() => assert.ok(isShared("eu/east") && isShared("eu/west")), 20_000);
    const [, etcd] = west.pids;
    process.kill(etcd, "SIGSTOP");
    try {
      await eventually(() => assert.ok(!isShared("eu/west")), 20_000);
      await service.skip(65_000);
      await becomes("eu/east", "CURRENT");
      const now = service.ledger.now();
      await eventually(() => assert.ok(confirmedTime(service.ledger.state, idOf("eu/east")) > now), 20_000);
      assert.equal(await service.sync("eu/west"), "STALE");
    } finally {
      process.kill(etcd, "SIGCONT");
    }
    await becomes("eu/west", "CURRENT");
  });

  it("refuses a Secret that names a program or a file, and runs or reads nothing", async () => {
    const marker = join(folder, "ran");
    const exec = { apiVersion: "client.authentication.k8s.io/v1", command: "touch", args: [marker] };
    // These would work if they were read.
    const { certFile, keyFile } = await aCertificate(folder);
    const refused = {
      exec: [{ exec }],
      "auth-provider": [{ "auth-provider": { name: "exec", config: { exec } } }],
      "client-certificate": [{ "client-certificate": certFile, "client-key": keyFile }],
      "certificate-authority": [westUser, { server: west.url, "certificate-authority": west.caFile }],
    };
    for (const [key, credentials] of Object.entries(refused)) {
      await hub.apply(aCapiCluster(`us/${key}`), aSecret(`us/${key}`, west, ...credentials));
    }
    for (const key of Object.keys(refused)) {
      await hasProblems(`us/${key}`, ["CredentialsRefused"]);
      const { sync, identity } = await service.cluster(`us/${key}`);
      assert.deepEqual([sync.state, identity], [SyncState.NOT_WATCHED, ""]);
      assert.match(
        sync.message,
        key === "exec"
          ? /names a program, and no provider/
          : new RegExp(`has "${key}"; only inline credentials`),
      );
    }
    assert.ok(!existsSync(marker));
  });

  it("says why a member has no credentials, and refuses capacity calls for it", async () => {
    const foreign = { name: "vault", cluster: endpointOf(east) };
    await hub.apply(aProfile("us/foreign", { accessProviders: [foreign] }), aCapiCluster("us/new"));
    await Promise.all(["us/foreign", "us/new"].map((name) => becomes(name, "NOT_WATCHED")));
    const check = (cluster) => service.api.checkCapacity({ cluster, asks: [anAsk(1)] });
    await refuses(check("us/foreign"), "CLUSTER_NOT_WATCHED", /has none of its access providers, "vault"/);
    await refuses(check("us/new"), "CLUSTER_NOT_WATCHED", /the Secret "us\/new-kubeconfig".* is not there/);
  });

  it("picks up a rotated Secret, and gives one that leads elsewhere nothing to inherit", async () => {
    await hub.apply(aSecret("eu/west", west, { token: "revoked" }));
    await hasProblems("eu/west", ["Unreachable"]);
    await hub.apply(aSecret("eu/west", west));
    await hasProblems("eu/west", []);
    await becomes("eu/west", "CURRENT");
    assert.ok((await service.api.reserve({ cluster: "eu/west", id: "old", asks: [anAsk(1)] })).granted);

    await hub.delete(aReachableProfile("eu/east", east));
    await hub.apply(aSecret("eu/west", east));
    await hasProblems("eu/west", ["IdentityChanged"]);
    await becomes("eu/west", "CURRENT");
    assert.deepEqual(await nodesOf("eu/west"), ["east-0", "east-1"]);
    const { reservations } = await service.api.listReservations({ cluster: "eu/west" });
    assert.ok(!reservations.some(({ id }) => id === "old"));
    assert.equal((await usageOf("eu/west")).reserved.nodes, "0");
  });

  it("has let no credential into the ledger or the log", async () => {
    const { records } = await service.store.snapshot();
    const everything = JSON.stringify([...records]) + service.logged();
    assert.match(everything, /eu\/west/);
    const secrets = [
      east.tokenOf("admin"),
      west.tokenOf("admin"),
      westUser["client-key-data"],
      btoa(readFileSync(east.caFile, "utf8")),
    ];
    for (const secret of secrets) assert.ok(!everything.includes(secret));
  });

  it("removes no cluster when ClusterProfiles may no longer be listed", async () => {
    const reading = (apiGroups) => [{ apiGroups, resources: ["*"], verbs: ["list", "watch"] }];
    const others = ["", "autoscaling.x-k8s.io", "karpenter.sh", "cluster.x-k8s.io"];
    await hub.allow(LIMITED_USER, "reader", reading([...others, "multicluster.x-k8s.io"]));
    const limited = await watchHub(hub.limitedKubeconfig);
    try {
      await eventually(async () => assert.equal(await limited.sync("local"), "CURRENT"));
      await hub.allow(LIMITED_USER, "reader", reading(others));
      await eventually(async () => assert.equal(await limited.sync("local"), "STALE"));
      assert.match((await limited.cluster("local")).sync.message, /allow the verb "\w+" on "clusterprofiles/);
      await limited.skip(10 * 60_000);
      assert.equal(await limited.sync("us/foreign"), "NOT_WATCHED");
    } finally {
      await limited.stop();
    }
  });
});
