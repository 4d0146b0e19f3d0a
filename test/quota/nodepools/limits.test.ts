import assert from "node:assert/strict";
import fc from "fast-check";
import { demandsIn } from "../../../src/kube/karpenter/failed-scheduling.js";
import { projectNodePool } from "../../../src/kube/karpenter/node-pool.js";
import { ONE } from "../../../src/model/quantity.js";
import { HUB } from "../../../src/quota/clusters/clusters.js";
import { denialOf } from "../../../src/quota/nodepools/demand.js";
import { limitsInTheWay, limitsToPublish } from "../../../src/quota/nodepools/limits.js";
import { roomOfPool } from "../../../src/quota/nodepools/room.js";
import { admissionOf, listTypes } from "../../support/admission.js";
import { aClaim, anAsk, aNode, aQuota, GPU, someNodes, TYPE, ZONE } from "../../support/builders.js";
import { aCluster } from "../../support/cluster.js";
import { aNodePool } from "../../support/node-pools.js";
import { aNewClaim, POOL } from "../../support/stand-ins/karpenter.js";

const FAMILY = "karpenter.k8s.aws/instance-family";
const TYPES = {
  small: { cpu: 2, labels: { [FAMILY]: "c" } },
  large: { cpu: 8, labels: { [FAMILY]: "c" } },
  gpu: { cpu: 8, [GPU]: 4, labels: { [FAMILY]: "p" } },
};
const OURS = { [POOL]: "default" };
const inPool = (type) => ({ labels: { ...OURS, [TYPE]: type }, capacity: { cpu: TYPES[type].cpu } });

async function setUp(objects, options) {
  const cluster = await aCluster([], options);
  await listTypes(cluster, TYPES);
  await cluster.apply(...objects);
  const roomOf = (pool) => roomOfPool(cluster.ledger.state, HUB, pool, cluster.maxSurge, cluster.clock.time);
  /** `published` is what we wrote last time. */
  const limits = (spec, published = {}) => {
    const pool = projectNodePool(aNodePool("default", spec));
    const ours = new Map(
      Object.entries(published).map(([resource, amount]) => [resource, BigInt(amount) * ONE]),
    );
    const figures = limitsToPublish(roomOf(pool), { ...pool, ours });
    return Object.fromEntries(Array.from(figures, ([resource, amount]) => [resource, Number(amount / ONE)]));
  };
  return { cluster, roomOf, limits };
}

function disrupted(claim) {
  return {
    ...claim,
    status: { ...claim.status, conditions: [{ type: "DisruptionReason", status: "True" }] },
  };
}

