import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { Ledger } from "../../src/ledger/ledger.js";
import { MemoryStore } from "../../src/ledger/memory-store.js";
import { addCluster, confirmedTime, getCluster, HUB, syncOf } from "../../src/quota/clusters/clusters.js";
import { namesKnown } from "../../src/quota/observe.js";
import { fleetSchema } from "../../src/fleet/schema.js";
import { Cache } from "../../src/apiserver/cache.js";
import { KubeClient } from "../../src/apiserver/client.js";
import { Informer } from "../../src/apiserver/informer.js";
import { loadKubeConfig } from "../../src/apiserver/kubeconfig.js";
import { startInformers } from "../../src/sources/informers.js";
import { Mirror } from "../../src/sources/mirror.js";
import { expired, startApiProxy } from "../support/api-proxy.js";
import { aSlice } from "../support/builders.js";
import { eventually } from "../support/eventually.js";
import { crdOf } from "../support/crds.js";
import { KUBE_PROGRAMS, LIMITED_USER, startKube } from "../support/kube.js";
import {
  NODE_CLAIMS,
  nodeClaimObject,
  nodeObject,
  nodeObjects,
  NODES,
  quotaObject,
  QUOTAS,
} from "../support/kube-objects.js";
import { needs } from "../support/programs.js";
import { RecordingMirror } from "../support/recording-mirror.js";

const timings = {
  watch: 1000,
  silence: 3000,
  firstRetry: 20,
  longestRetry: 200,
  rediscovery: 100,
  absence: 150,
  removal: 600,
  confirmation: 100,
};
const log = { info() {}, warn() {}, error() {} };

const isNodeWatch = ({ path, query }) => path === NODES && Boolean(query.watch);
const isProbe = ({ path, query }) => path === NODES && Boolean(query.fieldSelector);
const isNodeList = ({ path, query }) => path === NODES && !query.watch && !query.fieldSelector;

