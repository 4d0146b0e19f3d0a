import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";
import { conditionOf, projectStoredQuota, reportOn, statusPatch } from "../../src/kube/quota-status.js";
import { HUB } from "../../src/quota/clusters/clusters.js";
import { getQuota } from "../../src/quota/validity/quotas.js";
import { eventually } from "../support/eventually.js";
import { watchHub } from "../support/hub.js";
import { KUBE_PROGRAMS, LIMITED_USER, pathOf, startKube } from "../support/kube.js";
import { quotaObject, QUOTAS } from "../support/kube-objects.js";
import { needs } from "../support/programs.js";
import { quorate } from "../support/service.js";

const OURS = "quorate.dev/Valid";
const THEIRS = {
  type: "cluster-autoscaler.kubernetes.io/valid",
  status: "True",
  reason: "Fine",
  message: "fine",
  observedGeneration: 1,
  lastTransitionTime: "2020-01-01T00:00:00Z",
};
/** Long enough for several of the controller's looks. */
const QUIET = 800;

describe("--write-status, on a real API server", function () {
  this.timeout(90_000);
  needs(...KUBE_PROGRAMS);
  const quota = quotaObject("q", { nodes: 10 }, { pool: "a" });
  let kube, service;
  before(async () => (kube = await startKube({ crds: ["CapacityQuota"] })));
  after(() => kube?.stop());
  afterEach(async () => {
    await service?.stop();
    service = undefined;
    await kube.call("DELETE", QUOTAS);
  });

  const start = async (config = kube.kubeconfig) => (service = await watchHub(config, { writeStatus: true }));
  const ours = async () => (await kube.get(quota)).status?.conditions?.find(({ type }) => type === OURS);
  const says = (fields) =>
    eventually(async () => {
      const condition = await ours();
      assert.deepEqual(condition, { ...condition, ...fields });
      return condition;
    });
  /** As Cluster Autoscaler does: a merge patch with no version, whose list is its cache's with its own condition. */
  const patchStatus = (status) => kube.call("PATCH", `${pathOf(quota)}/status`, { status });

  it("settles beside Cluster Autoscaler, whose fields it leaves alone, and undoes an edit by hand", async () => {
    await kube.create(quota);
    await start();
    const written = await says({ status: "True", observedGeneration: 1 });
    const theirs = { observedGeneration: 1, used: { resources: { nodes: "3" } }, conditions: [THEIRS] };
    await patchStatus(theirs);
    await says(written);
    const settled = await kube.get(quota);
    assert.deepEqual(settled.status, { ...theirs, conditions: [THEIRS, written] });
    await delay(QUIET);
    assert.deepEqual(await kube.get(quota), settled);

    await patchStatus({ conditions: [THEIRS, { ...written, status: "False", message: "by hand" }] });
    await says(written);
    assert.deepEqual((await kube.get(quota)).status, settled.status);
  });

  it("says who is awaited or rejects, and what stays enforced", async () => {
    await kube.create(quota);
    await start();
    const old = { ...(await says({ status: "True" })), lastTransitionTime: THEIRS.lastTransitionTime };
    await patchStatus({ conditions: [old] });
    await kube.apply(quotaObject("q", { nodes: 8 }, { pool: "a" }));
    await says({ ...old, observedGeneration: 2 });

    const enforced = "generation 2 stays enforced, with nodes=8 on pool=a";
    await kube.apply(quotaObject("q", { nodes: 99 }, { pool: "not legal" }));
    const rejected = await says({ status: "False", reason: "Rejected", observedGeneration: 3 });
    assert.ok(
      rejected.message.startsWith(`generation 3 is rejected by "well-formed"; ${enforced}; well-formed: `),
    );
    assert.notEqual(rejected.lastTransitionTime, old.lastTransitionTime);

    const validator = { cluster: "local", name: "slow", kind: { case: "reporting", value: {} } };
    await service.api.registerValidator({ validator });
    await kube.apply(quota);
    await says({ status: "Unknown", message: `generation 4 waits for "slow"; ${enforced}` });
  });

  it("backs off from a writer that keeps removing the condition", async () => {
    await kube.create(quota);
    await start();
    await says({ status: "True" });
    let removals = 0;
    for (const end = Date.now() + 3000; Date.now() < end; await delay(30)) {
      if (!(await ours())) continue;
      await patchStatus({ conditions: [THEIRS] });
      removals++;
    }
    assert.ok(removals <= 4, `${removals} removals`);
    await says({ status: "True" });
  });

  it("says once which right it lacks, and writes when it has it", async () => {
    const read = { apiGroups: ["*"], resources: ["*"], verbs: ["list", "watch"] };
    await kube.allow(LIMITED_USER, "status", [read]);
    await kube.create(quota, quotaObject("other", { nodes: 1 }));
    await start(kube.limitedKubeconfig);
    const complaints = () => service.logged().match(/allow the verb ."patch." on ."capacityquotas\/status/g);
    await eventually(() => assert.ok(complaints()));
    await delay(QUIET);
    assert.equal(complaints().length, 1);
    const write = {
      apiGroups: ["autoscaling.x-k8s.io"],
      resources: ["capacityquotas/status"],
      verbs: ["patch"],
    };
    await kube.allow(LIMITED_USER, "status", [read, write]);
    await says({ status: "True" });
  });

  it("aims a write at one object, by that object's own generation", async () => {
    service = await watchHub(kube.kubeconfig);
    const { client } = await eventually(() => service.connections.of(HUB) ?? assert.fail());
    const stored = projectStoredQuota(await client.create(QUOTAS, quota));
    const known = await eventually(() => getQuota(service.ledger.state, HUB, "q"));
    const report = reportOn({ ...known, generations: [{ ...known.generations[0], number: 7 }] }, stored);
    assert.equal(report.observedGeneration, 1);

    await client.delete(pathOf(quota), { uid: stored.uid });
    await client.create(QUOTAS, quota);
    const again = projectStoredQuota(
      await client.mergePatch(pathOf(quota), { metadata: { labels: { a: "b" } } }),
    );
    assert.equal(reportOn(known, again), undefined);
    const { path, object } = statusPatch(stored, conditionOf(report, [], 0));
    await assert.rejects(client.apply(path, object), { name: "StatusError" });
    await assert.rejects(client.delete(pathOf(quota), { uid: stored.uid }), { code: 409 });
    const { metadata, status } = await kube.get(quota);
    assert.deepEqual([metadata.labels, status], [{ a: "b" }, undefined]);
  });

  it("is refused with manifests", async () => {
    const ports = ["--grpc-listen", "127.0.0.1:0", "--http-listen", "127.0.0.1:0"];
    const { code, stderr } = await quorate([
      "serve",
      "--write-status",
      "--manifests",
      "examples/fleet",
      ...ports,
    ]);
    assert.equal(code, 2);
    assert.match(stderr, /--write-status needs a cluster/);
  });
});
