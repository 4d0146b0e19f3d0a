import assert from "node:assert/strict";
import { MINUTE } from "../../src/model/limits.js";
import { Metrics } from "../../src/telemetry/metrics.js";
import { aFleetQuota, anAsk, aQuota, someNodes } from "../support/builders.js";
import { aFleet } from "../support/fleet.js";
import { aProfile } from "../support/fleet-objects.js";

describe("the metrics of a FleetQuota", () => {
  it("show its use, shares, denials and unseen clusters, apart from a cluster's quota of its name", async () => {
    const fleet = await aFleet(["eu/a", "us/a"].map((name) => aProfile(name)));
    const eu = await fleet.watch("eu/a", [aQuota("all", { nodes: 99 }), ...someNodes(7)]);
    const us = await fleet.watch("us/a", someNodes(1));
    const shares = [{ name: "us", clusters: { inventories: ["us"] }, guaranteed: { nodes: 4 } }];
    await fleet.hub.apply(aFleetQuota("all", { nodes: 10 }, { shares, requireCurrent: true }));
    const metrics = new Metrics(fleet.ledger);
    const page = async () => (await metrics.page()).text;
    const shows = async (...lines) => {
      const text = await page();
      assert.deepEqual(
        lines.filter((line) => !text.includes(`\nquorate_${line}\n`)),
        [],
      );
    };

    assert.deepEqual([await us.granted(anAsk(2)), await eu.granted(anAsk(1))], [2, 0]);
    await shows(
      'quota_limit{cluster="*",quota="all",resource="nodes"} 10',
      'quota_used{cluster="*",quota="all",resource="nodes"} 8',
      'quota_reserved{cluster="*",quota="all",resource="nodes"} 2',
      'quota_validity{cluster="*",quota="all",validity="valid"} 1',
      'denial_age_seconds{cluster="*",quota="all",dry_run="false"} 0',
      'share_guaranteed{quota="all",share="us",resource="nodes"} 4',
      'share_used{quota="all",share="us",resource="nodes"} 1',
      'share_reserved{quota="all",share="us",resource="nodes"} 2',
      'fleet_quota_cluster_used{cluster="eu/a",quota="all",resource="nodes"} 7',
      'fleet_quota_common_room{quota="all",resource="nodes"} -1',
      'fleet_quota_blocked{quota="all"} 0',
    );
    assert.doesNotMatch(await page(), /denial_age_seconds\{cluster="eu\/a"/);

    await fleet.apply(aProfile("us/unread"));
    await fleet.watch("us/unread", [], { loading: true });
    await fleet.pass(2 * MINUTE, { unseen: [us] });
    await shows(
      'fleet_quota_clusters{quota="all",state="current"} 2',
      'fleet_quota_clusters{quota="all",state="stale"} 1',
      'fleet_quota_clusters{quota="all",state="loading"} 1',
      'fleet_quota_blocked{quota="all"} 1',
    );

    await fleet.hub.delete("FleetQuota", "all");
    assert.doesNotMatch(await page(), /cluster="\*"|^quorate_(fleet|share)/m);
  });
});
