// Reads Cluster API's objects, in v1beta2 and v1beta1.
import type {
  GroupKind,
  Listing,
  ObservedGroup,
  ObservedMachine,
  Owned,
  Owners,
  Template,
} from "../fleet/observed.js";
import { oldestOf } from "../fleet/eligibility/versions.js";
import { RESERVATION, type Labels } from "../model/names.js";
import type { Quantity } from "../model/quantity.js";
import { Shape } from "../model/shape.js";
import { quote } from "../model/text.js";
import { isSyncedByClusterApi } from "../quota/counting/providers.js";
import { Field, type JsonObject } from "./fields.js";
import { healthBy, isDeleting, namespaced } from "./hub.js";
import { projectAmount, projectResources } from "./machine.js";

export const CLUSTER_API = "cluster.x-k8s.io";
const CAPACITY = "capacity.cluster-autoscaler.kubernetes.io/";
const OWNER_LABELS = {
  MachineDeployment: "deployment-name",
  MachineSet: "set-name",
  MachinePool: "pool-name",
};

export function projectCluster(object: JsonObject): Listing {
  const root = new Field(object);
  const status = root.at("status");
  // During an upgrade the control plane runs several versions, and a workload can count only on the oldest.
  const running = status
    .at("controlPlane")
    .at("versions")
    .items()
    .map((each) => each.at("version").text());
  return namespaced(root, "Cluster", {
    displayName: "",
    manager: "",
    labels: root.at("metadata").at("labels").textMap(),
    properties: new Map(),
    version: oldestOf(running) || root.at("spec").at("topology").at("version").text(),
    health: healthBy(status, clusterHealthTypes(root)),
    deleting: isDeleting(root),
    paused: root.at("spec").at("paused").text() === "true" || undefined,
  });
}

/** The conditions that speak of a Cluster's health. Not "Available", which is False during an ordinary scale-up. */
export function clusterHealthTypes(root: Field): string[] {
  const isOld = root.at("apiVersion").text().endsWith("/v1beta1");
  return isOld ? ["Ready"] : ["ControlPlaneAvailable", "RemoteConnectionProbe"];
}

export function projectGroup(kind: GroupKind, object: JsonObject): ObservedGroup {
  const root = new Field(object);
  const spec = root.at("spec");
  const machine = spec.at("template").at("spec");
  const infrastructure = machine.at("infrastructureRef");
  const group = infrastructure.at("apiGroup").text() || groupOf(infrastructure);
  return namespaced(root, kind, {
    ...owned(root, kind === "MachineSet" ? ["MachineDeployment"] : []),
    replicas: spec.at("replicas").missing ? 1 : countOf(spec.at("replicas")),
    readyReplicas: countOf(root.at("status").at("readyReplicas")),
    declared: declaredBy(
      root.at("metadata").at("annotations"),
      syncedLabels(spec.at("template").at("metadata")),
    ),
    template: infrastructure.missing
      ? ""
      : templateName(infrastructure, group, infrastructure.at("name").text()),
    pinned: machine.at("failureDomain").text() !== "" || spec.at("failureDomains").items().length === 1,
    providerIds: spec
      .at("providerIDList")
      .items()
      .map((id) => id.text())
      .filter(Boolean),
  });
}

export function projectMachine(object: JsonObject): ObservedMachine {
  const root = new Field(object);
  const [metadata, status] = [root.at("metadata"), root.at("status")];
  return namespaced(root, "Machine", {
    ...owned(root, ["MachineSet", "MachinePool", "MachineDeployment"]),
    uid: metadata.at("uid").text(),
    phase: status.at("phase").text(),
    providerId: root.at("spec").at("providerID").text(),
    nodeName: status.at("nodeRef").at("name").text(),
    labels: syncedLabels(metadata),
    reservation:
      metadata.at("labels").at(RESERVATION).text() || metadata.at("annotations").at(RESERVATION).text(),
  });
}

export function projectTemplate(object: JsonObject): Template {
  const root = new Field(object);
  const status = root.at("status");
  const info = status.at("nodeInfo");
  const labels = [
    ["kubernetes.io/arch", info.at("architecture").text()],
    ["kubernetes.io/os", info.at("operatingSystem").text()],
  ] as const;
  const shape = Shape.of({
    labels: new Map(labels.filter(([, value]) => value)),
    capacity: projectResources(status.at("capacity")),
  });
  const template = namespaced(root, "Template", { shape });
  return { ...template, name: templateName(root, groupOf(root), template.name) };
}

function templateName(typed: Field, group: string, name: string): string {
  return `${typed.at("kind").text()}.${group}/${name}`;
}

/** The kind and API group in a Template's name. */
export function typeOfTemplate(name: string): { kind: string; group: string } {
  const [, kind = "", group = ""] = /^([^.]*)\.([^/]*)\//.exec(name) ?? [];
  return { kind, group };
}

function groupOf(typed: Field): string {
  return typed.at("apiVersion").text().replace(/\/.*/, "");
}

export function countOf(field: Field): number {
  return Math.min(field.wholeNumber(), 2 ** 31 - 1);
}

/** Owner references are preferred to labels, because a label has only a hash of a name that is too long for it. */
function owned(
  root: Field,
  groupKinds: readonly GroupKind[],
): Pick<Owned, "clusterName" | "owners" | "deleting"> {
  const metadata = root.at("metadata");
  const label = (name: string) => metadata.at("labels").at(`${CLUSTER_API}/${name}`).text();
  const references = metadata
    .at("ownerReferences")
    .items()
    .filter((each) => [CLUSTER_API, ""].includes(groupOf(each)));
  const owner = (kind: string) =>
    references
      .find((each) => each.at("kind").text() === kind)
      ?.at("name")
      .text() ?? "";
  const named = groupKinds.map((kind) => [kind, owner(kind) || label(OWNER_LABELS[kind])]);
  return {
    clusterName: root.at("spec").at("clusterName").text() || label("cluster-name") || owner("Cluster"),
    owners: Object.fromEntries(named.filter(([, name]) => name)) as Owners,
    deleting: isDeleting(root),
  };
}

/** Those of a Machine's labels that Cluster API copies to its Node. */
function syncedLabels(metadata: Field): Labels {
  return new Map([...metadata.at("labels").textMap()].filter(([key]) => isSyncedByClusterApi(key)));
}

/** The annotations by which Cluster Autoscaler scales a group from zero. */
function declaredBy(annotations: Field, synced: Labels): Shape {
  const at = (name: string) => annotations.at(CAPACITY + name);
  const resources = {
    cpu: "cpu",
    memory: "memory",
    "ephemeral-disk": "ephemeral-storage",
    "gpu-count": at("gpu-type").text() || "nvidia.com/gpu",
  };
  const capacity = new Map<string, Quantity>();
  for (const [name, resource] of Object.entries(resources)) {
    const amount = at(name).missing ? undefined : projectAmount(at(name));
    if (amount !== undefined) capacity.set(resource, amount);
  }
  const labels = new Map(synced);
  for (const term of at("labels")
    .text()
    .split(",")
    .filter((each) => each.trim())) {
    const [, key, value = ""] = /^\s*([^=\s]+)\s*=\s*(\S*)\s*$/.exec(term) ?? [];
    if (key === undefined) at("labels").complain(`${quote(term)} is not KEY=VALUE`);
    else labels.set(key, value);
  }
  return Shape.of({ labels, capacity });
}
