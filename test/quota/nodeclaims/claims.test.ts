import assert from "node:assert/strict";
import { admissionOf, listTypes, named, patched } from "../../support/admission.js";
import { aClaim, anAsk, aNode, aQuota, GPU, someNodes, TYPE, ZONE } from "../../support/builders.js";
import { aCluster, refuses } from "../../support/cluster.js";
import { eventually } from "../../support/eventually.js";
import {
  aNewClaim,
  CAPACITY_TYPE,
  launched,
  POOL,
  requirementsOn,
} from "../../support/stand-ins/karpenter.js";

const FAMILY = "karpenter.k8s.aws/instance-family";
const GPU_NAME = "karpenter.k8s.aws/instance-gpu-name";
const TYPES = {
  c2: { cpu: 2, labels: { [FAMILY]: "c" } },
  m4: { cpu: 4, labels: { [FAMILY]: "m" } },
  c8: { cpu: 8, labels: { [FAMILY]: "c" } },
  g16: { cpu: 16, [GPU]: 1, labels: { [FAMILY]: "g", [GPU_NAME]: "t4" } },
  r96: { cpu: 96, labels: { [FAMILY]: "r" } },
};
const ALL = Object.keys(TYPES);

async function setUp(objects, { enforce, ...options } = {}) {
  const cluster = await aCluster(objects, options);
  await listTypes(cluster, TYPES);
  const denials = async () => (await cluster.api.listDenials({ cluster: "local" })).denials;
  return { cluster, denials, admission: admissionOf(cluster, { enforce }) };
}

const typesOf = ({ claim }) => requirementsOn(claim, TYPE)[0].slice(1);