describe("informers, against a real API server", function () {
  this.timeout(60_000);
  needs(...KUBE_PROGRAMS);

  let kube, proxy, mirror, source;
  before(async () => (kube = await startKube()));
  after(() => kube?.stop());

  beforeEach(async () => {
    proxy = await startApiProxy(kube);
    mirror = new RecordingMirror();
  });
  afterEach(async () => {
    await source?.stop();
    await proxy.stop();
    await kube.call("DELETE", NODES);
  });

  function start(file = proxy.kubeconfig, overrides = {}) {
    const config = loadKubeConfig({ file });
    source = startInformers({ config, mirror, log, timings: { ...timings, ...overrides } });
  }

  /** Waits until the source says that it has passed on all that has happened so far. */
  async function caughtUp() {
    const now = Date.now();
    await eventually(() => assert.ok(mirror.report?.time >= now, JSON.stringify(mirror.report)), 15_000);
  }

  async function started(...options) {
    start(...options);
    await eventually(() => assert.equal(mirror.report?.method, "confirm"));
  }

  const sees = (kind, names) => eventually(() => assert.deepEqual(mirror.names(kind), names), 15_000);
  const reportsError = (pattern) =>
    eventually(() => assert.match(mirror.report?.message ?? "", pattern), 15_000);
  const called = (times, matches) => eventually(() => assert.ok(proxy.calls.filter(matches).length >= times));
  const errorMessages = () => new Set(mirror.callsTo("reportError").map(({ message }) => message));

  describe("when all is well", () => {
    afterEach(() => Promise.all([kube.call("DELETE", QUOTAS), kube.call("DELETE", NODE_CLAIMS)]));

    it("lists in pages, and confirms nothing until the last page is in", async () => {
      await kube.create(...nodeObjects("node", 520));
      const release = proxy.hold(({ query }) => query.continue);
      start();
      await called(2, ({ path, query }) => path === QUOTAS && query.watch);
      assert.equal(mirror.report, undefined);
      assert.deepEqual(mirror.names("Node"), []);

      release();
      await eventually(() => assert.equal(mirror.report?.method, "confirm"));
      assert.equal(mirror.names("Node").length, 520);
    });

    it("reads the GPUs of ResourceSlices", async () => {
      await started();
      await kube.apply(aSlice("gpus", "a", 2));
      await sees("ResourceSlice", ["gpus"]);
      const { node, gpus } = mirror.get("ResourceSlice", "gpus").content;
      assert.deepEqual([node, gpus], ["a", [["GPU-gpus-0"], ["GPU-gpus-1"]]]);
      await kube.call("DELETE", "/apis/resource.k8s.io/v1/resourceslices/gpus");
      await sees("ResourceSlice", []);
    });

    it("follows every kind as it is added, changed and deleted", async () => {
      await started(kube.kubeconfig);
      await kube.create(
        nodeObject("a"),
        nodeObject("b"),
        quotaObject("q", { nodes: 1 }),
        nodeClaimObject("c"),
      );
      await kube.call("PATCH", `${QUOTAS}/q`, { spec: { limits: { resources: { nodes: 2 } } } });
      await kube.call("DELETE", `${NODES}/a`);

      await caughtUp();
      assert.deepEqual(mirror.names("Node"), ["b"]);
      assert.deepEqual(mirror.names("NodeClaim"), ["c"]);
      assert.equal(mirror.get("CapacityQuota", "q").spec.limits.get("nodes"), "2");
      assert.deepEqual(mirror.callsTo("reportError"), []);
    });

    it("keeps every digit of a limit, in a list and in a watch", async () => {
      const apply = (name) =>
        kube.kubectl(
          ["apply", "-f", "-"],
          JSON.stringify(quotaObject(name, { memory: 0 })).replace(":0", ":9223372036854775807"),
        );
      await apply("listed");
      await started();
      await apply("watched");

      await sees("CapacityQuota", ["listed", "watched"]);
      for (const name of ["listed", "watched"]) {
        assert.equal(mirror.get("CapacityQuota", name).spec.limits.get("memory"), "9223372036854775807");
      }
    });

    it("keeps confirming a quiet cluster, with one list and no new connections", async () => {
      await started();
      await caughtUp();
      const { connections } = proxy;
      await caughtUp();

      assert.equal(proxy.calls.filter(isNodeList).length, 1);
      assert.equal(proxy.connections, connections);
      assert.deepEqual(mirror.report.problems, []);
    });

    it("resumes from a bookmark", async () => {
      await started();
      const object = { metadata: { resourceVersion: "12345" } };
      const body = `${JSON.stringify({ type: "BOOKMARK", object })}\n`;
      proxy.intercept = (call) => (isNodeWatch(call) ? { status: 200, body } : undefined);

      await called(1, (call) => isNodeWatch(call) && call.query.resourceVersion === "12345");
      assert.equal(proxy.calls.findLast(isNodeWatch).query.allowWatchBookmarks, "true");
      assert.deepEqual(mirror.callsTo("put", "remove"), []);
    });

    it("passes a burst on in order and in batches, and confirms nothing past it while the mirror is busy", async () => {
      await started();
      let release;
      const released = new Promise((resolve) => (release = resolve));
      mirror.before = ({ method }) => (method === "put" ? released : undefined);
      await kube.create(...nodeObjects("node", 100));
      const burstTime = Date.now();
      await kube.call("DELETE", `${NODES}/node-7`);
      const [again] = await kube.create(nodeObject("node-7"));
      await kube.call("DELETE", `${NODES}/node-8`);
      const quotaWatches = ({ path, time }) => path === QUOTAS && time > burstTime;
      await called(2, quotaWatches);
      assert.ok(mirror.report.time < burstTime);

      release();
      await caughtUp();
      assert.equal(mirror.names("Node").length, 99);
      assert.equal(mirror.get("Node", "node-7").uid, again.metadata.uid);
      assert.ok(mirror.callsTo("put").length < 20, `${mirror.callsTo("put").length} calls for 101 nodes`);
    });

    it("stops at once, even in the middle of a call that hangs", async () => {
      proxy.hold(isNodeList);
      start(proxy.kubeconfig, { silence: 600_000, confirmation: 600_000 });
      await called(1, isNodeList);
      await source.stop();
      assert.equal(mirror.report, undefined);
    });
  });

  describe("when calls fail", () => {
    it("notices a watch that has gone silent, and confirms nothing that it may have missed", async () => {
      await started();
      await called(2, (call) => isNodeWatch(call) && call.status === 200);
      proxy.muteWatches();
      await kube.create(nodeObject("unseen"));
      const createTime = Date.now();

      await sees("Node", ["unseen"]);
      const before = mirror.calls.slice(
        0,
        mirror.calls.findLastIndex(({ kinds }) => kinds?.includes("Node")),
      );
      assert.ok(before.every(({ time }) => time === undefined || time < createTime));
      assert.ok([...errorMessages()].some((message) => message.endsWith("the API server has gone silent")));
      await caughtUp();
    });

    it("stretches its watches, and goes back to short ones behind a proxy that cuts long ones", async () => {
      const stopping = new AbortController();
      const { signal } = stopping;
      const client = new KubeClient(loadKubeConfig({ file: proxy.kubeconfig }), 60_000, signal);
      const context = { client, timings, log, signal, now: Date.now, stretch: () => 59_000 };
      const running = new Informer({ group: "", plural: "nodes" }, new Cache(() => undefined), context).run();
      source = { stop: () => (stopping.abort(), running) };

      await called(1, (call) => isNodeWatch(call) && call.status === 200);
      const opened = Date.now();
      await eventually(() => assert.ok(Date.now() > opened + timings.watch));
      proxy.endWatches();
      await called(2, isNodeWatch);
      const [long, short] = proxy.calls.filter(isNodeWatch).map(({ query }) => query.timeoutSeconds);
      assert.deepEqual([long, short], ["60", "1"]);
    });

    it("says so when storage cannot be read, and goes on without a list once it can", async () => {
      await started();
      proxy.intercept = (call) => (isProbe(call) ? { status: 504 } : undefined);
      await reportsError(/^cannot read from the API server's storage: the API server answered 504/);
      proxy.intercept = () => undefined;
      await caughtUp();
      assert.equal(proxy.calls.filter(isNodeList).length, 1);
    });

    it("stays away for as long as Retry-After says, and then resumes without a list", async () => {
      await started();
      let refused;
      proxy.intercept = (call) => {
        if (refused || !isNodeWatch(call)) return undefined;
        refused = call;
        return { status: 429, headers: { "retry-after": "1" } };
      };
      await reportsError(/^cannot watch nodes: the API server answered 429/);
      await kube.create(nodeObject("meanwhile"));

      await sees("Node", ["meanwhile"]);
      const next = proxy.calls.slice(proxy.calls.indexOf(refused) + 1).find(isNodeWatch);
      assert.ok(next.time - refused.time >= 1000);
      assert.equal(proxy.calls.filter(isNodeList).length, 1);
    });

    it("retries for as long as it takes, with one message", async () => {
      const body = () => JSON.stringify({ kind: "Status", message: `trace ${Math.random()}` });
      proxy.intercept = (call) => (isNodeWatch(call) ? { status: 500, body: body() } : undefined);
      start();
      await called(8, isNodeWatch);

      assert.deepEqual(
        [...errorMessages()],
        ["cannot watch nodes: the API server answered 500 Internal Server Error"],
      );
      assert.equal(mirror.report.permanent, false);
      assert.deepEqual(mirror.callsTo("confirm"), []);
      proxy.intercept = () => undefined;
      await caughtUp();
    });

    for (const [what, body] of [
      ["a login page", "<html>Please sign in</html>"],
      ["any other JSON", "{}"],
    ]) {
      it(`does not take ${what} for an empty list`, async () => {
        proxy.intercept = (call) => (isNodeList(call) ? { status: 200, body } : undefined);
        start();
        await reportsError(/^cannot list nodes: the answer /);
        assert.ok(!mirror.callsTo("replace").some(({ kinds }) => kinds.includes("Node")));
      });
    }
  });

  describe("into a real ledger", () => {
    let store, ledger;
    const confirmed = () => {
      const now = Date.now();
      return eventually(() => assert.ok(confirmedTime(ledger.state, HUB) >= now));
    };

    beforeEach(async () => {
      store = new MemoryStore();
      ledger = await Ledger.open(store, fleetSchema, log);
      await ledger.submit(addCluster(HUB, "local"), "test");
      mirror = new Mirror(ledger, HUB, "test");
      await kube.create(nodeObject("old"));
      start();
      await confirmed();
    });
    afterEach(() => source.stop().then(() => ledger.close()));

    it("commits nothing for a heartbeat", async () => {
      const { cursor } = ledger.state;
      const conditions = [{ type: "Ready", status: "True", lastHeartbeatTime: new Date().toISOString() }];
      await kube.call("PATCH", `${NODES}/old/status`, { status: { conditions } });
      await confirmed();

      assert.ok(proxy.calls.filter(isNodeWatch).some(({ body }) => body?.includes("lastHeartbeatTime")));
      const changes = (await store.read(cursor)).flatMap((commit) => commit.changes);
      assert.deepEqual(new Set(changes.map(({ kind }) => kind)), new Set(["confirmation"]));
    });

    it("turns STALE a minute after etcd stops, although every watch still ends on time", async () => {
      await source.stop();
      start(proxy.kubeconfig, { silence: 600_000 });
      await confirmed();
      const [, etcd] = kube.pids;
      process.kill(etcd, "SIGSTOP");
      try {
        const stopTime = await eventually(() => {
          // The probe that hangs is the last, and watches have come and gone since.
          const { time, status } = proxy.calls.findLast(isProbe);
          const later = proxy.calls.filter(
            (call) => isNodeWatch(call) && call.status === 200 && call.time > time,
          );
          assert.ok(status === undefined && later.length >= 3);
          return time;
        }, 30_000);
        assert.equal(syncOf(ledger.state, getCluster(ledger.state, HUB), stopTime + 60_001).state, "stale");
      } finally {
        process.kill(etcd, "SIGCONT");
      }
      await confirmed();
    });

    it("loses nothing while the store is away", async () => {
      store.append = () => Promise.reject(new Error("the store is away"));
      await kube.create(nodeObject("new"));
      await kube.call("DELETE", `${NODES}/old`);
      await called(3, isNodeList);

      delete store.append;
      await confirmed();
      assert.deepEqual(namesKnown(ledger.state, HUB, "Node"), [{ kind: "Node", name: "new" }]);
    });
  });

  describe("with credentials of its own", () => {
    const ROLE = "/apis/rbac.authorization.k8s.io/v1/clusterroles/reader";
    const allowOnNodes = (...verbs) =>
      kube.call("PATCH", ROLE, {
        rules: [
          { apiGroups: [""], resources: ["nodes"], verbs },
          { apiGroups: ["autoscaling.x-k8s.io"], resources: ["capacityquotas"], verbs: ["list", "watch"] },
          { apiGroups: ["karpenter.sh"], resources: ["nodeclaims"], verbs: ["list", "watch"] },
        ],
      });

    it("reports a permanent error while it is forbidden, and names the verb and resource to allow", async () => {
      await kube.kubectl(["create", "clusterrole", "reader", "--verb=get", "--resource=nodes"]);
      await kube.kubectl([
        "create",
        "clusterrolebinding",
        "reader",
        "--clusterrole=reader",
        `--user=${LIMITED_USER}`,
      ]);
      await kube.create(nodeObject("a"));
      start(kube.limitedKubeconfig);
      await reportsError(/allow the verb "list" on "capacityquotas.autoscaling.x-k8s.io"$/);
      await allowOnNodes("get");
      await reportsError(/allow the verb "list" on "nodes"$/);
      await allowOnNodes("list");
      await reportsError(/allow the verb "watch" on "nodes"$/);
      assert.deepEqual(mirror.callsTo("confirm"), []);

      await allowOnNodes("list", "watch");
      await caughtUp();
      const [{ reason, message }, ...others] = mirror.report.problems;
      assert.deepEqual([reason, others], ["ResourceSlicesUnreadable", []]);
      assert.match(message, /allow the verb "list" on "resourceslices.resource.k8s.io"$/);

      await allowOnNodes("get");
      await reportsError(/allow the verb "watch" on "nodes"$/);
      assert.ok(mirror.callsTo("reportError").every(({ permanent }) => permanent));
      assert.deepEqual(mirror.names("Node"), ["a"]);
    });

    it("picks up a token file that is rotated", async () => {
      const tokenFile = `${kube.kubeconfig}.token`;
      start(kube.writeKubeconfig({ user: { tokenFile } }));
      await reportsError(/credentials cannot be used$/);
      writeFileSync(tokenFile, "expired\n");
      await reportsError(/401 Unauthorized; renew the credentials$/);

      writeFileSync(tokenFile, `${kube.tokenOf("admin")}\n`);
      await caughtUp();
    });

    it("does not talk to a server whose certificate it cannot check", async () => {
      start(kube.writeKubeconfig({ cluster: { server: kube.url } }));
      await reportsError(/the connection to the API server failed \(SELF_SIGNED_CERT_IN_CHAIN\)$/);
      assert.deepEqual(mirror.callsTo("replace"), []);
    });
  });

  describe("when the API server restarts", () => {
    before(() => kube.create(quotaObject("kept", { nodes: 1 })));
    after(() => kube.call("DELETE", QUOTAS));

    const quotasWereWiped = () =>
      mirror
        .callsTo("replace")
        .some(({ kinds, objects }) => kinds.includes("CapacityQuota") && !objects.length);

    it("carries on, and never takes the quotas for gone", async () => {
      await kube.create(nodeObject("old"));
      await started(kube.kubeconfig, { longestRetry: 20 });
      await kube.restart();
      await kube.create(nodeObject("new"));
      await kube.call("DELETE", `${NODES}/old`);

      await caughtUp();
      assert.deepEqual(mirror.names("Node"), ["new"]);
      assert.ok(!quotasWereWiped());
    });

    it("does not believe a 404 from a server that is not ready", async () => {
      await started();
      proxy.intercept = ({ path }) => ({ status: path === "/readyz" ? 500 : 404 });
      proxy.endWatches();
      await called(10, ({ path }) => path === "/readyz");

      assert.equal(mirror.report.method, "reportError");
      assert.ok(!quotasWereWiped());
    });

    it("does not believe a 404 that passes", async () => {
      let left = 3;
      proxy.intercept = ({ path }) =>
        path === "/apis/autoscaling.x-k8s.io" && left-- > 0 ? { status: 404 } : undefined;
      await started();

      assert.deepEqual(mirror.names("CapacityQuota"), ["kept"]);
      assert.ok(!quotasWereWiped());
    });
  });

  describe("when history has been compacted", () => {
    before(() => kube.restart(["--watch-cache=false"]));

    it("lists again after a watch gets 410, deletions included", async () => {
      await kube.create(nodeObject("old"));
      await started();
      const release = proxy.hold(isNodeWatch);
      await called(1, (call) => isNodeWatch(call) && call.status === undefined);
      await kube.create(nodeObject("new"));
      await kube.call("DELETE", `${NODES}/old`);
      await kube.compact();

      release();
      await sees("Node", ["new"]);
      assert.ok(proxy.calls.filter(isNodeWatch).some(expired));
      assert.deepEqual(mirror.callsTo("reportError"), []);
    });

    it("starts a list again after its next page gets 410", async () => {
      await kube.create(nodeObject("first"), ...nodeObjects("node", 510));
      const release = proxy.hold(({ query }) => query.continue);
      start();
      await called(1, ({ query }) => query.continue);
      await kube.call("DELETE", `${NODES}/first`);
      await kube.compact();

      release();
      await eventually(() => assert.equal(mirror.names("Node").length, 510));
      assert.ok(proxy.calls.filter(isNodeList).some(expired));
    });
  });

  // Last, because it leaves the cluster without a usable CRD.
  describe("when CRDs come and go", () => {
    const crd = crdOf("CapacityQuota");
    const path = `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/${crd.metadata.name}`;
    const [alpha] = crd.spec.versions;
    const problems = (reasons) =>
      eventually(
        () =>
          assert.deepEqual(
            mirror.report.problems?.map(({ reason }) => reason),
            reasons,
          ),
        15_000,
      );

    it("follows one that is removed, installed at an older version, and moved to an unknown one", async () => {
      await kube.create(quotaObject("q", { nodes: 1 }));
      await started();
      await kube.call("DELETE", path);
      await problems(["CapacityQuotaNotInstalled"]);
      assert.deepEqual(mirror.names("CapacityQuota"), []);
      await caughtUp();

      await kube.installCrd({ ...crd, spec: { ...crd.spec, versions: [{ ...alpha, storage: true }] } });
      await kube.create({ ...quotaObject("q", { nodes: 1 }), apiVersion: "autoscaling.x-k8s.io/v1alpha1" });
      await sees("CapacityQuota", ["q"]);
      await problems([]);

      const versions = [
        { ...alpha, served: false, storage: false },
        { ...alpha, name: "v9", storage: true },
      ];
      await kube.call("PATCH", path, { spec: { versions } });
      await reportsError(/serves only v9; install a CRD that serves v1beta1 or v1alpha1$/);
      assert.equal(mirror.report.permanent, true);
      assert.deepEqual(mirror.names("CapacityQuota"), ["q"]);
    });
  });
});
