// Nodes and Karpenter's NodeClaims: the objects that stand for machines.
import { INSTANCE_TYPE, RESERVATION } from "../model/names.js";
import { parseQuantity, type Quantity } from "../model/quantity.js";
import type { Resources } from "../model/resources.js";
import { Shape, type ShapeFields } from "../model/shape.js";
import type { ObservedPart } from "../quota/observed.js";
import { Field, type JsonObject } from "./fields.js";

/** Labels that every launch sets, whether or not a claim's requirements mention them. */
const SET_AT_LAUNCH = [
  INSTANCE_TYPE,
  "topology.kubernetes.io/region",
  "topology.kubernetes.io/zone",
  "karpenter.sh/capacity-type",
  "kubernetes.io/arch",
  "kubernetes.io/os",
];

const METADATA_KEYS = [
  "name",
  "labels",
  "annotations",
  "namespace",
  "generateName",
  "uid",
  "resourceVersion",
  "generation",
  "creationTimestamp",
  "deletionTimestamp",
  "deletionGracePeriodSeconds",
  "ownerReferences",
  "finalizers",
  "managedFields",
  "selfLink",
];

export function projectNode(object: JsonObject): ObservedPart {
  const root = new Field(object);
  const metadata = root.at("metadata");
  const capacity = projectResources(root.at("status").at("capacity"));
  return withMetadata(root, {
    kind: "Node",
    providerId: root.at("spec").at("providerID").text(),
    refersTo: metadata
      .at("ownerReferences")
      .items()
      .filter((owner) => owner.at("kind").text() === "NodeClaim")
      .map((owner) => ({ kind: "NodeClaim", name: owner.at("name").text() })),
    shape: Shape.of({ labels: metadata.at("labels").textMap(), capacity }),
    sized: capacity.size > 0,
  });
}

export function projectNodeClaim(object: JsonObject): ObservedPart {
  const root = new Field(object);
  const status = root.at("status");
  const providerId = status.at("providerID").text();
  const nodeName = status.at("nodeName").text();
  const capacity = projectResources(status.at("capacity"));
  const sized = capacity.size > 0;
  return withMetadata(root, {
    kind: "NodeClaim",
    providerId,
    refersTo: nodeName ? [{ kind: "Node", name: nodeName }] : [],
    shape: Shape.of({
      ...claimLabels(root, sized || providerId !== ""),
      capacity: sized ? capacity : projectResources(root.at("spec").at("resources").at("requests")),
    }),
    sized,
  });
}

/** A claim's own labels, and what its requirements say of those that it does not have yet. */
function claimLabels(claim: Field, launched: boolean): Omit<ShapeFields, "capacity"> {
  const labels = claim.at("metadata").at("labels").textMap();
  const undecided = new Map<string, string[]>(launched ? [] : SET_AT_LAUNCH.map((key) => [key, []]));
  const requirements = claim
    .at("spec")
    .at("requirements")
    .items()
    .map((field) => ({
      key: field.at("key").text(),
      operator: field.at("operator").text(),
      values: field
        .at("values")
        .items()
        .map((value) => value.text()),
    }));

  for (const key of new Set(requirements.map((requirement) => requirement.key))) {
    const onKey = (operator: string) => requirements.filter((r) => r.key === key && r.operator === operator);
    const choices = (onKey("In")[0]?.values ?? [])
      .filter((value) => onKey("In").every(({ values }) => values.includes(value)))
      .filter((value) => !onKey("NotIn").some(({ values }) => values.includes(value)));
    const [only] = choices;
    if (onKey("DoesNotExist").length > 0) undecided.delete(key);
    else if (only !== undefined && choices.length === 1) labels.set(key, labels.get(key) ?? only);
    else if (choices.length > 0 || !launched) undecided.set(key, choices);
  }
  return { labels, undecided };
}

function projectResources(field: Field): Resources {
  const resources = new Map<string, Quantity>();
  for (const [resource, each] of field.entries()) {
    const amount = parseQuantity(each.text().trim());
    if (typeof amount !== "bigint") each.complain(amount.complaint);
    else if (amount < 0n) each.complain("must not be negative");
    else resources.set(resource, amount);
  }
  return resources;
}

function withMetadata(
  root: Field,
  part: Pick<ObservedPart, "kind" | "providerId" | "refersTo" | "shape" | "sized">,
): ObservedPart {
  // Labels that are misspelt or wrongly indented would take the machine out of its quotas in silence.
  root.only("apiVersion", "kind", "metadata", "spec", "status");
  const metadata = root.at("metadata").only(...METADATA_KEYS);
  const name = metadata.at("name").text();
  return {
    ...part,
    name,
    uid: metadata.at("uid").text(),
    reservation: part.shape.label(RESERVATION) ?? metadata.at("annotations").at(RESERVATION).text(),
    terminating: metadata.at("deletionTimestamp").text() !== "",
    problems: root.complaints.map((complaint) => ({
      reason: "Malformed",
      message: `${part.kind} ${name}: ${complaint}`,
    })),
  };
}