describe("narrowing a NodeClaim", () => {
  it("keeps the types that fit, so that two claims get through on 8 and 2 of 10 CPUs", async () => {
    const { cluster, admission } = await setUp([aQuota("cpus", { cpu: 10 })]);
    const both = await Promise.all([admission.claim(aNewClaim(ALL)), admission.claim(aNewClaim(ALL))]);
    assert.deepEqual(both.map(typesOf), [["c2", "c8", "m4"], ["c2"]]);
    assert.deepEqual(await cluster.usage("cpus", "cpu"), [0, 10]);
    const { refusal } = await admission.claim(aNewClaim(ALL));
    assert.equal(refusal, 'quota "cpus" allows 10 cpu: 0 used, 10 reserved, 2 more asked for');
  });

  it("keeps the other zones when one zone's quota is full, whether or not the claim lists zones", async () => {
    const { cluster, admission } = await setUp([
      aQuota("a", { nodes: 0 }, { select: { [ZONE]: "a" } }),
      aQuota("c", { nodes: 9 }, { select: { [ZONE]: "c" } }),
    ]);
    const listing = await admission.claim(aNewClaim(ALL, { zones: ["a", "b", "c"] }));
    assert.deepEqual(requirementsOn(listing.claim, ZONE), [["In", "b", "c"]]);
    const open = await admission.claim(aNewClaim(ALL));
    assert.deepEqual(requirementsOn(open.claim, ZONE), [["NotIn", "a"]]);

    await cluster.apply(listing.claim, open.claim);
    assert.deepEqual(
      [await cluster.usage("a"), await cluster.usage("c")],
      [
        [0, 0],
        [2, 0],
      ],
    );
  });

  it("gives up whatever leaves the most choices", async () => {
    const { admission } = await setUp([aQuota("spot", { cpu: 2 }, { select: { [CAPACITY_TYPE]: "spot" } })]);
    const capacityTypes = ["on-demand", "spot"];
    const wide = await admission.claim(aNewClaim(ALL, { capacityTypes }));
    assert.deepEqual(
      [typesOf(wide).length, requirementsOn(wide.claim, CAPACITY_TYPE)],
      [5, [["In", "on-demand"]]],
    );
    assert.deepEqual(typesOf(await admission.claim(aNewClaim(ALL, { capacityTypes: ["spot"] }))), ["c2"]);
  });

  it("goes by the labels that come with a type, also by one that a type lacks", async () => {
    const { cluster, admission } = await setUp([
      aQuota("family", { nodes: 0 }, { select: { [FAMILY]: "c" } }),
      aQuota("a100", { nodes: 0 }, { select: { [GPU_NAME]: "a100" } }),
      aQuota("t4", { [GPU]: 1 }, { select: { [GPU_NAME]: "t4" } }),
    ]);
    const first = await admission.claim(aNewClaim(ALL));
    assert.deepEqual(typesOf(first), ["g16", "m4", "r96"]);
    assert.deepEqual(typesOf(await admission.claim(aNewClaim(ALL))), ["m4", "r96"]);

    await cluster.apply(first.claim);
    assert.deepEqual(await cluster.usage("t4", GPU), [1, 0]);
    await cluster.apply(launched(first.claim, { [TYPE]: "m4", [FAMILY]: "m" }, { cpu: 4 }));
    assert.deepEqual(await cluster.usage("t4", GPU), [0, 0]);
  });

  it("takes a type that no label describes to be of any family", async () => {
    const { cluster, admission } = await setUp([
      aQuota("family", { nodes: 0 }, { select: { [FAMILY]: "c" } }),
    ]);
    await listTypes(cluster, { ...TYPES, bare: { cpu: 2 } });
    assert.deepEqual(typesOf(await admission.claim(aNewClaim(["bare", "m4", "never-seen"]))), ["m4"]);
  });

  it("refuses when minValues is out of reach, of types or of families, and says so", async () => {
    const { admission, denials } = await setUp([aQuota("cpus", { cpu: 10 })]);
    assert.match(
      (await admission.claim(aNewClaim(ALL, { minValues: 4 }))).refusal,
      /^minValues asks for 4 values of node.*instance-type, and the quotas leave 3; quota "cpus"/,
    );
    assert.deepEqual(
      (await denials())[0].problems.map(({ reason }) => reason),
      ["MinValuesUnmet"],
    );
    const families = (minValues) =>
      aNewClaim(ALL, { more: [{ key: FAMILY, operator: "Exists", minValues }] });
    assert.match(
      (await admission.claim(families(3))).refusal,
      /3 values of .*instance-family, and the quotas leave 2/,
    );
    assert.equal(typesOf(await admission.claim(families(2))).length, 3);
  });

  it("drops an unknown type only where its size matters, and says to list it", async () => {
    const { cluster, admission, denials } = await setUp([aQuota("count", { nodes: 9 })]);
    assert.deepEqual(typesOf(await admission.claim(aNewClaim(["c2", "new"]))), ["c2", "new"]);
    await cluster.apply(aQuota("cpus", { cpu: 100 }));
    assert.deepEqual(typesOf(await admission.claim(aNewClaim(["c2", "new"]))), ["c2"]);
    assert.match(
      (await denials())[0].problems[0].message,
      /"new" is not known; add it to the service's file of instance types/,
    );
    assert.match((await admission.claim(aNewClaim(["new"]))).refusal, /"new" is not known/);

    await cluster.apply(aNode("shown", { labels: { [TYPE]: "new" } }));
    assert.deepEqual(typesOf(await admission.claim(aNewClaim(["new"]))), ["new"]);
  });

  it("gives a static pool's claim the types that fit and meet its requirements", async () => {
    const { admission } = await setUp([aQuota("cpus", { cpu: 10 })]);
    const claim = aNewClaim(undefined, { more: [{ key: FAMILY, operator: "NotIn", values: ["m"] }] });
    assert.deepEqual(typesOf(await admission.claim(claim)).sort(), ["c2", "c8"]);
  });

  it("leaves a static pool's claim no type that lacks a label it requires", async () => {
    const { admission } = await setUp([aQuota("cpus", { cpu: 10 })]);
    const claim = aNewClaim(undefined, { more: [{ key: GPU_NAME, operator: "Exists" }] });
    assert.match((await admission.claim(claim)).refusal, /16 more asked for/);
  });

  it("reads a requirement on a deprecated label as Karpenter does", async () => {
    const { admission } = await setUp([aQuota("a", { nodes: 0 }, { select: { [ZONE]: "a" } })]);
    const key = "failure-domain.beta.kubernetes.io/zone";
    const within = (...values) =>
      admission.claim(aNewClaim(ALL, { more: [{ key, operator: "In", values }] }));
    assert.ok((await within("a")).refusal);
    assert.deepEqual(requirementsOn((await within("a", "b")).claim, key), [["In", "b"]]);
  });

  it("refuses a claim whose label and requirements contradict each other", async () => {
    const { admission } = await setUp([aQuota("cpus", { cpu: 10 })]);
    for (const claim of [
      aNewClaim(["r96"], { labels: { [TYPE]: "c2" } }),
      aNewClaim(["c2"], { zones: ["a"], more: [{ key: ZONE, operator: "In", values: ["b"] }] }),
    ]) {
      assert.match((await admission.claim(claim)).refusal, /leave no value for/);
    }
  });

  it("decides 600 types under 50 tight quotas with a bounded search", async () => {
    const types = Object.fromEntries(
      Array.from({ length: 600 }, (_, n) => [
        `t${n}`,
        { cpu: 2 + (n % 95), labels: { [FAMILY]: `f${n % 50}` } },
      ]),
    );
    const quotas = Array.from({ length: 50 }, (_, n) =>
      aQuota(`f${n}`, { cpu: n }, { select: { [FAMILY]: `f${n}` } }),
    );
    const { cluster, admission } = await setUp(quotas);
    await listTypes(cluster, types);
    const kept = typesOf(await admission.claim(aNewClaim(Object.keys(types))));
    assert.ok(kept.length >= 20, `${kept.length}`);
    for (const name of kept) assert.ok(types[name].cpu <= Number(name.slice(1)) % 50, name);
  });
});

