import assert from "node:assert/strict";
import { projectNodePool } from "../../../src/kube/karpenter/node-pool.js";
import { MINUTE } from "../../../src/model/limits.js";
import { formatResources } from "../../../src/model/resources.js";
import { HUB } from "../../../src/quota/clusters/clusters.js";
import { limitsToPublish } from "../../../src/quota/nodepools/limits.js";
import { roomOfPool } from "../../../src/quota/nodepools/room.js";
import { admissionOf, listTypes } from "../../support/admission.js";
import { aFleetQuota, anAsk, aNode, aQuota, GPU, someNodes, TYPE, ZONE } from "../../support/builders.js";
import { aCluster, Cluster, refuses } from "../../support/cluster.js";
import { reasonsOf } from "../../support/fleet.js";
import { aNodePool } from "../../support/node-pools.js";
import { COST, listPrices } from "../../support/prices.js";
import { aNewClaim } from "../../support/stand-ins/karpenter.js";

const REGION = "topology.kubernetes.io/region";
const CAPACITY_TYPE = "karpenter.sh/capacity-type";
const spot = { capacityType: "spot" };
const ofType = (type, labels) => ({ labels: { [TYPE]: type, ...labels } });

async function withBudget(limit, prices, rates, options) {
  const cluster = await aCluster([aQuota("budget", { [COST]: limit })], options);
  await listPrices(cluster, prices, rates);
  return cluster;
}

