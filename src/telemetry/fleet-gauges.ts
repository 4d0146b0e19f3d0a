// The gauges that only a FleetQuota has. It shows in those of every quota too, with the cluster "*".
import { amountOf } from "../model/resources.js";
import { clusters } from "../quota/clusters/clusters.js";
import { commonRoomOf, coverages, fleetUsages } from "../quota/counting/usage.js";
import { inUnits, type AddGauge } from "./samples.js";

const OF_A_SHARE = {
  guaranteed: "What a share is guaranteed",
  used: "What a share's nodes use",
  reserved: "What is held for a share's nodes to come",
} as const;

export function addFleetGauges(gauge: AddGauge): void {
  gauge(
    "quorate_fleet_quota_clusters",
    "How many of a FleetQuota's clusters are current, stale, loading or unwatched, or have left",
    ["quota", "state"],
    function* (view) {
      for (const { quota, clusters: counts } of view.scan(fleetUsages, []))
        for (const [state, count] of Object.entries(counts)) yield [[quota, state], count];
    },
  );

  gauge(
    "quorate_fleet_quota_blocked",
    "1 while a FleetQuota grants nothing, whatever room it has",
    ["quota"],
    (view) => view.list(fleetUsages, []).map(({ quota, blocked }) => [[quota], blocked ? 1 : 0]),
  );

  gauge(
    "quorate_fleet_quota_cluster_used",
    "What one cluster's nodes use of a FleetQuota, if anything",
    ["cluster", "quota", "resource"],
    function* (view) {
      for (const { cluster, quota, used } of view.scan(coverages, [])) {
        const name = view.get(clusters, [cluster])?.names[0];
        for (const [resource, amount] of used)
          if (name !== undefined && amount > 0n) yield [[name, quota, resource], inUnits(amount)];
      }
    },
  );

  gauge(
    "quorate_fleet_quota_common_room",
    "The room of a FleetQuota with shares that is guaranteed to none; negative if the guarantees no longer fit",
    ["quota", "resource"],
    function* (view) {
      for (const usage of view.scan(fleetUsages, []))
        for (const resource of usage.shares?.length ? usage.limits.keys() : [])
          yield [[usage.quota, resource], inUnits(commonRoomOf(usage, resource))];
    },
  );

  for (const field of ["guaranteed", "used", "reserved"] as const) {
    gauge(
      `quorate_share_${field}`,
      `${OF_A_SHARE[field]}, in cores, bytes or a count`,
      ["quota", "share", "resource"],
      function* (view) {
        for (const { quota, limits, shares = [] } of view.scan(fleetUsages, []))
          for (const share of shares)
            for (const resource of limits.keys())
              yield [[quota, share.name, resource], inUnits(amountOf(share[field], resource))];
      },
    );
  }
}
