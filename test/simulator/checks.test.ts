// Each check of fleets, shares and cost passes on the real service, and fails on one that is broken in that respect.
import assert from "node:assert/strict";
import { replay } from "./history.js";
import { withSeededIds } from "./service.js";
import { tell } from "./simulate.js";
import { COST, FAMILY_KEYS, MARKETS } from "./world/cloud.js";

const large = { model: "large", zone: "east-a" };
const asks = (count) => [{ ...large, models: ["large"], count }];
const reserve = (on, count = 1) => ({ move: "reserve", on, minutes: 5, asks: asks(count) });
const replace = (on) => ({ ...reserve(on), move: "replace" });
const stranger = (on) => ({ move: "stranger", on, ...large, lacks: [] });
const pricesAt = (dollars) => ({ listed: [{ instanceType: "m.large", hourly: dollars * 1e6 }], rates: [] });
const reprice = (prices) => ({ move: "changePrices", on: "prices", prices });

const SHARED = {
  shares: [{ name: "s", clusters: { inventories: ["us"] }, terms: [], guaranteed: { nodes: 1 } }],
};
const BUDGET = { limits: { [COST]: 4e6 } };

function historyOf(quota, steps) {
  const setting = {
    models: ["large"],
    catalogue: [],
    familyKey: FAMILY_KEYS[0],
    market: MARKETS[0],
    prices: pricesAt(1),
    devices: "a plug-in",
    maxSurge: 1,
    clusters: [
      { name: "north", listing: { inventory: "eu", env: "prod" } },
      { name: "south", listing: { inventory: "us", env: "prod" } },
    ],
    quotas: [{ name: "q", clusters: { env: "prod" }, shares: [], terms: [], limits: { nodes: 2 }, ...quota }],
    deployments: [],
    proxyGroups: [],
    lastAsk: large,
  };
  return { seed: 1, setting, steps: steps.map((step, index) => ({ id: index + 1, ...step })) };
}

/** Puts `around(real, ...arguments)` in the place of one of the service's methods. */
const breaking = (method, around) => (service) => {
  const real = service[method].bind(service);
  service[method] = (...given) => around(real, ...given);
};
const misreading = (edit) =>
  breaking("applyFleetQuota", (apply, quota) =>
    apply({ ...quota, spec: { ...quota.spec, ...edit(quota.spec) } }),
  );
const misreadingShares = (change) => misreading(({ shares }) => ({ shares: [{ ...shares[0], ...change }] }));
const granting = (count, test) =>
  breaking("call", async (call, method, request) =>
    test(method, request) ? { granted: count > 0, allowances: [{ count }] } : call(method, request),
  );
const keepsPrices = breaking("applyPrices", (apply) => apply(pricesAt(1)));
const keepsLabels = breaking("list", (list, listing) => list({ ...listing, env: "prod" }));

function dropsLeavers(service) {
  breaking("unlist", async (unlist, listing) => {
    await service.relist([], listing.cluster);
    await unlist(listing);
  })(service);
}

describe("the simulator's checks of fleets, shares and cost", () => {
  const relabel = { move: "relabelCluster", on: "us/south" };
  for (const [check, what, tamper, quota, steps] of [
    [
      "Safe",
      "misses a cluster",
      misreading(() => ({ clusters: { inventories: ["eu"] } })),
      {},
      [reserve("south")],
    ],
    [
      "Safe",
      "frees room as soon as a cluster leaves",
      dropsLeavers,
      {},
      [stranger("south"), { move: "unlist", on: "us/south" }],
    ],
    [
      "Safe",
      "gives each cluster its own surge",
      granting(1, (_, request) => request.cluster === "us/south" && request.asks[0].replaces?.length > 0),
      {},
      [stranger("north"), stranger("south"), replace("s1"), replace("s2")],
    ],
    [
      "Safe",
      "ignores requireCurrent",
      misreading(() => ({ requireCurrent: false })),
      { requireCurrent: true },
      [{ move: "cutOff", on: "south", lasts: true }, reserve("north")],
    ],
    ["Exact", "counts a cluster that was relabelled out", keepsLabels, {}, [stranger("south"), relabel]],
    ["Live", "limits a cluster that was relabelled out", keepsLabels, {}, [relabel]],
    [
      "Guaranteed",
      "lends a guarantee",
      misreadingShares({ guaranteed: { resources: {} } }),
      SHARED,
      [reserve("north", 2)],
    ],
    [
      "Guaranteed",
      "keeps a guarantee from its share",
      granting(0, (method) => method === "checkCapacity"),
      SHARED,
      [],
    ],
    [
      "Guaranteed",
      "takes surge out of a guarantee",
      granting(0, (method) => method === "checkCapacity"),
      SHARED,
      [stranger("north"), { ...replace("s1"), namesIt: true }, { move: "register", on: "r2-a1", lacks: [] }],
    ],
    [
      "Exact",
      "leaves a machine out of its share",
      misreadingShares({ clusters: { inventories: ["lab"] } }),
      SHARED,
      [stranger("south")],
    ],
    ["Safe", "misses a rise of prices", keepsPrices, BUDGET, [reserve("north"), reprice(pricesAt(2))]],
    [
      "Exact",
      "charges for a machine that has lost its price",
      keepsPrices,
      BUDGET,
      [stranger("north"), reprice({ listed: [], rates: [] })],
    ],
    ["Live", "misses a fall of prices", keepsPrices, BUDGET, [reprice(pricesAt(0.5))]],
  ]) {
    it(`${check} fails on a service that ${what}`, async () => {
      const play = (options) => withSeededIds(() => replay(historyOf(quota, steps), options));
      const [real, broken] = [await play(), await play({ tamper })];
      assert.equal(real.violation, undefined, tell(real));
      assert.equal(real.history.steps.length, steps.length, tell(real));
      assert.equal(broken.violation?.check, check, tell(broken));
    });
  }
});
