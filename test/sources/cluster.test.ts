// From kubectl, through a real API server and the built program, to a gRPC client.
import assert from "node:assert/strict";
import { basename } from "node:path";
import { Kind } from "../../src/gen/quorate/v1/feed_pb.js";
import { NodePhase } from "../../src/gen/quorate/v1/node_pb.js";
import { Validity } from "../../src/gen/quorate/v1/quota_pb.js";
import { expired, startApiProxy } from "../support/api-proxy.js";
import { collect, refused } from "../support/clients.js";
import { eventually } from "../support/eventually.js";
import {
  CAPACITY,
  NODE_CLAIMS,
  nodeClaimObject,
  nodeObject,
  nodeObjects,
  NODES,
  quotaObject,
  QUOTAS,
} from "../support/kube-objects.js";
import { KUBE_PROGRAMS, startKube } from "../support/kube.js";
import { needs } from "../support/programs.js";
import { serve } from "../support/service.js";

const cluster = "local";
const name = "general";
const POOL = { pool: "general" };
const CONDITION = "cluster-autoscaler.kubernetes.io/valid";

const policy = (value) => ({ case: "policy", value });
const NO_TIERS = policy({ deniedLabelKeys: ["example.com/tier"] });
const ONLY_NODES = policy({ allowedResources: ["nodes"] });
const GOLD = { "example.com/tier": "gold" };

const ask = (count) => ({ node: { labels: POOL, capacity: CAPACITY }, count, minCount: 1 });