describe("the hold of an admitted NodeClaim", () => {
  const oneNode = () => setUp([aQuota("one", { nodes: 1, cpu: 100 })]);

  it("is filled by the stored claim, which counts at that size until it is launched", async () => {
    const { cluster, admission } = await setUp([aQuota("cpus", { cpu: 10 })]);
    const { claim } = await admission.claim(aNewClaim(ALL));
    await cluster.apply(claim);
    await cluster.pass(120_000);
    assert.deepEqual(await cluster.usage("cpus", "cpu"), [8, 0]);
    await cluster.apply(launched(claim, { [TYPE]: "c2" }, { cpu: 2 }));
    assert.deepEqual(await cluster.usage("cpus", "cpu"), [2, 0]);
  });

  it("is filled by no other node, however alike, nor by one that names it", async () => {
    const { cluster, admission } = await oneNode();
    const { claim } = await admission.claim(aNewClaim(["c2"]));
    await cluster.apply(
      aNode("alike", { labels: { ...claim.metadata.labels, [TYPE]: "c2" }, capacity: { cpu: 2 } }),
      named(claim),
    );
    assert.deepEqual(await cluster.usage("one"), [2, 1]);
  });

  it("goes at once with a claim that is deleted before launch, and in 30 seconds if none is stored", async () => {
    const { cluster, admission } = await oneNode();
    const { claim } = await admission.claim(aNewClaim(["c2"]));
    await cluster.apply(claim);
    await cluster.delete("NodeClaim", claim.metadata.name);
    assert.ok((await admission.claim(aNewClaim(["c2"]))).claim);
    await cluster.pass(29_000);
    assert.deepEqual(await cluster.usage("one"), [0, 1]);
    await cluster.pass(1000);
    assert.deepEqual(await cluster.usage("one"), [0, 0]);
  });

  it("is not made by a dry run, nor for a claim that no quota may select", async () => {
    const { cluster, admission } = await setUp([aQuota("c", { cpu: 2 }, { select: { [FAMILY]: "c" } })]);
    const { state } = cluster.ledger;
    assert.deepEqual(typesOf(await admission.claim(aNewClaim(["c2", "c8"]), { dryRun: true })), ["c2"]);
    assert.ok((await admission.claim(aNewClaim(["c8"]), { dryRun: true })).refusal);
    assert.deepEqual(typesOf(await admission.claim(aNewClaim(["m4", "r96"]))), ["m4", "r96"]);
    assert.equal(cluster.ledger.state, state);
  });

  it("gives way to another when a later webhook widens the claim, or to a refusal", async () => {
    const { cluster, admission } = await setUp([aQuota("cpus", { cpu: 10 })]);
    const widening = (types) => (claim) => ({ ...claim, spec: aNewClaim(types).spec });
    assert.match(
      (await admission.claim(aNewClaim(["c2"]), { between: widening(["c2", "r96"]) })).refusal,
      /96 more asked for/,
    );
    assert.deepEqual(await cluster.usage("cpus", "cpu"), [0, 0]);
    const { claim } = await admission.claim(aNewClaim(["m4"]), { between: widening(["c8"]) });
    assert.deepEqual(await cluster.usage("cpus", "cpu"), [0, 8]);
    await cluster.apply(claim);
    assert.deepEqual(await cluster.usage("cpus", "cpu"), [8, 0]);
  });

  it("counts under quotas that are made before the launch, by all that the stored claim may become", async () => {
    const { cluster, admission } = await setUp([
      aQuota("all", { nodes: 9 }),
      aQuota("a", { nodes: 0 }, { select: { [ZONE]: "a" } }),
    ]);
    const widening = (claim) => ({ ...claim, spec: aNewClaim(["m4"], { zones: ["b", "c"] }).spec });
    const widened = await admission.claim(aNewClaim(["m4"], { zones: ["b"] }), { between: widening });
    const anywhereElse = await admission.claim(aNewClaim(["c2", "m4"]));
    await cluster.apply(widened.claim, anywhereElse.claim);

    const later = { c: { [ZONE]: "c" }, d: { [ZONE]: "d" }, m: { [FAMILY]: "m" }, g: { [FAMILY]: "g" } };
    for (const [name, select] of Object.entries(later))
      await cluster.apply(aQuota(name, { nodes: 9 }, { select }));
    const used = await Promise.all(
      ["a", "c", "d", "m", "g"].map(async (name) => (await cluster.usage(name))[0]),
    );
    assert.deepEqual(used, [0, 2, 1, 2, 0]);
  });

  it("is not needed for a claim to count under the labels of its types", async () => {
    const { cluster } = await setUp([aQuota("m", { nodes: 9 }, { select: { [FAMILY]: "m" } })]);
    await cluster.apply(named(aNewClaim(["c2", "m4"])), named(aNewClaim(["c2", "c8"])));
    assert.deepEqual(await cluster.usage("m"), [1, 0]);
  });

  it("lasts for 30 seconds from the second webhook, however slow those between were", async () => {
    const { cluster, admission } = await oneNode();
    const { patch } = await admission.narrow(aNewClaim(["c2"]));
    await cluster.pass(29_000);
    await admission.validate(named(patched(aNewClaim(["c2"]), patch)));
    await cluster.pass(29_000);
    assert.deepEqual(await cluster.usage("one"), [0, 1]);
  });

  it("is made by either webhook alone, and filled", async () => {
    const { cluster, admission } = await setUp([aQuota("two", { nodes: 2 })]);
    const validated = named(aNewClaim(["c2"]));
    for (let times = 0; times < 2; times++) await admission.validate(validated);
    const narrowed = named(patched(aNewClaim(["c2"]), (await admission.narrow(aNewClaim(["c2"]))).patch));
    assert.deepEqual(await cluster.usage("two"), [0, 2]);
    await cluster.apply(validated, narrowed);
    assert.deepEqual(await cluster.usage("two"), [2, 0]);
  });

  it("passes to the next name when a generated one is taken, and never to a copy", async () => {
    const { cluster, admission } = await setUp([
      aQuota("two", { nodes: 2 }),
      aClaim("taken", { uid: "older" }),
    ]);
    const mutated = patched(aNewClaim(["c2"]), (await admission.narrow(aNewClaim(["c2"]))).patch);
    const attempts = [named(mutated, "taken"), named(mutated, "free"), named(mutated, "copy")];
    const refusals = [];
    for (const claim of attempts) refusals.push((await admission.validate(claim)).refusal !== undefined);
    assert.deepEqual(refusals, [false, false, true]);
    await cluster.apply(attempts[1]);
    assert.deepEqual(await cluster.usage("two"), [2, 0]);
  });

  it("takes over the last room from a scheduler's claimable reservation", async () => {
    const { cluster, admission } = await oneNode();
    await cluster.reserve(anAsk(1, { labels: { [FAMILY]: "m" } }), { claimable: true, id: "job" });
    assert.ok((await admission.claim(aNewClaim(["c2"]))).refusal);
    assert.ok((await admission.claim(aNewClaim(["c2", "m4"]))).claim);
    assert.deepEqual(
      [await cluster.slots("job"), await cluster.usage("one")],
      [
        ["FILLED", 0],
        [0, 1],
      ],
    );
  });

  it("takes the slot of a reservation that the claim names, once", async () => {
    const { cluster, admission } = await oneNode();
    await cluster.reserve(anAsk(1), { id: "mine" });
    const claim = aNewClaim(["m4"], { labels: { "quorate.dev/reservation": "mine" } });
    const [first, second] = await Promise.all([admission.claim(claim), admission.claim(claim)]);
    assert.ok(second.refusal);
    await cluster.apply(first.claim);
    assert.deepEqual(await cluster.usage("one"), [1, 0]);
  });

  it("surges for a node of its pool that is marked for disruption", async () => {
    const old = launched(named(aNewClaim(["c8"])), { [TYPE]: "c8" }, { cpu: 8 });
    const { cluster, admission } = await setUp([aQuota("cpus", { cpu: 8 }), old], { maxSurge: 1 });
    assert.ok((await admission.claim(aNewClaim(ALL))).refusal);
    await cluster.apply({
      ...old,
      status: { ...old.status, conditions: [{ type: "DisruptionReason", status: "True" }] },
    });
    assert.ok((await admission.claim(aNewClaim(ALL, { pool: "other" }))).refusal);
    assert.deepEqual(typesOf(await admission.claim(aNewClaim(ALL))), ["c2", "c8", "m4"]);
    assert.ok((await admission.claim(aNewClaim(ALL))).refusal);
  });

  it("is not decided for a cluster that is not current", async () => {
    const { cluster, admission } = await setUp([]);
    await cluster.pass(61_000, { unseen: true });
    await refuses(admission.claim(aNewClaim(ALL)), "CLUSTER_NOT_CURRENT");
  });
});