describe("a machine's price", () => {
  const PRICES = [
    ["p5", 55.04],
    ["p5", 21.5, { ...spot, region: "us-east-1" }],
    ["p5", 30, spot],
    ["p5", 60, { region: "eu-west-1" }],
    ["m5", 0.1],
  ];
  const RATES = [
    [{ site: "dc1" }, { cpu: 0.02, memory: 0.003, [GPU]: 1.5 }],
    [{ site: "dc1", rack: "never-first" }, { cpu: 9 }],
  ];
  const east = { [REGION]: "us-east-1" };

  for (const [story, node, hourly] of [
    ["is its type's", ofType("p5"), "55.04"],
    ["is that of the entry that names most", ofType("p5", { ...east, [CAPACITY_TYPE]: "spot" }), "21.5"],
    [
      "is the dearer of two that name as much",
      ofType("p5", { [REGION]: "eu-west-1", [CAPACITY_TYPE]: "spot" }),
      "60",
    ],
    ["is for spot by EKS's label", ofType("p5", { "eks.amazonaws.com/capacityType": "SPOT" }), "30"],
    ["is for spot by GKE's label", ofType("p5", { "cloud.google.com/gke-spot": "true" }), "30"],
    ["is for spot by AKS's label", ofType("p5", { "kubernetes.azure.com/scalesetpriority": "spot" }), "30"],
    ["is on demand for a reserved instance", ofType("p5", { [CAPACITY_TYPE]: "reserved" }), "55.04"],
    [
      "is not that of a region whose name only starts alike",
      ofType("p5", { [ZONE]: "eu-west-10b" }),
      "55.04",
    ],
    ["goes by its zone's region", ofType("p5", { [ZONE]: "eu-west-1b" }), "60"],
    [
      "comes from the first rate that matches",
      { labels: { site: "dc1", rack: "never-first" }, capacity: { cpu: 10, memory: "100Gi", [GPU]: 2 } },
      "3.5",
    ],
    ["is listed before it is rated", ofType("m5", { site: "dc1" }), "0.1"],
    ["is not what its Node says", { ...ofType("m5"), capacity: { cpu: 4, [COST]: 0.001 } }, "0.1"],
    ["is zero if it has none", ofType("unlisted"), "0"],
  ]) {
    it(story, async () => {
      const cluster = await withBudget(100, PRICES, RATES);
      await cluster.apply(aNode("node", node));
      assert.equal((await cluster.quota("budget")).usage.used[COST], hourly);
    });
  }

  for (const [story, ask, hourly] of [
    ["its type", { undecided: { [TYPE]: ["m5", "p5"] } }, "55.04"],
    ["its region", { ...ofType("p5"), undecided: { [REGION]: [] } }, "60"],
    [
      "its capacity type",
      { ...ofType("p5", east), undecided: { [CAPACITY_TYPE]: ["spot", "on-demand"] } },
      "55.04",
    ],
  ]) {
    it(`is the most that it may be while ${story} is undecided`, async () => {
      const cluster = await withBudget(100, PRICES);
      await cluster.reserve(anAsk(1, ask));
      assert.equal((await cluster.quota("budget")).usage.reserved[COST], hourly);
    });
  }

  for (const [story, undecided, prices, hourly] of [
    [
      "one of its zones is in no listed region",
      { [ZONE]: ["us-east-1a", "ap-south-1a"] },
      [
        ["p5", 1],
        ["p5", 3, { region: "us-east-1" }],
      ],
      "3",
    ],
    [
      "its zone could be any",
      { [ZONE]: [] },
      [
        ["p5", 1],
        ["p5", 3, { region: "us-east-1" }],
      ],
      "3",
    ],
    [
      "its region could be one that only a rate covers",
      { [REGION]: [] },
      [["p5", 1, { region: "us-east-1" }]],
      "2",
    ],
    [
      "its capacity type could be one that only a rate covers",
      { [CAPACITY_TYPE]: [] },
      [["p5", 1, spot]],
      "2",
    ],
  ]) {
    it(`is the most that it may be when ${story}`, async () => {
      const cluster = await withBudget(100, prices, [[{}, { nodes: 2 }]]);
      const undecidedLabels = Object.entries(undecided).map(([key, values]) => ({ key, values }));
      await cluster.reserve({ count: 1, node: { ...ofType("p5"), undecidedLabels, capacity: { cpu: "4" } } });
      assert.equal((await cluster.quota("budget")).usage.reserved[COST], hourly);
    });
  }

  it("is not taken from a slot whose spot label the node lacks", async () => {
    const cluster = await withBudget(100, PRICES);
    const asSpot = ofType("p5", { "cloud.google.com/gke-spot": "true" });
    await cluster.reserve(anAsk(1, asSpot));
    await cluster.apply(aNode("on-demand", ofType("p5")));
    assert.deepEqual(await cluster.usage("budget", COST), [55.04, 30]);
    await cluster.apply(aNode("spot", asSpot));
    assert.deepEqual(await cluster.usage("budget", COST), [85.04, 0]);
  });
});

