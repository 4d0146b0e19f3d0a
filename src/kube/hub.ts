// Reads the hub's Namespaces and ClusterProfiles, which make up the inventories.
import type { Health, HubReference, Listing, Namespace } from "../fleet/observed.js";
import { asksOf, copiedLabelsOf, policyOf } from "./assignments/labels.js";
import { Field, type JsonObject } from "./fields.js";
import { complaintsOf, metadataOf } from "./metadata.js";

/** The SIG Multicluster proposal and its Go package spell this label differently. */
const SET_LABELS = ["clusterset.multicluster.x-k8s.io", "multicluster.x-k8s.io/clusterset"];

export const PROFILE_HEALTH_TYPES = ["ControlPlaneHealthy"];

export function projectNamespace(object: JsonObject): Namespace {
  const root = new Field(object);
  const metadata = metadataOf(root);
  const name = metadata.at("name").text();
  const sets = SET_LABELS.map((key) => metadata.at("labels").at(key).text()).filter(Boolean);
  const uid = metadata.at("uid").text();
  return {
    kind: "Namespace",
    namespace: "",
    name,
    uid,
    sets: [...new Set(sets)].sort(),
    asks: asksOf(metadata),
    labels: copiedLabelsOf(metadata),
    policy: policyOf(metadata),
    deleting: isDeleting(root),
    problems: complaintsOf(root, `Namespace ${name}`),
  };
}

export function projectClusterProfile(object: JsonObject): Listing {
  const root = new Field(object);
  const [spec, status] = [root.at("spec"), root.at("status")];
  const properties = status
    .at("properties")
    .items()
    .map((each) => [each.at("name").text(), each.at("value").text()] as const);
  return namespaced(root, "ClusterProfile", {
    displayName: spec.at("displayName").text(),
    manager: spec.at("clusterManager").at("name").text(),
    labels: root.at("metadata").at("labels").textMap(),
    properties: new Map(properties),
    version: status.at("version").at("kubernetes").text(),
    health: healthBy(status, PROFILE_HEALTH_TYPES),
    deleting: isDeleting(root),
  });
}

export function healthBy(status: Field, types: readonly string[]): Health[] {
  const conditions = status.at("conditions").where("type", ...types);
  return conditions.map((each) => {
    const said = each.at("status").text().toLowerCase();
    return said === "true" ? "healthy" : said === "false" ? "unhealthy" : "unknown";
  });
}

export function isDeleting(root: Field): boolean {
  return root.at("metadata").at("deletionTimestamp").text() !== "";
}

export function placeOf(root: Field): Omit<HubReference, "kind"> {
  const metadata = root.at("metadata");
  return { namespace: metadata.at("namespace").text() || "default", name: metadata.at("name").text() };
}

/** Adds the kind, namespace, name and problems. Read all other fields first, so that their errors are included. */
export function namespaced<K extends string, Rest>(root: Field, kind: K, rest: Rest) {
  metadataOf(root);
  const place = placeOf(root);
  return { kind, ...place, ...rest, problems: complaintsOf(root, `${kind} ${place.name}`) };
}
