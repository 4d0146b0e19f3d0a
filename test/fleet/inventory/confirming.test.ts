import assert from "node:assert/strict";
import { MINUTE, SECOND } from "../../../src/model/limits.js";
import { confirmedTime } from "../../../src/quota/clusters/clusters.js";
import { anAsk } from "../../support/builders.js";
import { aFleet } from "../../support/fleet.js";
import { aCapiCluster, aProfile } from "../../support/fleet-objects.js";

const PATIENCE = 30 * SECOND;

async function aFleetOf(...listings) {
  const fleet = await aFleet(listings);
  const members = [];
  for (const { metadata } of listings)
    members.push(await fleet.watch(`${metadata.namespace}/${metadata.name}`));
  return {
    fleet,
    members,
    timeOf: ({ id }) => confirmedTime(fleet.ledger.state, id),
    /** After some time, the hub is confirmed, and then these members, each seen up to `lag` ago. Gives those left out. */
    async round(milliseconds, some, { lag = () => 0, problems = () => [], hub = true } = {}) {
      const now = (fleet.clock.time += milliseconds);
      if (hub) await fleet.hub.confirm();
      const seen = some.map((each) => [each.id, { time: now - lag(each), problems: problems(each) }]);
      return fleet.mirror.confirmMembers(new Map(seen), now - PATIENCE);
    },
  };
}

const profiles = (count) => Array.from({ length: count }, (_, index) => aProfile(`eu/m${index}`));

describe("members that are confirmed together", () => {
  it("cost one commit of one record, however many they are", async () => {
    const { fleet, members, round, timeOf } = await aFleetOf(...profiles(50));
    await round(SECOND, members);
    const { cursor } = fleet.ledger.state;
    assert.deepEqual(await round(SECOND, members, { hub: false }), []);

    const commits = await fleet.store.read(cursor);
    assert.deepEqual(
      commits.map(({ changes }) => changes.length),
      [1],
    );
    assert.deepEqual(new Set(members.map(timeOf)), new Set([fleet.clock.time]));
  });

  it("have their reservations expire", async () => {
    const { fleet, members, round } = await aFleetOf(...profiles(1));
    await members[0].reserve(anAsk(1), { id: "job", ttl: { seconds: 30n } });
    await round(31 * SECOND, members);
    await fleet.hub.pass(0);
    assert.deepEqual(await members[0].slots("job"), ["EXPIRED", 0]);
  });

  it("leave behind one that nobody vouches for, as after a change of lease holder", async () => {
    const { fleet, members, round } = await aFleetOf(...profiles(2));
    await round(SECOND, members);
    for (let turn = 0; turn < 2; turn++) await round(31 * SECOND, [members[0]]);
    assert.deepEqual([await fleet.sync("eu/m0"), await fleet.sync("eu/m1")], ["CURRENT", "STALE"]);
  });

  it("are held back by a slow one only for so long", async () => {
    const { fleet, members, round, timeOf } = await aFleetOf(...profiles(2));
    const [[quick, slow], start] = [members, fleet.clock.time];
    const lag = (each) => (each === slow ? fleet.clock.time - start : 0);
    await round(PATIENCE, members, { lag });
    assert.equal(timeOf(quick), start);
    assert.deepEqual(await round(1, members, { lag }), [slow.id]);
    assert.deepEqual(members.map(timeOf), [fleet.clock.time, start]);
  });

  it("do not include one that is STALE, has failed or has new problems", async () => {
    const { members, round } = await aFleetOf(...profiles(4));
    const [steady, stale, failed, troubled] = members;
    await round(MINUTE, [steady, failed, troubled]);
    await failed.mirror.reportError({ message: "refused", permanent: false });
    const problems = (each) => (each === troubled ? [{ reason: "New", message: "new" }] : []);
    assert.deepEqual(await round(SECOND, members, { problems }), [stale.id, failed.id, troubled.id]);
  });

  it("go on without those whose Machines are on a hub that is behind", async () => {
    const { fleet, members, round, timeOf } = await aFleetOf(aCapiCluster("eu/capi"), aProfile("eu/plain"));
    await round(SECOND, members);
    const hubTime = fleet.clock.time;
    for (let turn = 0; turn < 7; turn++) await round(10 * SECOND, members, { hub: false });
    assert.deepEqual(members.map(timeOf), [hubTime, fleet.clock.time]);
  });

  it("are never confirmed past what was seen of each, nor moved back, in any history", async () => {
    const { fleet, members, round, timeOf } = await aFleetOf(...profiles(5));
    let seed = 18;
    const below = (bound) => (seed = (seed * 48271) % 2147483647) % bound;
    const seen = new Map(members.map((each) => [each, fleet.clock.time]));
    for (let turn = 0; turn < 300; turn++) {
      const before = members.map(timeOf);
      const lags = new Map(members.filter(() => below(5) > 0).map((each) => [each, below(40) * SECOND]));
      const left = await round(below(10) * SECOND, [...lags.keys()], { lag: (each) => lags.get(each) });
      for (const [each, lag] of lags) {
        seen.set(each, Math.max(seen.get(each), fleet.clock.time - lag));
        if (left.includes(each.id)) await each.mirror.confirm(fleet.clock.time - lag, []);
        assert.ok(timeOf(each) >= fleet.clock.time - Math.max(lag, PATIENCE));
      }
      members.forEach((each, at) => assert.ok(before[at] <= timeOf(each) && timeOf(each) <= seen.get(each)));
    }
  });
});
