import assert from "node:assert/strict";
import { HOUR, MINUTE, SECOND } from "../../../src/model/limits.js";
import { earlierMachines } from "../../../src/quota/backup/earlier-machines.js";
import { clusters } from "../../../src/quota/clusters/clusters.js";
import { setFileValidators } from "../../../src/quota/validity/registry.js";
import { admissionOf, listTypes } from "../../support/admission.js";
import { backupOf, restoreTo } from "../../support/backup.js";
import { aFleetQuota, anAsk, aNode, aPolicy, aQuota, aReporter, someNodes } from "../../support/builders.js";
import { aCluster, Cluster, refuses } from "../../support/cluster.js";
import { aFleet } from "../../support/fleet.js";
import { aProfile } from "../../support/fleet-objects.js";
import { aNewClaim } from "../../support/stand-ins/karpenter.js";

const MODEST = aPolicy(
  "modest",
  { rules: [{ expression: "int(object.spec.limits.resources.nodes) <= 50" }] },
  { fleetQuotas: true },
);
const limit = (nodes, generation, uid = "uid") => aQuota("all", { nodes }, { uid, generation });

async function aMember(hubObjects = [], objects = []) {
  const fleet = await aFleet([aProfile("eu/prod")]);
  await fleet.hub.apply(...hubObjects);
  return { fleet, member: await fleet.watch("eu/prod", objects) };
}

/** A member whose limit of 10 nodes was then edited to 99, which a registered policy rejects. */
async function withRejectedEdit(quotaOf = limit) {
  const { fleet, member } = await aMember([], [quotaOf(10, 1)]);
  await member.register(MODEST);
  await fleet.pass(SECOND);
  await member.apply(quotaOf(99, 2));
  assert.equal(await member.room(anAsk(1)), 10);
  return { fleet, member };
}

/** Each makes a new ledger a minute after the backup, which reads these objects and has the backup restored. */
const ORDERS = {
  "after the clusters have been read": async (fleet, restore, read) => {
    const member = await read();
    await fleet.hub.confirm();
    await member.confirm();
    return { member, outcome: await restore() };
  },
  "before any cluster has been reached": async (fleet, restore, read) => {
    const outcome = await restore();
    const member = await read();
    await fleet.hub.confirm();
    await member.confirm();
    return { member, outcome };
  },
  "in the middle of their first listing": async (fleet, restore, read) => {
    const member = await read();
    const outcome = await restore();
    await fleet.hub.confirm();
    await member.confirm();
    return { member, outcome };
  },
};

async function aNewLedger(old) {
  const fleet = await aFleet([], { loading: true });
  fleet.clock.time = old.clock.time + MINUTE;
  return fleet;
}