describe("quorate serve, watching a real cluster", function () {
  this.timeout(60_000);
  needs(...KUBE_PROGRAMS);

  let kube, proxy, service;
  before(async () => (kube = await startKube()));
  after(() => kube?.stop());

  beforeEach(async () => (proxy = await startApiProxy(kube)));
  afterEach(async () => {
    await service?.stop();
    await proxy.stop();
    await Promise.all([NODES, QUOTAS, NODE_CLAIMS].map((path) => kube.call("DELETE", path)));
  });

  async function start(kubeconfig = kube.kubeconfig, options = {}) {
    service = await serve(["--kubeconfig", kubeconfig], options);
  }

  const register = (name, kind) =>
    service.validator.registerValidator({ validator: { cluster, name, kind } });
  const getQuota = async () => (await service.quota.getQuota({ cluster, name })).quota;
  const listNodes = async () => (await service.inventory.listNodes({ cluster })).nodes;
  const reserveOne = (id) => service.capacity.reserve({ cluster, id, autoscaler: id, asks: [ask(1)] });

  async function room() {
    const { allowances } = await service.capacity.checkCapacity({ cluster, asks: [ask(1000)] });
    return allowances[0].count;
  }

  /** Applies the quota with kubectl, and gives it as the service has it once that generation has arrived. */
  async function apply(limits, selector = POOL) {
    const object = quotaObject(name, limits, selector);
    const { metadata } = JSON.parse(await kube.kubectl(["apply", "-o", "json", "-f", "-"], object));
    return eventually(async () => {
      const quota = await getQuota();
      assert.deepEqual([quota.uid, Number(quota.latest.number)], [metadata.uid, metadata.generation]);
      return quota;
    });
  }

  /** Edits the status, and then a label: once that has arrived, so has the edit, even if it changed nothing. */
  async function editStatus(status) {
    const patch = ["patch", "capacityquota", name, "--type=merge", "--subresource=status"];
    await kube.kubectl([...patch, "-p", JSON.stringify({ status })]);
    const mark = crypto.randomUUID();
    await kube.call("PATCH", `${QUOTAS}/${name}`, { metadata: { labels: { mark } } });
    return eventually(async () => {
      const quota = await getQuota();
      assert.equal(quota.labels.mark, mark);
      return quota;
    });
  }

  function conditions(status, observedGeneration, types = [CONDITION]) {
    const rest = { reason: "ByHand", message: "", lastTransitionTime: "2026-01-01T00:00:00Z" };
    return { conditions: types.map((type) => ({ type, status, observedGeneration, ...rest })) };
  }

  const rejecters = ({ verdicts }) =>
    verdicts.flatMap(({ validator, validity }) => (validity === Validity.INVALID ? validator : [])).sort();

  describe("validity", () => {
    it("combines two validators' verdicts into one for each generation", async () => {
      await start();
      await register("karpenter", NO_TIERS);
      await register("cluster-autoscaler", ONLY_NODES);
      await apply({ nodes: 10 });
      await apply({ nodes: 10 }, GOLD);
      await apply({ cpu: 10 });
      await apply({ cpu: 10 }, GOLD);
      await apply({ nodes: 20 });

      const answers = [];
      for (const value of [1n, 2n, 3n, 4n, 5n]) {
        const subject = { case: "generation", value };
        const { generation } = await service.quota.validateQuota({ cluster, name, subject });
        answers.push([generation.validity, ...rejecters(generation)]);
      }
      assert.deepEqual(answers, [
        [Validity.VALID],
        [Validity.INVALID, "karpenter"],
        [Validity.INVALID, "cluster-autoscaler"],
        [Validity.INVALID, "cluster-autoscaler", "karpenter"],
        [Validity.VALID],
      ]);
    });

    it("keeps the last valid generation enforced after a rejected edit, and under a broken validator", async () => {
      await start();
      await register("karpenter", NO_TIERS);
      await apply({ nodes: 10 });

      const edited = await apply({ nodes: 99 }, GOLD);
      assert.equal(edited.latest.validity, Validity.INVALID);
      assert.equal(edited.enforced.number, 1n);
      assert.equal(await room(), 10);

      await register("typo", policy({ rules: [{ expression: "object.spec.limits.resources.nodez > 0" }] }));
      const { enforced, problems } = await getQuota();
      assert.deepEqual([enforced.number, ...rejecters(enforced)], [1n, "typo"]);
      assert.deepEqual(
        problems.map(({ reason }) => reason),
        ["EnforcedButRejected"],
      );
      assert.equal(await room(), 10);
    });

    it("lets no edit of the status lift or change a limit", async () => {
      await kube.create(...nodeObjects("node", 4, POOL));
      await start();
      await register("karpenter", NO_TIERS);
      await apply({ nodes: 10 });
      const types = [CONDITION, "quorate.dev/Valid", "Valid", "karpenter"];

      await editStatus(conditions("False", 1, types));
      assert.equal(await room(), 6);
      await editStatus({ used: { resources: { nodes: 0 } }, observedGeneration: 7 });
      assert.equal(await room(), 6);

      await apply({ nodes: 99 }, GOLD);
      const { latest, enforced } = await editStatus(conditions("True", 2, types));
      assert.deepEqual([latest.validity, enforced.number], [Validity.INVALID, 1n]);
      assert.equal(await room(), 6);
    });

    it("takes a from_condition validator's verdict from the status, and none from an earlier quota", async () => {
      await start();
      await register("cluster-autoscaler", { case: "fromCondition", value: { type: CONDITION } });
      assert.equal((await apply({ nodes: 10 })).latest.validity, Validity.PENDING);
      assert.equal((await editStatus(conditions("True", 1))).latest.validity, Validity.VALID);

      assert.equal((await apply({ nodes: 99 })).latest.validity, Validity.PENDING);
      const old = await editStatus(conditions("False", 2));
      assert.equal(old.latest.validity, Validity.INVALID);
      assert.equal(await room(), 10);

      await kube.kubectl(["delete", "capacityquota", name]);
      const again = await apply({ nodes: 10 });
      assert.notEqual(again.uid, old.uid);
      assert.deepEqual([again.latest.validity, again.enforced], [Validity.PENDING, undefined]);
    });
  });

  describe("capacity", () => {
    it("grants 100 callers exactly the room there is, and turns it into usage as the nodes come", async () => {
      await kube.create(...nodeObjects("old", 4, POOL));
      await start();
      await apply({ nodes: 10 });

      const answers = await Promise.all(
        Array.from({ length: 100 }, (_, index) => reserveOne(`caller-${index}`)),
      );
      assert.equal(answers.filter(({ granted }) => granted).length, 6);

      const feed = collect((options) => service.feed.watch({ cluster, kinds: [Kind.USAGE] }, options));
      const shown = () =>
        feed.messages
          .flatMap(({ changes }) => changes.map(({ object }) => object.value))
          .map(({ used, reserved }) => ({ used: Number(used.nodes), reserved: Number(reserved.nodes) }));
      const shows = (used, reserved) =>
        eventually(() => assert.deepEqual(shown().at(-1), { used, reserved }));
      await shows(4, 6);
      await kube.create(nodeObject("first", POOL));
      await shows(5, 5);
      await kube.create(...nodeObjects("burst", 5, POOL));
      await shows(10, 0);

      assert.deepEqual(
        shown().filter(({ used, reserved }) => used + reserved !== 10),
        [],
      );
      assert.equal((await reserveOne("late")).granted, false);
    });

    it("grants nothing, and is not ready, until the nodes have been listed", async () => {
      await kube.create(quotaObject(name, { nodes: 4 }, POOL), ...nodeObjects("node", 4, POOL));
      const release = proxy.hold(({ path }) => path === NODES);
      await start(proxy.kubeconfig, { ready: false });
      await refused(reserveOne("at-once"), "Unavailable", "CLUSTER_NOT_CURRENT", /LOADING/);

      const watched = () =>
        new Set(proxy.calls.flatMap(({ path, query }) => (query.watch ? basename(path) : [])));
      await eventually(() =>
        assert.deepEqual(
          watched(),
          new Set(["capacityquotas", "namespaces", "nodeclaims", "resourceslices"]),
        ),
      );
      await refused(reserveOne("all-but-nodes"), "Unavailable", "CLUSTER_NOT_CURRENT", /LOADING/);
      assert.equal(await service.readyz(), 503);

      release();
      await eventually(async () => assert.equal(await service.readyz(), 200));
      assert.equal((await reserveOne("listed")).granted, false);
    });

    it("counts a NodeClaim that launched and never joined, and counts it once when its Node does", async () => {
      const providerID = "example://zone-a/i-1";
      const phases = (expected) =>
        eventually(async () =>
          assert.deepEqual(
            (await listNodes()).map(({ phase }) => phase),
            expected,
          ),
        );
      await kube.create(nodeClaimObject("claim", POOL));
      await kube.call("PATCH", `${NODE_CLAIMS}/claim/status`, { status: { providerID, capacity: CAPACITY } });
      await start();

      const { usage } = await apply({ nodes: 10, cpu: 100 });
      assert.deepEqual(usage.used, { nodes: "1", cpu: "2" });
      await phases([NodePhase.PROVISIONING]);

      await kube.create(nodeObject("node", POOL, { providerID }));
      await phases([NodePhase.REGISTERED]);
      assert.deepEqual((await getQuota()).usage.used, { nodes: "1", cpu: "2" });
    });
  });

  describe("after a gap in the watches", () => {
    beforeEach(async () => {
      const quotas = [name, "deleted", "replaced"].map((each) => quotaObject(each, { nodes: 10 }, POOL));
      await kube.create(...quotas, ...nodeObjects("node", 4, POOL));
    });

    /** Leaves three nodes in the pool. */
    async function changeEverything() {
      await kube.call("DELETE", `${NODES}/node-0`);
      await kube.call("PATCH", `${NODES}/node-1`, { metadata: { labels: { pool: "other" } } });
      await kube.call("DELETE", `${QUOTAS}/deleted`);
      await kube.call("DELETE", `${QUOTAS}/replaced`);
      await kube.call("PATCH", `${QUOTAS}/${name}`, { spec: { limits: { resources: { nodes: 7 } } } });
      await kube.create(nodeObject("new", POOL), quotaObject("replaced", { nodes: 20 }, POOL));
    }

    async function equalsAFreshList() {
      const byName = (items, pick) => Object.fromEntries(items.map(pick));
      const fresh = {
        nodes: byName((await kube.call("GET", NODES)).items, ({ metadata }) => [
          metadata.name,
          metadata.labels,
        ]),
        quotas: byName((await kube.call("GET", QUOTAS)).items, ({ metadata, spec }) => [
          metadata.name,
          [metadata.uid, metadata.generation, String(spec.limits.resources.nodes)],
        ]),
      };
      await eventually(async () => {
        const known = {
          nodes: byName(await listNodes(), ({ name, shape }) => [name, shape.labels]),
          quotas: byName((await service.quota.listQuotas({ cluster })).quotas, ({ name, uid, enforced }) => [
            name,
            [uid, Number(enforced.number), enforced.spec.limits.resources.nodes],
          ]),
        };
        assert.deepEqual(known, fresh);
      }, 20_000);
      assert.equal(await room(), 4);
    }

    it("equals a fresh list once the API server has restarted", async () => {
      await start(proxy.kubeconfig);
      const release = proxy.hold(() => true);
      await kube.restart();
      await changeEverything();
      assert.equal(await room(), 6);

      release();
      await equalsAFreshList();
    });

    it("equals a fresh list once they have expired with a real 410", async () => {
      await kube.restart(["--watch-cache=false"]);
      await start(proxy.kubeconfig);
      const release = proxy.hold(() => true);
      proxy.endWatches();
      await changeEverything();
      await kube.compact();
      assert.equal(await room(), 6);

      release();
      await equalsAFreshList();
      const gone = proxy.calls.filter((call) => call.query.watch && expired(call)).map(({ path }) => path);
      assert.ok(gone.includes(NODES) && gone.includes(QUOTAS), `410 for ${gone}`);
    });
  });
});
