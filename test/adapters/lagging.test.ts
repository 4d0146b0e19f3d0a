import assert from "node:assert/strict";
import { Mode } from "../../src/gen/quorate/v1/finding_pb.js";
import { SECOND } from "../../src/model/limits.js";
import { admissionOf, named } from "../support/admission.js";
import { anAsk, aQuota } from "../support/builders.js";
import { aCluster, refuses } from "../support/cluster.js";
import { withMethods } from "../support/faulty-store.js";
import { aCapiCluster, aMachineDeployment } from "../support/fleet-objects.js";
import { aFleet } from "../support/fleet.js";
import { anotherReplica } from "../support/replicas.js";
import { aNewClaim } from "../support/stand-ins/karpenter.js";

describe("a replica that has not heard of a quota", () => {
  /** It is told of no commit after now. */
  async function aDeafReplica(of) {
    const replica = await anotherReplica(of, (store) =>
      withMethods(store, {
        follow() {},
        append: (...all) => (replica.isCutOff ? Promise.reject(new Error("no route")) : store.append(...all)),
      }),
    );
    await replica.ledger.requireRecent();
    return replica;
  }

  async function setUp() {
    const cluster = await aCluster();
    const replica = await aDeafReplica(cluster);
    await cluster.apply(aQuota("all", { nodes: 0 }));
    return { replica, clock: cluster.clock };
  }

  const check = async ({ api }, mode) => {
    const request = { cluster: "local", asks: [anAsk(1)], plugIn: { name: "expander", mode } };
    return (await api.checkCapacity(request)).allowances[0].count > 0;
  };
  const admits = (webhook, request, options) => async (replica) =>
    (await admissionOf(replica, options)[webhook](named(aNewClaim(["small"])), request)).refusal ===
    undefined;
  const PATHS = {
    "the mutating webhook": admits("narrow"),
    "the validating webhook": admits("validate"),
    "a dry run": admits("validate", { dryRun: true }),
    "a plug-in that enforces": (replica) => check(replica, Mode.ENFORCED),
  };

  for (const [path, letsThrough] of Object.entries(PATHS)) {
    it(`lets a node by ${path} from memory for less than 5 seconds`, async () => {
      const [early, late] = [await setUp(), await setUp()];
      early.clock.time += 5 * SECOND - 1;
      late.clock.time += 5 * SECOND;
      assert.deepEqual([await letsThrough(early.replica), await letsThrough(late.replica)], [true, false]);
    });
  }

  it("then decides nothing while it is cut off, and holds up nothing in shadow mode", async () => {
    const { replica, clock } = await setUp();
    replica.isCutOff = true;
    clock.time += 5 * SECOND;
    await Promise.all(Object.values(PATHS).map((each) => refuses(each(replica), "STORE_UNAVAILABLE")));
    assert.equal(await admits("validate", {}, { enforce: [] })(replica), true);
    assert.equal(await check(replica, Mode.SHADOW), true);
  });

  it("does not take a member for unwatched after 5 seconds, and let its groups grow unchecked", async () => {
    const workers = (replicas) =>
      aMachineDeployment("eu/workers", { cluster: "prod", replicas, shape: { cpu: 4 } });
    const fleet = await aFleet([aCapiCluster("eu/prod"), workers(0)]);
    const admission = admissionOf(await aDeafReplica(fleet));
    await fleet.watch("eu/prod", [aQuota("all", { nodes: 1 })]);
    const scale = () => admission.scale(workers(2), { oldObject: workers(0) });

    assert.match((await scale()).warnings[0], /is not watched/);
    fleet.clock.time += 5 * SECOND;
    assert.match((await scale()).refusal, /"all"/);
  });
});