describe("a cost limit", () => {
  it("prices an ask of any type at the dearest listed one, even if a rate is cheaper", async () => {
    const cluster = await withBudget(100, [["p5", 55]], [[{}, { nodes: 1 }]]);
    assert.equal(await cluster.room(anAsk(1, { undecided: { [TYPE]: [] } })), 1);
  });

  it("is exact, and may have a fraction", async () => {
    const cluster = await withBudget("0.3", [["m5", 0.1]]);
    assert.equal(await cluster.granted(anAsk(9, { ...ofType("m5"), minCount: 1 })), 3);
    assert.equal((await cluster.quota("budget")).usage.headroom[COST], "0");
  });

  it("denies an ask without a price, also where only one of its outcomes has none", async () => {
    const cluster = await withBudget(100, [["m5", 0.1, { capacityType: "on-demand" }]]);
    const problemsOf = async (ask) => (await cluster.reserve(anAsk(1, ask))).allowances[0].problems;
    assert.match((await problemsOf(ofType("c5")))[0].message, /price of "c5" is not known/);
    for (const ask of [{}, { ...ofType("m5"), undecided: { [CAPACITY_TYPE]: ["spot", "on-demand"] } }])
      assert.deepEqual(reasonsOf(await problemsOf(ask)), ["PriceUnknown"]);
    assert.deepEqual(await problemsOf({ ...ofType("m5"), capacity: {} }), []);
  });

  it("does not take one region's price for a type of unknown size, where a rate may apply", async () => {
    const cluster = await withBudget(1, [["r5", 0.3, { region: "east" }]], [[{}, { cpu: 0.25 }]]);
    const refusalIn = async (zone) =>
      (await admissionOf(cluster).claim(aNewClaim(["r5"], { zones: [zone] }))).refusal;
    assert.match(await refusalIn("west-a"), /the price of .*r5.* is not known/);
    assert.equal(await refusalIn("east-a"), undefined);
  });

  it("says so when there is no price list at all", async () => {
    const cluster = await aCluster([aQuota("budget", { [COST]: 100 })]);
    const { refusal } = await admissionOf(cluster).claim(aNewClaim(["m5"]));
    assert.match(refusal, /no price list/);
  });

  it("does not take a caller's word for the cost", async () => {
    const cluster = await withBudget(100, [["m5", 0.1]]);
    await refuses(cluster.reserve(anAsk(1, { capacity: { [COST]: 0 } })), "INVALID_FIELD", /worked out/);
  });

  it("is recounted when prices change, in a FleetQuota and its shares too, and removes nothing", async () => {
    const cluster = await withBudget(1, [["m5", 0.1]]);
    const shares = [{ name: "web", select: { team: "web" }, guaranteed: { [COST]: "0.5" } }];
    await cluster.apply(
      aFleetQuota("fleet", { [COST]: 2 }, { shares }),
      ...someNodes(4, ofType("m5", { team: "web" })),
    );
    await cluster.reserve(anAsk(2, ofType("m5")), { id: "x" });
    await listPrices(cluster, [["m5", 0.25]]);

    assert.deepEqual((await cluster.quota("budget")).usage.overage, { [COST]: "0.5" });
    const {
      used,
      reserved,
      shares: [web],
    } = (await new Cluster(cluster, "*", "*").quota("fleet")).usage;
    assert.deepEqual([used[COST], reserved[COST], web.used[COST]], ["1", "0.5", "1"]);
    await cluster.release("x");
    await cluster.delete("Node", "node-0");
    assert.deepEqual(await cluster.usage("budget", COST), [0.75, 0]);
  });

  it("lets a replacement pass it by what the old node costs", async () => {
    const cluster = await withBudget(
      1,
      [
        ["old", 1],
        ["dearer", 1.5],
      ],
      [],
      { maxSurge: 1 },
    );
    await cluster.apply(aNode("node", ofType("old")));
    const replace = (type) => cluster.granted(anAsk(1, { ...ofType(type), replaces: ["node"] }));
    assert.deepEqual([await replace("dearer"), await replace("old")], [0, 1]);
  });
});