for (const [order, play] of Object.entries(ORDERS)) {
  describe(`a restore ${order}`, () => {
    async function disaster(old, objects, { onHub = [], first } = {}) {
      const backup = await backupOf(old);
      const fleet = await aNewLedger(old);
      await first?.(fleet);
      const read = async () => {
        await fleet.apply(aProfile("eu/prod"));
        await fleet.hub.apply(...onHub);
        return fleet.watch("eu/prod", objects, { loading: true });
      };
      return { fleet, backup, ...(await play(fleet, () => restoreTo(fleet, backup), read)) };
    }

    it("brings back the limit that a rejected edit had left in force, and can be repeated", async () => {
      const { fleet, backup, member } = await disaster((await withRejectedEdit()).fleet, [limit(99, 2)]);
      assert.deepEqual(await member.standing("all"), ["INVALID", 1]);
      assert.equal(await member.room(anAsk(1)), 10);

      const { state } = fleet.ledger;
      assert.deepEqual((await restoreTo(fleet, backup)).skipped, []);
      assert.equal(fleet.ledger.state, state);
    });

    it("does so for a malformed edit, which needs no validator", async () => {
      const { fleet, member } = await aMember([], [limit(10, 1)]);
      await member.apply(limit("lots", 2));
      assert.equal(await (await disaster(fleet, [limit("lots", 2)])).member.room(anAsk(1)), 10);
    });

    it("does so for a FleetQuota, and forgets one that has been deleted", async () => {
      const ofFleet = (nodes, generation) => aFleetQuota("all", { nodes }, { uid: "uid", generation });
      const { fleet: old } = await aMember([ofFleet(10, 1), aFleetQuota("gone", { nodes: 1 }, { uid: "g" })]);
      await old.hub.register(MODEST);
      await old.hub.apply(ofFleet(99, 2));
      const { fleet, member } = await disaster(old, someNodes(3), { onHub: [ofFleet(99, 2)] });
      assert.deepEqual(await new Cluster(fleet.hub, "*", "*").standing("all"), ["INVALID", 1]);
      assert.equal(await member.room(anAsk(1)), 7);
    });

    for (const build of [aQuota, aFleetQuota]) {
      it(`does so for a ${build("", {}).kind} whose manifest has no uid or generation`, async () => {
        const placed = (nodes) =>
          build === aQuota ? [[], [build("all", { nodes })]] : [[build("all", { nodes })], []];
        const { fleet: old, member } = await aMember(...placed(10));
        await member.register(MODEST);
        await (build === aQuota ? member : old.hub).apply(build("all", { nodes: 99 }));
        const [onHub, objects] = placed(99);
        assert.equal(await (await disaster(old, objects, { onHub })).member.room(anAsk(1)), 10);
      });
    }

    it("judges an edit that came after the backup", async () => {
      const { fleet } = await withRejectedEdit();
      assert.deepEqual(await (await disaster(fleet, [limit(20, 3)])).member.standing("all"), ["VALID", 3]);
      assert.deepEqual(await (await disaster(fleet, [limit(70, 3)])).member.standing("all"), ["INVALID", 1]);
    });

    it("gives nothing to a quota that was made again, and does not bring back a deleted one", async () => {
      const { fleet } = await withRejectedEdit();
      const { member } = await disaster(fleet, [limit("lots", 2, "another-uid")]);
      assert.deepEqual(await member.standing("all"), ["INVALID", undefined]);

      const without = (await disaster(fleet, [])).member;
      await refuses(without.quota("all"), "QUOTA_NOT_FOUND");
      assert.equal(await without.room(anAsk(1)), 1000);
    });

    it("keeps a reporter's verdicts, unless it has come back at a higher revision", async () => {
      const { fleet: old, member } = await aMember();
      await member.register(aReporter("judge"));
      await member.apply(limit(10, 1));
      await member.report("judge", "all", 1, "VALID");
      await member.apply(limit(99, 2));
      await member.report("judge", "all", 2, "INVALID");

      const back = (revision) => ({ first: ({ hub }) => hub.register(aReporter("judge", { revision })) });
      const standing = async (more) => (await disaster(old, [limit(99, 2)], more)).member.standing("all");
      assert.deepEqual(await standing(), ["INVALID", 1]);
      assert.deepEqual(await standing(back(0n)), ["INVALID", 1]);
      assert.deepEqual(await standing(back(1n)), ["PENDING", 1]);
    });

    it("leaves the validators of --validators to that file", async () => {
      const { fleet: old, member } = await aMember();
      const judge = { kind: "reporting" };
      await old.ledger.submit(
        setFileValidators([{ name: "x", scope: "*", revision: 0, judge, mayRevoke: false }]),
        "test",
      );
      await member.apply(limit(10, 1));
      await member.report("x", "all", 1, "VALID");
      const { fleet } = await disaster(old, [limit(10, 1)]);
      assert.deepEqual((await fleet.api.listValidators({})).validators, []);
    });

    it("lets only the nodes that came since the backup fill a reservation's slots", async () => {
      const [before, since] = [someNodes(4, {}, "before"), someNodes(2, {}, "since")];
      const { fleet: old, member: was } = await aMember([], [limit(20, 1), ...before.slice(0, 3)]);
      await was.reserve(anAsk(6), { id: "held" });
      await was.apply(before[3]);
      assert.deepEqual(await was.usage("all"), [4, 5]);

      const { member } = await disaster(old, [limit(20, 1), ...before, ...since]);
      assert.deepEqual(await member.usage("all"), [6, 3]);
      await member.apply(aNode("before-0", { labels: { changed: "yes" } }), aNode("later"));
      assert.deepEqual(await member.usage("all"), [7, 2]);
      await member.release("held");
      assert.deepEqual(await member.usage("all"), [7, 0]);
    });

    it("does not let a node that names its reservation fill a second slot", async () => {
      const [first, second] = someNodes(2, { reservation: "held" });
      const { fleet: old, member: was } = await aMember([], [limit(20, 1)]);
      await was.reserve(anAsk(3), { id: "held" });
      await was.apply(first);
      const { member } = await disaster(old, [limit(20, 1), first, second]);
      assert.deepEqual(await member.usage("all"), [2, 1]);
    });

    it("answers a repeated Reserve as at first, expires it on time, and then forgets the machines", async () => {
      const { fleet: old, member: was } = await aMember([], [limit(20, 1), aNode("a")]);
      await was.reserve(anAsk(2), { id: "held" });
      await was.reserve(anAsk(1), { id: "brief", ttl: { seconds: 30n } });
      const { fleet, member, outcome } = await disaster(old, [limit(20, 1), aNode("a")]);
      assert.match(outcome.skipped.join(), /^reservation "brief" in ".*": it has expired$/);
      assert.equal(await member.granted(anAsk(2), { id: "held" }), 2);
      assert.deepEqual(await member.usage("all"), [1, 2]);

      await fleet.pass(19 * MINUTE);
      assert.deepEqual(await member.slots("held"), ["EXPIRED", 0]);
      assert.equal(fleet.ledger.state.list(earlierMachines, []).length, 1);
      await fleet.pass(HOUR);
      assert.deepEqual(fleet.ledger.state.list(earlierMachines, []), []);
    });
  });
}