describe("NodeClaims in shadow mode", () => {
  it("are not changed, held or refused, and what would have been refused is a denial", async () => {
    const { cluster, admission, denials } = await setUp([aQuota("cpus", { cpu: 10 }), ...someNodes(2)], {
      enforce: ["eu/*"],
    });
    const narrowable = aNewClaim(ALL, { pool: "small" });
    assert.deepEqual((await admission.claim(narrowable)).claim.spec, narrowable.spec);
    const { claim, warnings } = await admission.claim(aNewClaim(["c8"], { pool: "large" }));
    assert.equal(claim.metadata.labels[POOL], "large");
    // Enforcement would have held room for the first claim, which has not been seen yet.
    assert.match(
      warnings[0],
      /would refuse this .*: quota "cpus" allows 10 cpu: 8 used, 2 reserved, 8 more asked for/,
    );
    assert.deepEqual(await cluster.usage("cpus", "cpu"), [8, 0]);
    await eventually(async () =>
      assert.deepEqual(
        (await denials()).map(({ group, dryRun }) => [group, dryRun]),
        [["large", true]],
      ),
    );

    await cluster.pass(61_000, { unseen: true });
    assert.ok((await admission.claim(aNewClaim(["c8"]))).claim);
  });
});

describe("a claim that is admitted and not yet seen", () => {
  it("counts under a new quota on one of its type's labels", async () => {
    const family = { "karpenter.k8s.aws/instance-family": "m5" };
    const cluster = await aCluster([aQuota("all", { nodes: 9 })]);
    await listTypes(cluster, { "m5.large": { cpu: 2, labels: family } });
    await admissionOf(cluster).claim(aNewClaim(["m5.large"]));
    await cluster.apply(aQuota("m5", { nodes: 9 }, { select: family }));
    assert.deepEqual(await cluster.usage("m5"), [0, 1]);
  });
});
