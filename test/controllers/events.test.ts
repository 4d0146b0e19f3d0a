import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";
import { keepRecordingEvents } from "../../src/controllers/events/controller.js";
import { KubeClient } from "../../src/apiserver/client.js";
import { loadKubeConfig } from "../../src/apiserver/kubeconfig.js";
import { admissionOf, listTypes, named } from "../support/admission.js";
import { aFleetQuota, anAsk, aQuota, someNodes, TYPE } from "../support/builders.js";
import { eventually } from "../support/eventually.js";
import { aFleet } from "../support/fleet.js";
import { aCapiCluster, aMachineDeployment, aNamespace } from "../support/fleet-objects.js";
import { aFleetWith } from "../support/fleet-quotas.js";
import { KUBE_PROGRAMS, LIMITED_USER, startKube } from "../support/kube.js";
import { quotaObject } from "../support/kube-objects.js";
import { needs } from "../support/programs.js";
import { serve } from "../support/service.js";
import { aNewClaim, launched, POOL } from "../support/stand-ins/karpenter.js";

const LOOK_EVERY = 10;
/** Long enough for many of the controller's looks. */
const QUIET = 300;
const IN_WEB = { labels: { [POOL]: "web" } };

describe("Events for denials, on a real API server", function () {
  this.timeout(90_000);
  needs(...KUBE_PROGRAMS);
  const workers = (namespace, replicas) =>
    aMachineDeployment(`${namespace}/workers`, { cluster: "prod", replicas, shape: { cpu: 4 } });
  const terms = [];
  let kube, quota;

  before(async () => {
    kube = await startKube({ crds: ["CapacityQuota", "NodePool", "MachineDeployment"] });
    const { nodeClassRef } = aNewClaim().spec;
    const spec = { template: { spec: { nodeClassRef, requirements: [] } } };
    await kube.create(aNamespace("eu"), aNamespace("us"));
    const [stored] = await kube.create(
      quotaObject("cpus", { cpu: 8 }),
      { apiVersion: "karpenter.sh/v1", kind: "NodePool", metadata: { name: "web" }, spec },
      workers("eu", 0),
      workers("us", 0),
    );
    quota = aQuota("cpus", { cpu: 8 }, { uid: stored.metadata.uid });
  });
  after(() => kube?.stop());
  afterEach(async () => {
    for (const end of terms.splice(0)) await end();
    for (const namespace of ["default", "eu", "us"])
      await kube.call("DELETE", `/api/v1/namespaces/${namespace}/events`);
  });

  /** The controller on a ledger with a fake clock. Every cluster is the one API server, unless `through` says otherwise. */
  function startTerm({ ledger }, { kubeconfig = kube.kubeconfig, through = (_, client) => client } = {}) {
    const stopping = new AbortController();
    const { signal } = stopping;
    const client = new KubeClient(loadKubeConfig({ file: kubeconfig }), 10_000, signal);
    const term = {
      get state() {
        return ledger.state;
      },
      now: () => ledger.now(),
      signal,
    };
    const logged = [];
    const connections = { of: (id) => ({ client: through(id, client, signal), quotas: new Map() }) };
    const running = keepRecordingEvents(
      term,
      connections,
      { warn: (_, text) => logged.push(text) },
      LOOK_EVERY,
    );
    const end = () => (stopping.abort(), running);
    terms.push(end);
    return { end, logged };
  }

  async function aFullHub(nodes = someNodes(2, IN_WEB)) {
    const { hub } = await aFleet();
    await hub.apply(quota, ...nodes);
    return hub;
  }
  const deny = (cluster, more) =>
    cluster.reserve(anAsk(1, IN_WEB), { autoscaler: "karpenter", group: "web", ...more });
  const events = async () => (await kube.call("GET", "/api/v1/events?fieldSelector=source=quorate")).items;
  const counts = async () =>
    (await events())
      .map(({ metadata, involvedObject: { kind }, count }) => `${metadata.namespace} ${kind} ${count}`)
      .sort();
  const countsBecome = (...expected) => eventually(async () => assert.deepEqual(await counts(), expected));
  const messageOn = async (kind) =>
    (await events()).find(({ involvedObject }) => involvedObject.kind === kind).message;

  it("shows in kubectl describe of the quota and the NodePool", async () => {
    const hub = await aFullHub();
    startTerm(hub);
    await deny(hub);
    await countsBecome("default CapacityQuota 1", "default NodePool 1");
    assert.equal(
      await messageOn("CapacityQuota"),
      '"karpenter" got less than it asked for in "web". Quota "cpus" allows 8 cpu: 0 left, 4 asked for. The room is held by NodePool "web" (8). ' +
        'Raise the limit (kubectl edit capacityquota cpus), or free some of the room; "quorate why" says more.',
    );
    for (const object of ["capacityquota/cpus", "nodepool/web"])
      assert.match(
        await kube.kubectl(["describe", object]),
        /Warning +ScaleUpDenied .* quorate +"karpenter" got less/,
      );
  });

  it("go on a FleetQuota, and not on its namesake, also when it is blocked or a cluster leaves it", async () => {
    const edit = (more) => aFleetQuota("cpus", { cpu: 12 }, { uid: "of-fleet", ...more });
    const { fleet, hub, euA, usA } = await aFleetWith([edit()]);
    await euA.apply(aQuota("cpus", { cpu: 99 }, { uid: "of-member" }), ...someNodes(1, IN_WEB));
    await usA.apply(...someNodes(2));
    const places = new Set();
    startTerm(fleet, { through: (id, client) => (places.add(id), client) });
    await deny(euA);
    await countsBecome("default FleetQuota 1", "default NodePool 1");
    assert.deepEqual(places, new Set([hub.id, euA.id]));
    const figures = 'Fleet quota "cpus" allows 12 cpu: 0 left, 4 asked for.';
    const remedy = "Raise the limit (kubectl edit fleetquota cpus, on the hub), or free some of the room;";
    assert.deepEqual(
      [await messageOn("FleetQuota"), await messageOn("NodePool")],
      [
        `An autoscaler in one of its clusters got less than it asked for. ${figures} ${remedy} "quorate why -A" says more.`,
        `"karpenter" got less than it asked for. ${figures} The room is held by NodePool "web" (4), other clusters (8). ${remedy} "quorate why" says more.`,
      ],
    );

    const says = (pattern) =>
      eventually(async () =>
        assert.match(
          (await events()).map(({ reason, message }) => `${reason} ${message}`).join("\n"),
          pattern,
        ),
      );
    await hub.apply(edit({ clusters: { inventories: ["eu"] }, requireCurrent: true }));
    await says(/ClusterLeft A cluster is no longer covered, which frees 8 cpu/);
    await fleet.pass(120_000, { unseen: [hub] });
    await deny(euA);
    await says(/one of its clusters got less than it asked for. FleetNotCurrent: /);
  });

  it("folds repeats, also in the next term, which replays nothing and skips dry runs", async () => {
    const hub = await aFullHub();
    const first = startTerm(hub);
    await deny(hub);
    await countsBecome("default CapacityQuota 1", "default NodePool 1");
    for (let repeat = 0; repeat < 2; repeat++) {
      await hub.pass(10_000);
      await deny(hub);
      await delay(QUIET);
    }
    assert.deepEqual(await counts(), ["default CapacityQuota 1", "default NodePool 1"]);
    await hub.pass(10_000);
    await countsBecome("default CapacityQuota 3", "default NodePool 3");

    await first.end();
    startTerm(hub);
    await deny(hub, { autoscaler: "shadow", dryRun: true });
    await delay(QUIET);
    assert.deepEqual(await counts(), ["default CapacityQuota 3", "default NodePool 3"]);
    await deny(hub);
    await countsBecome("default CapacityQuota 4", "default NodePool 4");
  });

  it("makes one Event of any number of made-up names, and keeps them text", async () => {
    const hub = await aFullHub();
    const groups = Array.from({ length: 300 }, (_, at) => `made-up-${at}`);
    const autoscaler = `a"\u202e${"x".repeat(200)}`;
    startTerm(hub);
    await Promise.all(
      groups.map((group) => hub.reserve(anAsk(1, { labels: { [POOL]: group } }), { autoscaler, group })),
    );
    await eventually(async () => {
      await hub.pass(30_000);
      assert.deepEqual(await counts(), ["default CapacityQuota 300"]);
    });
    assert.match(await messageOn("CapacityQuota"), /^"a\\"\\u202ex{77}…" got less/);
  });

  it("says that replacements are blocked, and names the flag", async () => {
    const claim = () => aNewClaim(["c8"], { pool: "web" });
    const old = launched(named(claim()), { [TYPE]: "c8" }, { cpu: 8 });
    const hub = await aFullHub([old]);
    await listTypes(hub, { c8: { cpu: 8 } });
    startTerm(hub);
    await admissionOf(hub).claim(claim());
    await countsBecome("default CapacityQuota 1", "default NodePool 1");
    await hub.apply({
      ...old,
      status: { ...old.status, conditions: [{ type: "DisruptionReason", status: "True" }] },
    });
    await eventually(async () =>
      assert.match(
        await kube.kubectl(["describe", "nodepool/web"]),
        /Warning +ReplacementBlocked .*security updates, are blocked.*--max-surge 1/,
      ),
    );
  });

  it("goes on a member's machine group on the hub, and names nothing of another inventory", async () => {
    const fleet = await aFleet([
      aCapiCluster("eu/prod"),
      aCapiCluster("us/prod"),
      workers("eu", 1),
      workers("us", 1),
    ]);
    const member = await fleet.watch("eu/prod", [quota], { identity: "same" });
    await fleet.watch("us/prod", [], { identity: "same" });
    startTerm(fleet);
    await member.reserve(anAsk(1), { group: "MachineDeployment/eu/workers" });
    await countsBecome("default CapacityQuota 1", "eu MachineDeployment 1");

    const described = await kube.kubectl(["describe", "machinedeployment/workers", "-n", "eu"]);
    assert.match(
      described,
      /held by a scale-up of "MachineDeployment\/eu\/workers" \(4\), a Cluster API scale-up \(4\)/,
    );
    assert.doesNotMatch(await messageOn("CapacityQuota"), /workers/);
  });

  it("finds a group by its name, but never one of another cluster", async () => {
    const fleet = await aFleet([
      aCapiCluster("eu/prod"),
      aCapiCluster("us/prod"),
      workers("eu", 2),
      workers("us", 2),
    ]);
    const member = await fleet.watch("eu/prod", [quota]);
    await fleet.watch("us/prod");
    startTerm(fleet);
    await member.reserve(anAsk(1), { group: "MachineDeployment/us/workers" });
    await countsBecome("default CapacityQuota 1");
    await admissionOf(fleet).scale(workers("eu", 3), { oldObject: workers("eu", 2) });
    await countsBecome("default CapacityQuota 1", "eu MachineDeployment 1");
  });

  it("is not held up by a cluster that does not answer", async () => {
    const fleet = await aFleet([aCapiCluster("eu/prod")]);
    const member = await fleet.watch("eu/prod", [aQuota("none", { cpu: 0 }, { uid: "none" })]);
    await fleet.hub.apply(quota, ...someNodes(2));
    const stuck = [];
    const silent = (signal) => ({
      get: (path) => new Promise((_, reject) => (stuck.push(path), signal.addEventListener("abort", reject))),
    });
    startTerm(fleet, { through: (id, client, signal) => (id === member.id ? silent(signal) : client) });
    await deny(member);
    await eventually(() => assert.equal(stuck.length, 1));
    await deny(fleet.hub);
    await countsBecome("default CapacityQuota 1", "default NodePool 1");
  });

  it("logs missing rights once, backs off, and catches up when it has them", async () => {
    const hub = await aFullHub();
    let tries = 0;
    const counting = (_, client) =>
      Object.assign(Object.create(client), { get: (path) => (tries++, client.get(path)) });
    const { logged } = startTerm(hub, { kubeconfig: kube.limitedKubeconfig, through: counting });
    await deny(hub);
    await eventually(() => assert.equal(logged.length, 1));
    await delay(QUIET);
    assert.equal(tries, 1);
    await hub.pass(2000);
    await eventually(() => assert.equal(tries, 2));

    await kube.allow(LIMITED_USER, "events", [
      { apiGroups: [""], resources: ["events"], verbs: ["get", "create", "patch"] },
      { apiGroups: ["karpenter.sh"], resources: ["nodepools"], verbs: ["get"] },
    ]);
    await delay(QUIET);
    await hub.pass(40_000);
    await countsBecome("default CapacityQuota 1", "default NodePool 1");
    assert.equal(logged.length, 1);
    assert.match(logged[0], /403 Forbidden; allow "get", "create" and "patch" on "events"/);
  });

  it("is written by quorate serve, with no flag", async () => {
    const service = await serve(["--kubeconfig", kube.kubeconfig]);
    try {
      await service.capacity.reserve({
        cluster: "local",
        id: "r",
        group: "web",
        autoscaler: "k",
        asks: [anAsk(3, IN_WEB)],
      });
      await countsBecome("default CapacityQuota 1", "default NodePool 1");
    } finally {
      await service.stop();
    }
  });
});
