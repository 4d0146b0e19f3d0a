// Reads a FleetQuota into the fields that we keep.
import type { ObservedQuota } from "../quota/observed.js";
import type { FleetSpec, WrittenShare } from "../quota/validity/fleet-spec.js";
import { projectAmounts, projectQuotaWith, projectSelector } from "./capacity-quota.js";
import type { Field, JsonObject } from "./fields.js";

export function projectFleetQuota(object: JsonObject): ObservedQuota {
  return projectQuotaWith(object, "FleetQuota", ["clusters", "shares", "requireCurrent"], projectFleet);
}

function projectFleet(spec: Field): FleetSpec {
  const requireCurrent = spec.at("requireCurrent").text().toLowerCase();
  if (!["", "true", "false"].includes(requireCurrent))
    spec.at("requireCurrent").complain("must be true or false");
  return {
    clusters: projectClusters(spec.at("clusters")),
    shares: spec.at("shares").items().map(projectShare),
    requireCurrent: requireCurrent === "true",
  };
}

function projectClusters(clusters: Field): FleetSpec["clusters"] {
  const listed = clusters.only("inventories", "clusterSet", "selector").at("inventories");
  const inventories = listed.texts();
  // An empty list could mean all or none, and either mistake would be a silent one.
  if (!listed.missing && inventories.length === 0)
    listed.complain("is empty; leave it out for every inventory");
  return {
    inventories,
    clusterSet: clusters.at("clusterSet").text(),
    selector: projectSelector(clusters.at("selector")),
  };
}

function projectShare(share: Field): WrittenShare {
  share.only("name", "clusters", "selector", "guaranteed");
  return {
    name: share.at("name").text(),
    clusters: projectClusters(share.at("clusters")),
    selector: projectSelector(share.at("selector")),
    guaranteed: projectAmounts(share.at("guaranteed"), "write {} for a share that is only counted"),
  };
}
