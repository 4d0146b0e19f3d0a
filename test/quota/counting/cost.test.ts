import assert from "node:assert/strict";
import { ANONYMOUS } from "../../../src/model/caller.js";
import { observe } from "../../../src/quota/observe.js";
import { reserve } from "../../../src/quota/reservations/reserve.js";
import { HUB } from "../../../src/quota/clusters/clusters.js";
import { Shape } from "../../../src/model/shape.js";
import { anAsk, aNode, aQuota } from "../../support/builders.js";
import { aCluster, project } from "../../support/cluster.js";
import { readsOf } from "../../support/reads.js";

const inPool = (index) => ({ pool: `pool-${index % 100}`, "kubernetes.io/hostname": `host-${index}` });

async function aFleetOf(nodes, reservations) {
  const cluster = await aCluster([
    ...Array.from({ length: 100 }, (_, index) =>
      aQuota(`q${index}`, { cpu: 10_000 }, { select: { pool: `pool-${index}` } }),
    ),
    ...Array.from({ length: nodes }, (_, index) => aNode(`node-${index}`, { labels: inPool(index) })),
  ]);
  await Promise.all(
    Array.from({ length: reservations }, (_, index) => cluster.reserve(anAsk(1, { labels: inPool(index) }))),
  );
  return cluster;
}

describe("with 100 quotas, 5,000 nodes and 1,000 reservations", () => {
  let small, large;
  before(async () => ([small, large] = [await aFleetOf(100, 100), await aFleetOf(5000, 1000)]));

  const ask = {
    shape: Shape.of({ labels: new Map([["pool", "pool-1"]]), capacity: new Map([["cpu", 1n]]) }),
    count: 1,
    minCount: 1,
    replaces: [],
  };
  const request = { cluster: "local", id: "x", autoscaler: "a", group: "", asks: [ask], ttl: 1000 };
  for (const [work, command] of Object.entries({
    "a grant": reserve(request, ANONYMOUS, 1),
    "a node's arrival": observe(HUB, [project(aNode("new", { labels: inPool(1) }))]),
    "a new quota's recount": observe(HUB, [project(aQuota("new", { nodes: 1 }))], () => "uid"),
  })) {
    it(`${work} reads about as many records as with 100 of each`, () => {
      const [few, many] = [readsOf(small, command), readsOf(large, command)];
      assert.ok(few > 0 && many <= 1.01 * few, `${many} against ${few}`);
    });
  }

  it("a grant reads none of the quotas that cannot select its node", () => {
    assert.ok(readsOf(large, reserve(request, ANONYMOUS, 1)) < 30);
  });
});
