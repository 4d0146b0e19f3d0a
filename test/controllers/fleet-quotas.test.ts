import assert from "node:assert/strict";
import { SECOND } from "../../src/model/limits.js";
import { listTypes } from "../support/admission.js";
import { aFleetQuota, anAsk } from "../support/builders.js";
import { eventually } from "../support/eventually.js";
import { aCapiCluster, aNamespace } from "../support/fleet-objects.js";
import { watchHub } from "../support/hub.js";
import { KUBE_PROGRAMS, startKube } from "../support/kube.js";
import { nodeObjects, NODES, quotaObject, QUOTAS } from "../support/kube-objects.js";
import { aSecret } from "../support/members.js";
import { aNodePool } from "../support/node-pools.js";
import { needs } from "../support/programs.js";

describe("what is written for a FleetQuota, on a real hub and member", function () {
  this.timeout(90_000);
  needs(...KUBE_PROGRAMS);
  const [POOL, WITNESS] = [aNodePool("default"), aNodePool("witness", { labels: { witness: "yes" } })];
  let hub, member, service;

  const limitsOf = async (pool) => (await member.get(pool)).spec.limits;
  const hasLimits = (limits, timeout) =>
    eventually(async () => assert.deepEqual(await limitsOf(POOL), limits), timeout);
  const uses = (nodes) =>
    eventually(async () => {
      const { quota } = await service.api.getQuota({ cluster: "*", name: "all" });
      assert.equal(quota.usage.used.nodes, nodes);
    });

  before(async () => {
    [hub, member] = await Promise.all([
      startKube({ crds: ["FleetQuota", "Cluster"] }),
      startKube({ crds: ["CapacityQuota", "NodePool"] }),
    ]);
    await member.create(POOL, WITNESS);
    await hub.apply(aNamespace("eu"), aCapiCluster("eu/prod"), aSecret("eu/prod", member));
    service = await watchHub(hub.kubeconfig, { providers: [], writeStatus: true, publishLimits: true });
    await listTypes(service, { small: { cpu: 2, memory: "4Gi" } });
    await eventually(async () => assert.equal(await service.sync("eu/prod"), "CURRENT"), 20_000);
  });
  after(async () => {
    await service?.stop();
    await Promise.all([hub?.stop(), member?.stop()]);
  });
  afterEach(async () => {
    await Promise.all([hub.call("DELETE", NODES), member.call("DELETE", QUOTAS)]);
    await hub.delete(aFleetQuota("all"));
    await hasLimits(undefined);
  });

  it("writes no NodePool for another cluster's nodes while room is ample", async () => {
    await hub.create(aFleetQuota("all", { nodes: 1000 }));
    await hasLimits({ nodes: "1000" });
    const before = await member.get(POOL);
    await hub.create(...nodeObjects("n", 40));
    await uses("40");

    // Each limit on the witness shows a round that began after those nodes came, and the second that one has ended.
    for (const cpu of ["4", "6"]) {
      await member.apply(quotaObject("witness", { cpu }, { witness: "yes" }));
      await eventually(async () => assert.equal((await limitsOf(WITNESS)).cpu, cpu));
    }
    assert.deepEqual(await member.get(POOL), before);
  });

  it("near the limit, follows another cluster's nodes and slots within 5 seconds", async () => {
    await hub.create(aFleetQuota("all", { nodes: 10 }));
    await hasLimits({ nodes: "10" });
    const nodes = await hub.create(...nodeObjects("n", 7));
    await hasLimits({ nodes: "3" }, 5 * SECOND);
    await service.api.reserve({ cluster: "local", id: "rest", asks: [anAsk(3)] });
    await hasLimits({ nodes: "0" }, 5 * SECOND);
    await service.api.releaseReservation({ cluster: "local", id: "rest" });
    await hub.delete(nodes[0]);
    await hasLimits({ nodes: "4" }, 5 * SECOND);
  });

  it("writes its validity, use and number of clusters, and then not for 10 seconds", async () => {
    const quota = aFleetQuota("all", { nodes: 10, cpu: 100 });
    const says = (...expected) =>
      eventually(async () => {
        const { conditions, clusters, used } = (await hub.get(quota)).status;
        assert.deepEqual([conditions[0].status, clusters, used.resources], expected);
      });
    await hub.create(quota);
    await says("True", 2, { nodes: "0", cpu: "0" });
    await hub.create(...nodeObjects("n", 2));
    await uses("2");
    // A quota that comes later is written in a round that has seen those nodes.
    const [later] = await hub.create(aFleetQuota("later", { nodes: 0.5 }));
    await eventually(async () => {
      const { conditions, ...figures } = (await hub.get(later)).status;
      assert.deepEqual([conditions[0].status, figures], ["False", {}]);
    });
    await hub.delete(later);
    await says("True", 2, { nodes: "0", cpu: "0" });
    await service.skip(10 * SECOND);
    await says("True", 2, { nodes: "2", cpu: "4" });

    await hub.apply(aFleetQuota("all", { nodes: 10 }, { clusters: { inventories: ["eu"] } }));
    await uses("0");
    await service.skip(10 * SECOND);
    await says("True", 1, { nodes: "0" });
  });
});