describe("a restore", () => {
  it("needs no force after the new ledger has granted, and leaves those grants their nodes", async () => {
    const { fleet: old, member: was } = await withRejectedEdit();
    await was.reserve(anAsk(2), { id: "old" });
    const backup = await backupOf(old);

    const { fleet, member } = await aMember([], [limit(99, 2)]);
    await fleet.pass(MINUTE);
    await member.reserve(anAsk(3), { id: "new" });
    await member.apply(aNode("a", { reservation: "new" }));
    const { validators, quotas, reservations } = await restoreTo(fleet, backup);
    assert.deepEqual([validators, quotas, reservations], [1, 1, 1]);
    assert.deepEqual(
      [await member.slots("old"), await member.slots("new")],
      [
        ["OPEN", 2],
        ["OPEN", 2],
      ],
    );
    assert.equal(await member.room(anAsk(1)), 5);
  });

  it("refuses a ledger in use, unless it is forced", async () => {
    const { fleet: old, member } = await withRejectedEdit();
    const backup = await backupOf(old);
    await member.apply(limit(98, 3));
    const [aged, restored] = [await aNewLedger(old), await aNewLedger(old)];
    await aged.pass(24 * HOUR);
    await restoreTo(restored, await backupOf(old));

    const causes = [
      [old, /taken from/],
      [aged, /over 24 hours/],
      [restored, /another backup/],
    ];
    for (const [fleet, cause] of causes) {
      const { state } = fleet.ledger;
      for (const dryRun of [true, false])
        await refuses(restoreTo(fleet, backup, { dryRun }), "LEDGER_IN_USE", cause);
      assert.equal(fleet.ledger.state, state);
      assert.equal((await restoreTo(fleet, backup, { force: true })).quotas, 1);
    }
    assert.deepEqual(await member.standing("all"), ["INVALID", 1]);
  });

  it("takes the generations of a newer backup after an older one", async () => {
    const { fleet: old, member: was } = await withRejectedEdit();
    const older = await backupOf(old);
    for (const edit of [limit(20, 3), limit(98, 4)]) {
      await old.pass(SECOND);
      await was.apply(edit);
    }
    const { fleet, member } = await aMember();
    await fleet.pass(MINUTE);
    await member.apply(limit(98, 4));
    await restoreTo(fleet, older);
    assert.equal(await member.room(anAsk(1)), 10);
    await restoreTo(fleet, await backupOf(old), { force: true });
    assert.equal(await member.room(anAsk(1)), 20);
  });

  it("waits a day for a member that cannot be reached, and has it in later backups meanwhile", async () => {
    const { fleet: old } = await withRejectedEdit();
    const fleet = await aNewLedger(old);
    await restoreTo(fleet, await backupOf(old));
    await fleet.pass(23 * HOUR);
    assert.deepEqual(await fleet.names(), ["local"]);

    const third = await aMember([], [limit(99, 2)]);
    await restoreTo(third.fleet, await backupOf(fleet));
    assert.equal(await third.member.room(anAsk(1)), 10);

    await fleet.pass(HOUR);
    assert.equal(fleet.ledger.state.list(clusters, []).length, 1);
  });

  it("leaves out a validator whose name has been taken, and says so", async () => {
    const { fleet: old } = await withRejectedEdit();
    const { fleet, member } = await aMember([], [limit(99, 2)]);
    await member.register(aReporter("modest", { cluster: "eu/*" }));
    const { validators, quotas, skipped } = await restoreTo(fleet, await backupOf(old));
    assert.deepEqual([validators, quotas], [0, 1]);
    assert.match(skipped.join(), /^validator "modest": .*overlaps/);
    assert.deepEqual(await member.standing("all"), ["PENDING", 1]);
  });

  it("does not hold room for an admitted claim that has come since", async () => {
    const old = await aCluster([limit(5, 1)]);
    await listTypes(old, { "m5.large": { cpu: 2 } });
    const { claim } = await admissionOf(old).claim(aNewClaim(["m5.large"]));
    assert.deepEqual(await old.usage("all"), [0, 1]);
    const cluster = await aCluster([limit(5, 1), claim]);
    await restoreTo(cluster, await backupOf(old));
    assert.deepEqual(await cluster.usage("all"), [1, 0]);
  });
});
