import assert from "node:assert/strict";
import { startApiProxy } from "../support/api-proxy.js";
import { aFleetQuota, anAsk } from "../support/builders.js";
import { refuses } from "../support/cluster.js";
import { crdOf } from "../support/crds.js";
import { eventually } from "../support/eventually.js";
import { watchHub } from "../support/hub.js";
import { KUBE_PROGRAMS, LIMITED_USER, startKube } from "../support/kube.js";
import { needs } from "../support/programs.js";

const FLEET_QUOTAS = "/apis/quorate.dev/v1alpha1/fleetquotas";
const UNLIMITED = 1000;

describe("FleetQuotas on a real hub", function () {
  this.timeout(90_000);
  needs(...KUBE_PROGRAMS);
  let hub, proxy, service;

  const room = async () =>
    (await service.api.checkCapacity({ cluster: "local", asks: [anAsk(UNLIMITED, { minCount: 1 })] }))
      .allowances[0].count;
  const hasRoom = (count) => eventually(async () => assert.equal(await room(), count));
  const hasProblems = (reasons) =>
    eventually(async () => assert.deepEqual(await service.problems("local"), reasons));

  before(async () => (hub = await startKube({ crds: ["CapacityQuota"] })));
  after(() => hub?.stop());
  afterEach(async () => {
    await service?.stop();
    await proxy?.stop();
    await hub.call("DELETE", FLEET_QUOTAS);
    service = proxy = undefined;
  });

  it("works without the CRD, and follows the quotas once it is installed", async () => {
    service = await watchHub(hub.kubeconfig);
    await hasRoom(UNLIMITED);
    await hasProblems([]);
    await hub.installCrd(crdOf("FleetQuota"));
    for (const nodes of [3, 5]) {
      await hub.apply(aFleetQuota("all", { nodes }));
      await hasRoom(nodes);
    }
    await hub.delete(aFleetQuota("all", {}));
    await hasRoom(UNLIMITED);
  });

  it("stores every field and fractions, and refuses what is no amount", async () => {
    const clusters = { inventories: ["eu"], clusterSet: "prod", selector: { matchLabels: { a: "b" } } };
    for (const cost of [212.4, "212.40"]) {
      const resources = { "quorate.dev/hourly-cost": cost, memory: "1Ti", nodes: 4 };
      const shares = [{ name: "a", clusters, select: { team: "a" }, guaranteed: resources }];
      const quota = aFleetQuota("all", resources, { clusters, shares, requireCurrent: true });
      await hub.apply(quota);
      assert.deepEqual((await hub.get(quota)).spec, JSON.parse(JSON.stringify(quota.spec)));
    }
    for (const nodes of ["ten", "16GB", -1, "-1"])
      await assert.rejects(hub.create(aFleetQuota("bad", { nodes })), /422.*spec\.limits\.resources\.nodes/);
  });

  it("goes on without the right to read them, and keeps a limit when that right is lost", async () => {
    const allow = (...more) =>
      hub.allow(LIMITED_USER, "reader", [
        {
          apiGroups: ["", "autoscaling.x-k8s.io", "resource.k8s.io", ...more],
          resources: ["*"],
          verbs: ["list", "watch"],
        },
      ]);
    await Promise.all([allow(), hub.create(aFleetQuota("all", { nodes: 3 }))]);
    service = await watchHub(hub.limitedKubeconfig);
    await hasProblems(["FleetQuotasUnreadable"]);
    await hasRoom(UNLIMITED);

    await allow("quorate.dev");
    await hasProblems([]);
    await hasRoom(3);

    await allow();
    await hasProblems(["FleetQuotasUnreadable"]);
    const [{ message }] = (await service.cluster("local")).problems;
    assert.match(message, /stay in force.*allow the verb "watch" on "fleetquotas.quorate.dev"/);
    assert.equal(await room(), 3);
  });

  it("grants nothing before it has read them, and keeps a limit while their API fails", async () => {
    await hub.create(aFleetQuota("all", { nodes: 3 }));
    proxy = await startApiProxy(hub);
    const failing = ({ path }) => (path === FLEET_QUOTAS ? { status: 503 } : undefined);
    const saysWhy = () =>
      eventually(async () =>
        assert.match((await service.cluster("local")).sync.message, /cannot list fleetquotas/),
      );
    proxy.intercept = failing;
    service = await watchHub(proxy.kubeconfig);
    await saysWhy();
    await refuses(room(), "CLUSTER_NOT_CURRENT");

    proxy.intercept = () => undefined;
    await hasRoom(3);
    proxy.intercept = failing;
    await saysWhy();
    assert.equal(await room(), 3);
  });
});