describe("a NodePool's published limits", () => {
  it("are its usage plus the least room of the quotas over it", async () => {
    const { cluster, limits } = await setUp([
      aQuota("all", { cpu: 40, nodes: 10 }),
      aQuota("pool", { nodes: 5 }, { select: OURS }),
      aQuota("other", { cpu: 1 }, { select: { [POOL]: "other" } }),
      ...someNodes(2, inPool("large")),
      aNode("stranger", { capacity: { cpu: 4 } }),
    ]);
    await cluster.reserve(anAsk(1, { capacity: { cpu: 6 } }));
    assert.deepEqual(limits(), { cpu: 30, nodes: 5 });
  });

  it("are its usage when the quota is over its limit", async () => {
    const { limits } = await setUp([aQuota("all", { nodes: 1 }), ...someNodes(3, inPool("small"))]);
    assert.deepEqual(limits(), { nodes: 3 });
  });

  it("stay put from a claim's admission to its launch, and then take the claim at its estimate", async () => {
    const { cluster, limits } = await setUp([aQuota("all", { cpu: 20 })]);
    const { claim } = await admissionOf(cluster).claim(aNewClaim(["large"]));
    assert.deepEqual(limits(), { cpu: 20 });
    await cluster.apply(claim);
    assert.deepEqual(limits(), { cpu: 20 });

    await cluster.apply({ ...claim, status: { providerID: "kwok://a", capacity: { cpu: 5 } } });
    assert.deepEqual(await cluster.usage("all", "cpu"), [8, 0]);
    assert.deepEqual(limits(), { cpu: 17 });
    const node = aNode("a", { ...inPool("large"), providerID: "kwok://a" });
    await cluster.apply({ ...node, status: { phase: "Pending", capacity: { cpu: 5 } } });
    assert.deepEqual(await cluster.usage("all", "cpu"), [8, 0]);
    await cluster.apply(node);
    assert.deepEqual(limits(), { cpu: 20 });
  });

  it("leave out a node that is draining, whose room is not free yet", async () => {
    const draining = aNode("draining", { ...inPool("small"), deleting: true });
    const { limits } = await setUp([aQuota("all", { nodes: 3 }), aNode("a", inPool("small")), draining]);
    assert.deepEqual(limits(), { nodes: 2 });
  });

  it("stay put through a replacement, which Karpenter checks before it stops counting the old node", async () => {
    const claims = ["a", "b"].map((name) => aClaim(name, inPool("small")));
    const { cluster, limits } = await setUp([aQuota("all", { nodes: 2 }), ...claims], { maxSurge: 1 });
    await cluster.apply(disrupted(claims[0]));
    assert.deepEqual(limits(), { nodes: 2 });
    await cluster.apply(aClaim("c", inPool("small")));
    assert.deepEqual(limits(), { nodes: 2 });
    await cluster.apply(aClaim("a", { ...inPool("small"), deleting: true }));
    assert.deepEqual(limits(), { nodes: 2 });
  });

  it("count as room the claimable slots that the pool may take over, and no others", async () => {
    const { cluster, limits } = await setUp([aQuota("all", { nodes: 5 })]);
    await cluster.reserve(anAsk(2, { labels: { team: "a" }, capacity: { cpu: 2 } }), { claimable: true });
    assert.deepEqual(limits({ labels: { team: "a" } }), { nodes: 5 });
    assert.deepEqual(limits({ labels: { team: "b" } }), { nodes: 3 });
  });

  it("are only on nodes for a pool with replicas, which also counts the node that it replaces", async () => {
    const { limits } = await setUp([aQuota("all", { nodes: 3, cpu: 100 })], { maxSurge: 1 });
    assert.deepEqual(limits({ replicas: 3 }), { nodes: 4 });
  });

  describe("under a quota that selects only some of its machines", () => {
    const zone = (name, nodes) => aQuota(name, { nodes }, { select: { [ZONE]: name } });

    it("are nothing while a machine may go elsewhere", async () => {
      const { limits } = await setUp([zone("a", 1), zone("b", 2)]);
      assert.deepEqual(limits(), {});
      assert.deepEqual(limits({ oneOf: { [ZONE]: ["a", "c"] } }), {});
    });

    it("are the sum of the zones' room, or that of a wider quota if it is less", async () => {
      const { cluster, limits } = await setUp([zone("a", 1), zone("b", 2)]);
      const pool = { oneOf: { [ZONE]: ["a", "b"] } };
      assert.deepEqual(limits(pool), { nodes: 3 });
      await cluster.apply(aQuota("all", { nodes: 2 }));
      assert.deepEqual(limits(pool), { nodes: 2 });
    });

    it("are on a resource that only the selected types have", async () => {
      const { limits } = await setUp([
        aQuota("p", { [GPU]: 8, cpu: 16, nodes: 2 }, { select: { [FAMILY]: "p" } }),
      ]);
      assert.deepEqual(limits(), { [GPU]: 8 });
      assert.deepEqual(limits({ oneOf: { [FAMILY]: ["p"] } }), { [GPU]: 8, cpu: 16, nodes: 2 });
      assert.deepEqual(limits({ oneOf: { [TYPE]: ["gpu"] } }), { [GPU]: 8, cpu: 16, nodes: 2 });
    });
  });

  it("are coarse and never too low while room is ample, and exact near the limit", async () => {
    const { cluster, limits } = await setUp([aQuota("all", { nodes: 200 })]);
    const written = [limits().nodes];
    for (let others = 1; others <= 200; others++) {
      await cluster.apply(aNode(`other-${others}`));
      const { nodes } = limits({}, { nodes: written.at(-1) });
      if (others < 150) assert.ok(nodes >= 200 - others && nodes <= 200, `${nodes} beside ${others}`);
      else assert.equal(nodes, 200 - others);
      if (others < 150 && nodes !== written.at(-1)) written.push(nodes);
    }
    assert.equal(written[0], 200);
    assert.ok(written.length <= 8, written.join());
  });

  it("leave a user's own limit alone, which is a problem only if it is the higher", async () => {
    const { roomOf, limits } = await setUp([aQuota("all", { cpu: 10, nodes: 4 })]);
    const problems = (cpu) => {
      const pool = projectNodePool(aNodePool("default", { limits: { cpu } }));
      return limitsInTheWay("default", roomOf(pool), pool).map(({ message }) => message);
    };
    assert.deepEqual(limits({ limits: { cpu: 1000 } }), { nodes: 4 });
    assert.match(problems(1000)[0], /limit of 1000 cpu.*selects karpenter\.sh\/nodepool=default/);
    assert.deepEqual(problems(10), []);
  });

  it("never hold back machines that admission grants", async () => {
    const some = (values) => fc.subarray(values, { minLength: 1 });
    const term = (key, values) =>
      fc.record({ key: fc.constant(key), operator: fc.constantFrom("In", "NotIn"), values: some(values) });
    const terms = fc.array(
      fc.oneof(term(ZONE, ["a", "b", "c"]), term(FAMILY, ["c", "p"]), term(TYPE, Object.keys(TYPES))),
      { maxLength: 2 },
    );
    const limit = fc.oneof(
      fc.record({ nodes: fc.nat(4) }),
      fc.record({ cpu: fc.nat(20) }),
      fc.record({ [GPU]: fc.nat(8) }),
    );
    const launch = fc.tuple(fc.constantFrom(...Object.keys(TYPES)), fc.constantFrom("a", "b", "c", "d"));
    const story = fc.tuple(
      fc.array(fc.tuple(terms, limit), { maxLength: 4 }),
      terms,
      fc.array(launch, { minLength: 12 }),
    );
    let bound = 0;

    const holds = async ([quotas, more, launches]) => {
      const { cluster, limits } = await setUp(
        quotas.map(([matchExpressions, each], index) =>
          aQuota(`q${index}`, each, { selector: { matchExpressions } }),
        ),
      );
      const published = limits({ more });
      const total = { nodes: 0, cpu: 0, [GPU]: 0 };
      for (const [type, zone] of launches) {
        const labels = { [TYPE]: type, [ZONE]: zone, ...TYPES[type].labels };
        if (!more.every(({ key, operator, values }) => values.includes(labels[key]) === (operator === "In")))
          continue;
        if ((await admissionOf(cluster).claim(aNewClaim([type], { zones: [zone] }))).refusal) continue;
        for (const resource in total)
          total[resource] += resource === "nodes" ? 1 : (TYPES[type][resource] ?? 0);
      }
      for (const [resource, most] of Object.entries(published)) {
        assert.ok(
          total[resource] <= most,
          `${total[resource]} ${resource} were granted, and ${most} published`,
        );
        if (total[resource] === most && most > 0) bound++;
      }
    };
    await fc.assert(fc.asyncProperty(story, holds), { seed: Number(process.env.SEED ?? 1), numRuns: 200 });
    assert.ok(bound > 10, `only ${bound} published limits were reached`);
  });
});