describe("a claim under a cost limit", () => {
  const PRICES = [
    ["small", 1],
    ["small", 0.4, spot],
    ["large", 4],
    ["large", 1.5, spot],
  ];
  async function narrowed(limit, types, capacityTypes) {
    const cluster = await withBudget(limit, PRICES);
    const { claim, refusal } = await admissionOf(cluster).claim(aNewClaim(types, { capacityTypes }));
    const valuesOf = (key) => claim.spec.requirements.find((each) => each.key === key).values;
    return refusal ?? [valuesOf(TYPE), valuesOf(CAPACITY_TYPE)];
  }
  const both = ["on-demand", "spot"];

  it("keeps what the budget can pay for", async () => {
    assert.deepEqual(await narrowed(4, ["small", "large"], both), [["large", "small"], both]);
    assert.deepEqual(await narrowed(1, ["small", "large"], both), [["small"], both]);
  });

  it("is narrowed to spot if it fits only as spot", async () => {
    assert.deepEqual(await narrowed(2, ["large"], both), [["large"], ["spot"]]);
    assert.deepEqual(await narrowed("0.5", ["small", "large"], both), [["small"], ["spot"]]);
  });

  it("loses the types that have no price", async () => {
    assert.deepEqual(await narrowed(9, ["small", "unlisted"], ["on-demand"]), [["small"], ["on-demand"]]);
    assert.match(await narrowed(9, ["unlisted"], both), /price of "unlisted" is not known/);
  });

  it("is refused with the price of its cheapest machine", async () => {
    assert.equal(
      await narrowed("0.3", ["small", "large"], both),
      'quota "budget" allows $0.30 an hour: $0.00 used, $0.00 reserved, $0.40 more asked for',
    );
  });

  it("is narrowed by the rates, where its widest shape costs more than any of its types", async () => {
    const cluster = await withBudget(10, [], [[{}, { cpu: 1, memory: 1 }]]);
    await listTypes(cluster, { c: { cpu: 8, memory: "1Gi" }, r: { cpu: 1, memory: "9Gi" } });
    const { claim } = await admissionOf(cluster).claim(aNewClaim(["c", "r"]));
    assert.deepEqual(claim.spec.requirements.find(({ key }) => key === TYPE).values, ["c"]);
  });
});

describe("a NodePool under a cost limit", () => {
  const TYPES = {
    c4: { cpu: 4, memory: "8Gi" },
    r2: { cpu: 2, memory: "16Gi" },
    m4: { cpu: 4, memory: "16Gi" },
    m8: { cpu: 8, memory: "32Gi" },
  };
  const pool = projectNodePool(aNodePool("default", { oneOf: { [TYPE]: Object.keys(TYPES) } }));

  async function setUp(limit) {
    const cluster = await withBudget(limit, Object.entries({ c4: 3, r2: 3, m4: 4, m8: 8 }));
    await listTypes(cluster, TYPES);
    const published = () =>
      formatResources(
        limitsToPublish(roomOfPool(cluster.ledger.state, HUB, pool, 0, cluster.clock.time), pool),
      );
    return { cluster, published };
  }

  it("has no limits while the budget can pay for any type, and none above its usage when it can pay for none", async () => {
    const { cluster, published } = await setUp(9);
    assert.deepEqual(published(), {});
    await cluster.apply(
      aNode("node", { ...ofType("m8", { "karpenter.sh/nodepool": "default" }), capacity: TYPES.m8 }),
    );
    assert.deepEqual(published(), { cpu: "8", memory: "32Gi" });
  });

  it("is steered to the types that it can afford, and more tightly for a while after a refusal", async () => {
    const { cluster, published } = await setUp(3);
    assert.deepEqual(published(), { cpu: "4", memory: "16Gi" });
    assert.ok((await admissionOf(cluster).claim(aNewClaim(["m4"]))).refusal);
    assert.deepEqual(published(), { cpu: "4", memory: "8Gi" });
    await cluster.pass(5 * MINUTE);
    assert.deepEqual(published(), { cpu: "4", memory: "16Gi" });
  });
});

describe("a rate that selects by a label of the instance type", () => {
  const FAMILY = "karpenter.k8s.aws/instance-family";
  const [ofFamily, ofAll] = [
    [{ [FAMILY]: "g" }, { cpu: 1 }],
    [{}, { cpu: 0.25 }],
  ];

  for (const when of ["before", "after"]) {
    it(`prices a claim that is admitted ${when} it is listed, and not yet seen`, async () => {
      const cluster = await withBudget(100, [], when === "before" ? [ofAll] : [ofFamily, ofAll]);
      await listTypes(cluster, { "g.large": { cpu: 8, memory: "32Gi", labels: { [FAMILY]: "g" } } });
      await admissionOf(cluster).claim(aNewClaim(["g.large"]));
      await listPrices(cluster, [], [ofFamily, ofAll]);
      assert.deepEqual(await cluster.usage("budget", COST), [0, 8]);
    });
  }
});