describe("Karpenter's FailedScheduling Event", () => {
  const EXHAUSTED = "node limits have been exhausted for nodepool (NodePool=default)";
  const tooSmall = (resources) =>
    `no instance type has enough resources, requirements=karpenter.sh/nodepool In [default], kubernetes.io/os In [linux], resources=${JSON.stringify(resources)}`;

  async function shortfalls(objects, ...causes) {
    const { roomOf } = await setUp(objects);
    const pool = projectNodePool(aNodePool("default"));
    const event = {
      message: `Failed to schedule pod, ${causes.join("; ")}`,
      lastTimestamp: "2026-01-01T00:00:00Z",
    };
    return demandsIn(event)
      .filter((each) => each.pool === "default")
      .flatMap((demand) => denialOf(HUB, pool, roomOf(pool), demand)?.shortfalls ?? [])
      .map(({ quota, resource, headroom, needed }) => [
        quota,
        resource,
        Number(headroom / ONE),
        Number(needed / ONE),
      ]);
  }

  it("is a denial by the quota that left the pool no room", async () => {
    const other = "all available instance types exceed limits for nodepool (NodePool=other)";
    assert.deepEqual(await shortfalls([aQuota("q", { nodes: 0, cpu: 50 })], other, EXHAUSTED), [
      ["q", "nodes", 0, 1],
    ]);
  });

  it("is one too when the room is only for types that the pod does not fit on", async () => {
    const quotas = [aQuota("q", { [GPU]: 3 })];
    assert.deepEqual(await shortfalls(quotas, tooSmall({ cpu: "1", [GPU]: "1", pods: "1" })), [
      ["q", GPU, 3, 4],
    ]);
  });

  it("is none when the pool's own limit, or the pod's size, is the cause", async () => {
    assert.deepEqual(await shortfalls([aQuota("q", { nodes: 1 })], EXHAUSTED), []);
    assert.deepEqual(await shortfalls([aQuota("q", { cpu: 1 })], tooSmall({ cpu: "500" })), []);
  });
});
